name: perf

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
  pull_request:

permissions: {}

jobs:
  measure:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: read
    outputs:
      records: ${{ steps.upload.outputs.artifact-id }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      # Hosted runners have no instruction counter.
      - run: sudo apt-get update && sudo apt-get install -y valgrind
      - run: cargo xtask toolchain install
      - run: cargo xtask toolchain check
      - run: cargo xtask bench --nightly -o target/night.jsonl
      # For the chart of passing tests. Judging them is the business of regress.yml.
      - if: ${{ !cancelled() }}
        continue-on-error: true
        run: cargo xtask regress
      # A failed run belongs in the history too.
      - if: ${{ !cancelled() }}
        id: upload
        uses: actions/upload-artifact@v6
        with:
          name: night
          path: |
            target/night.jsonl
            test-results/latest.json
          overwrite: true

  # A job of its own, so that no measured program runs beside a token that can push.
  publish:
    needs: measure
    if: ${{ !cancelled() && needs.measure.outputs.records && github.ref_name == (github.event.repository.default_branch || github.ref_name) }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v7
        with:
          name: night
          path: target/night
      - run: cargo xtask history publish target/night/*/*

  against-base:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 120
    concurrency:
      group: perf-${{ github.ref }}
      cancel-in-progress: true
    permissions:
      contents: read
    steps:
      # HEAD is the merge of the pull request, and its first parent is the base.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: sudo apt-get update && sudo apt-get install -y valgrind
      - run: cargo xtask toolchain install
      - run: cargo xtask toolchain check
      - run: cargo xtask bench --nightly --against HEAD^1 --advisory
