name: Set up cargo xtask
description: Restores the build of xtask and the pinned Zig versions from the last run.
runs:
  using: composite
  steps:
    - uses: actions/cache@v5
      with:
        path: |
          ~/.cache/koru-xtask/zig
          ~/.cargo/registry
          target/tool
        key: xtask-${{ github.job }}-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('Cargo.lock', 'xtask.toml') }}
