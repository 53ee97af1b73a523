name: Test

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
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.100.1 --profile minimal
      - run: cargo +1.100.1 build --locked --no-default-features
      - run: cargo +1.100.1 test --locked

  # It needs the advisory database from the internet, so `.ci/run` leaves it out.
  advisories:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.100.1 --profile minimal && rustup default 1.100.1
      - run: micromamba create -y -q -p "$RUNNER_TEMP/tools" -c conda-forge cargo-deny
      - run: PATH=$PATH:$RUNNER_TEMP/tools/bin cargo deny --locked check advisories

  real:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.100.1 && rustup default 1.100.1
      - run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" .ci/run
