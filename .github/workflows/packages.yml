# A tag builds the packages, and keeps them with the run. Nothing is published.
name: Packages

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  packages:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
      # Few machines have Visual C++'s runtime library, so it is linked in.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Check that the tag is the version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: scripts/package.sh packages
      - name: Check each package's version, SBOM and notices
        run: |
          PATH=$PWD/target/package-venv/bin:$PWD/target/package-venv/Scripts:$PATH
          python scripts/packaging/check_papers.py packages "$(rustc --print host-tuple)"
      - run: python -m pip install packages/*.whl
      - run: python scripts/packaging/main_job.py fofa-mcp
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.os }}
          path: packages
