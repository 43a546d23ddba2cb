#!/usr/bin/env bash
# Builds the wheel, the archive and the Claude Desktop bundle for one platform, and prints their paths.
# It needs Python 3.11, and installs its other tools in the target folder.
#
#   scripts/package.sh [--target TRIPLE] [FOLDER]    by default this platform, and target/packages
set -euo pipefail

root=$(cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${CARGO_TARGET_DIR:-$root/target}/package-venv
python3 -m venv "$venv"
# Windows has the second.
PATH=$venv/bin:$venv/Scripts:$PATH
cargo install --quiet --locked --root "$venv" cargo-cyclonedx@0.5.10
cargo install --quiet --locked --root "$venv" --features cli cargo-about@0.9.3
python -m pip install --quiet --disable-pip-version-check --requirement "$root/scripts/packaging/requirements.txt" >&2
exec python "$root/scripts/packaging/build.py" "$@"
