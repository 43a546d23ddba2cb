name: CI

on:
  push:
    branches: [main]
  pull_request:
  # New advisories come out while the code stands still.
  schedule:
    - cron: "0 6 * * 1"

permissions:
  contents: read

jobs:
  checks:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      # The committed components are built with this compiler; see scripts/guests.sh.
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: bash .ci/run

  # These need the internet, and .ci/run needs only package registries.
  advisories-and-registry:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo install --locked cargo-deny@0.19.0
      - run: cargo deny --workspace --locked check advisories
      - run: pipx run check-jsonschema==0.40.0 --schemafile "$(jq -r '."$schema"' server.json)" server.json

  # The README's cargo commands as they are written, with nothing but Rust and a C compiler.
  readme:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    container: rust:1.95.0-slim-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: grep '^cargo ' README.md >readme.sh && sh -ex readme.sh

  platforms:
    if: github.event_name != 'schedule'
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --workspace --locked
      - run: python scripts/packaging/main_job.py "$GITHUB_WORKSPACE/target/debug/fofa-mcp"
