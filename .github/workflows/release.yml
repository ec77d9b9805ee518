# Builds a release's files for each platform, and keeps them as artifacts. It publishes nothing.
# This workflow has not been run.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  package:
    strategy:
      matrix:
        # The command needs a C library as new as its builder's, so Linux is built on the oldest runners.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 20 }
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: scripts/package release
        env:
          WASM_TOOLS: ${{ runner.temp }}/wasm
      - name: Try the packed command
        run: mkdir packed && tar -xzf release/*.tar.gz -C packed --strip-components 1 && packed/observation-roots demo
      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ matrix.runner }}
          path: release
