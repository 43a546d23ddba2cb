#!/usr/bin/env bash
# Builds fofa-mcp if its source has changed, then runs it with these arguments.
# stdin and stdout belong to the MCP client, so the build gets neither.
set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# Always in the checkout, whatever CARGO_TARGET_DIR says: that is how the binary finds .env.
binary=$root/target/release/fofa-mcp
# Dated when the last good build began, so an edit made during a build is not missed.
stamp=$binary.built

is_current() {
    [[ -x $binary && -f $stamp ]] &&
        [[ -z $(find "$root"/{Cargo.toml,Cargo.lock,host,guest,wit} -newer "$stamp" -print -quit) ]]
}

build() (
    # Desktop clients start servers without the login shell's PATH.
    PATH=$PATH:${CARGO_HOME:-${HOME:-}/.cargo}/bin
    if ! command -v cargo >/dev/null; then
        echo "fofa-mcp is built with cargo, which was not found. Install Rust from https://rustup.rs and start again."
        exit 127
    fi
    # Dependencies' build scripts have no business with the keys.
    unset "${!FOFA_KEY@}"
    cd "$root"
    mkdir -p target/release
    began=$(mktemp "$stamp.XXXXXX")
    trap 'rm -f "$began"' EXIT
    cargo build --release --locked --target-dir target
    mv -f "$began" "$stamp"
)

if ! is_current; then
    build </dev/null >&2
fi
exec "$binary" "$@"
