#!/usr/bin/env bash
# Builds a release archive for this platform, and prints its path.
#
#   scripts/package.sh [FOLDER]    by default target/packages
set -euo pipefail

destination=${1:+$(mkdir -p "$1" && cd "$1" && pwd)}
cd -P "$(dirname "${BASH_SOURCE[0]}")/.."
target_dir=${CARGO_TARGET_DIR:-$PWD/target}
destination=${destination:-$target_dir/packages}

checksums() {
    # macOS has only the second.
    if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

cargo build --profile dist --locked >&2
host=$(rustc -vV | sed -n 's/^host: //p')
executable=$target_dir/dist/fofa-mcp
[[ $host == *windows* ]] && executable+=.exe
name=fofa-mcp-$("$executable" --version | cut -d ' ' -f 2)-$host

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
mkdir -p "$staging/$name" "$destination"
cp -R "$executable" wit docs examples README.md README.zh-CN.md LICENSE .env.example "$staging/$name"
(
    cd "$staging/$name"
    sums=$(find . -type f | sort | while read -r file; do checksums "${file#./}"; done)
    echo "$sums" >SHA256SUMS
)
tar -C "$staging" -czf "$destination/$name.tar.gz" "$name"
cd "$destination"
checksums "$name.tar.gz" >"$name.tar.gz.sha256"
echo "$PWD/$name.tar.gz"
