name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [20, 24]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: pnpm/action-setup@v4
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: pnpm
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes openmpi-bin
      # The kernels are written for GCC and Clang. Windows has neither as cc.
      - if: runner.os == 'Windows'
        run: echo "CC=gcc" >> $env:GITHUB_ENV
      - run: pnpm install --frozen-lockfile
      - run: pnpm check
      - run: pnpm test
      - run: pnpm test:long

  installs:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: pnpm/action-setup@v4
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: pnpm
      - run: pnpm install --frozen-lockfile
      - run: sudo apt-get update && sudo apt-get install --yes qemu-user
      - run: pnpm test:kernels
      - run: pnpm kernels
      - run: pnpm test:installs --all

  # Opens a pull request that applies the changesets. Once that is merged, publishes.
  release:
    if: github.event_name == 'push' && vars.RELEASE == 'true'
    needs: [test, installs]
    runs-on: ubuntu-latest
    concurrency: release
    permissions:
      contents: write
      pull-requests: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: pnpm/action-setup@v4
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - run: pnpm install --frozen-lockfile
      - name: Name this repository in each package, as provenance requires
        run: |
          for package in packages/* packages/kernels/platforms/*; do
            npm pkg set --prefix "$package" repository.type=git \
              repository.url="git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" repository.directory="$package"
          done
      - uses: changesets/action@v1
        with:
          version: pnpm release:version
          publish: pnpm release
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
          NPM_CONFIG_PROVENANCE: "true"
