name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  platform:
    name: ${{ matrix.binary }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, binary: linux-x86_64 }
          - { os: ubuntu-24.04-arm, binary: linux-aarch64 }
          - { os: macos-15-intel, binary: macos-x86_64 }
          - { os: macos-15, binary: macos-aarch64 }
          - { os: windows-2025, binary: toolcall-recover.exe }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - name: Test a build from source
        run: cargo test --locked
      - name: Test the committed binary
        run: cargo test --locked --test cli
        env:
          TOOLCALL_RECOVER_TEST_BIN: ${{ github.workspace }}/libexec/${{ matrix.binary }}
      - name: Start it as a slash command does
        run: libexec/toolcall-recover doctor

  host:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install stable --component clippy,rustfmt && rustup default stable
      # The host tests cut off the network with a user namespace, which Ubuntu restricts.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
