name: regress

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: cargo xtask toolchain install
      - run: cargo xtask regress --shard ${{ matrix.shard }}/${{ strategy.job-total }} --json shard-${{ matrix.shard }}.json
        env:
          KORU_XTASK_CACHE_URL: ${{ vars.KORU_XTASK_CACHE_URL }}
          KORU_XTASK_CACHE_TOKEN: ${{ secrets.KORU_XTASK_CACHE_TOKEN }}
          # Only reviewed code may write results that everyone will trust.
          KORU_XTASK_CACHE_WRITE: ${{ github.event_name == 'push' && github.ref_name == github.event.repository.default_branch && '1' || '' }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
          overwrite: true

  # It refuses a missing shard, so this is the one check to require.
  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          merge-multiple: true
      - run: cargo xtask regress --merge shard-*.json --junit junit.xml
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: junit
          path: junit.xml
          overwrite: true
