name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  workspace:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-latest
            packages: sudo apt-get update && sudo apt-get install -y nginx valgrind
          - os: macos-latest
            packages: brew install nginx
    name: workspace (${{ matrix.os }})
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: ${{ matrix.packages }}
      - run: cargo fmt --check
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      - run: cargo test --workspace --locked

  page:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    defaults:
      run:
        working-directory: crates/history/page
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: cargo build --package xtask --locked
      - run: npm ci
      - run: npm run check
      - run: npm test

  workflows:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: docker://rhysd/actionlint:1.7.12
