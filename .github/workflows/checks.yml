name: Checks
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      # `.ci/run` expects Debian 12, and root.
      image: rust:1.95-bookworm
      # For the tests of gdb and of profiles.
      options: --cap-add SYS_PTRACE
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup component add clippy rustfmt
          rustup target add aarch64-unknown-linux-gnu x86_64-pc-windows-gnu
      - run: .ci/run
