name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  release-check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      - run: cargo install --locked cargo-deny --version 0.19.0
      - run: |
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"
      # The tests in Claude Code and Codex make a network namespace of their own.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo apt-get install -y tmux faketime
      - run: cargo xtask release-check
        env:
          CHROMIUM: google-chrome

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        rust: [minimum, stable]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install Rust
        env:
          RUST: ${{ matrix.rust }}
        run: |
          if [ "$RUST" = minimum ]; then RUST=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml); fi
          rustup toolchain install "$RUST" --profile minimal && rustup default "$RUST"
      # The tests of the binary start shell scripts, so on Windows only the libraries' are run.
      - run: cargo test --locked --workspace ${{ runner.os == 'Windows' && '--lib' || '' }}
      - run: cargo run --locked -p ctx-cli -- replay
