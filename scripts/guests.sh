#!/usr/bin/env bash
# Rebuilds the committed WebAssembly components, which let users build with cargo alone.
#
#   scripts/guests.sh [PACKAGE...]           rebuild all of them, or those named
#   scripts/guests.sh --check [PACKAGE...]   fail unless the committed bytes are what the source builds
set -euo pipefail

# The bytes depend on the compiler. To move this, rebuild and commit every component with it.
readonly RUST_VERSION=1.95.0

# package, target, destination
readonly GUESTS='
fofa-policy           wasm32-unknown-unknown  host/components/policy.wasm
fofa-memory           wasm32-unknown-unknown  host/components/memory.wasm
fofa-assembly         wasm32-unknown-unknown  host/components/assembly.wasm
fofa-inventory-guest  wasm32-unknown-unknown  host/components/inventory.wasm
hostile-guest         wasm32-wasip2           fixtures/guests/hostile.wasm
hostile-guard         wasm32-wasip2           fixtures/guests/hostile-guard.wasm
hostile-plan          wasm32-unknown-unknown  fixtures/guests/hostile-plan.wasm
hostile-inventory     wasm32-unknown-unknown  fixtures/guests/hostile-inventory.wasm
'

fail() {
    echo "guests.sh: $*" >&2
    exit 1
}

rustc_says() {
    rustc -vV | sed -n "s/^$1: //p"
}

# Panic messages hold source paths. These flags make them the same on every machine.
remap_flags() {
    local flags=("--remap-path-prefix=$PWD=.") index
    # The name of an index's folder differs with the mirror in use.
    for index in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do
        flags+=("--remap-path-prefix=$index=/cargo")
    done
    # Where rust-src is installed, rustc prefers it to the standard library's own recorded paths.
    flags+=("--remap-path-prefix=$sysroot/lib/rustlib/src/rust=/rustc/$(rustc_says commit-hash)")
    local IFS=$'\x1f'
    echo "${flags[*]}"
}

build() {
    local package=$1 target=$2
    [[ -d $sysroot/lib/rustlib/$target ]] || fail "$package needs a target: rustup target add $target"
    # On a new machine this makes the folders that remap_flags lists.
    cargo fetch --quiet --locked --target "$target"
    # cargo skips link-time optimisation for a crate that is an rlib too, as a guest with tests is.
    CARGO_ENCODED_RUSTFLAGS=$(remap_flags) \
        CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_LINKER=wasm-component-ld \
        cargo rustc --lib --crate-type cdylib --profile guest --locked --package "$package" \
        --target "$target" --target-dir "$target_dir"
}

check=false
if [[ ${1:-} == --check ]]; then
    check=true
    shift
fi

known=$(awk 'NF { printf "%s ", $1 }' <<<"$GUESTS")
read -ra packages <<<"${*:-$known}"
for package in "${packages[@]}"; do
    [[ " $known" == *" $package "* ]] || fail "no guest is called '$package'. Choose from: $known"
done

cd -P "$(dirname "${BASH_SOURCE[0]}")/.."
target_dir=${CARGO_TARGET_DIR:-target}
sysroot=$(rustc --print sysroot)
[[ $(rustc_says release) == "$RUST_VERSION" ]] ||
    fail "the components are built with Rust $RUST_VERSION, and this is $(rustc_says release)." \
        "Run 'rustup toolchain install $RUST_VERSION', then set RUSTUP_TOOLCHAIN=$RUST_VERSION."

stale=()
for package in "${packages[@]}"; do
    read -r _ target destination < <(grep "^$package " <<<"$GUESTS")
    build "$package" "$target"
    built=$target_dir/$target/guest/${package//-/_}.wasm
    if cmp -s "$built" "$destination"; then
        echo "$destination is current"
    elif $check; then
        stale+=("$package")
    else
        mkdir -p "$(dirname "$destination")"
        install -m 644 "$built" "$destination"
        echo "$destination rebuilt"
    fi
done

((${#stale[@]} == 0)) ||
    fail "the committed bytes differ from the source's. Run 'scripts/guests.sh ${stale[*]}' and commit the result."
