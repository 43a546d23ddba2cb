#!/usr/bin/env bash
# Builds the packages, and uses each as a new user would, in a folder apart from the checkout. It runs
# on x86-64 Debian with rustup, Python 3.11 and Node.js, and installs the rest. Each build is a long one.
#
#   scripts/platforms.sh [linux] [git] [windows] [macos]    by default all four
set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/.."

readonly MCPB=@anthropic-ai/mcpb@2.1.2
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
export PYTHONDONTWRITEBYTECODE=1
tools=$CARGO_TARGET_DIR/package-venv/bin
helpers=$PWD/scripts/packaging
work=$(mktemp -d)
trap 'WINEPREFIX=$work/wine wineserver --kill 2>/dev/null || true; rm -rf "$work"' EXIT

main_job() {
    python3 "$helpers/main_job.py" "$@"
}

author_job() {
    rustup target add wasm32-wasip2
    python3 -m venv "$work/author"
    "$work/author/bin/pip" install --quiet --disable-pip-version-check --constraint scripts/requirements.txt componentize-py
    PATH=$work/author/bin:$PATH python3 "$helpers/author_job.py" python "$@"
    python3 "$helpers/author_job.py" rust "$@"
}

# Builds a target's packages into a folder of that name, and unpacks its archive and its bundle there.
unpack() {
    local folder=$work/$1
    rustup target add "$1"
    scripts/package.sh --target "$1" "$folder"
    "$tools/python" "$helpers/check_papers.py" "$folder" "$1"
    (
        cd "$folder"
        sha256sum --check --quiet ./*.sha256
        python3 -c 'import shutil, sys; shutil.unpack_archive(sys.argv[1])' ./*."$2"
        mv fofa-mcp-*/ archive
        (cd archive && sha256sum --check --quiet SHA256SUMS)
        npx --yes "$MCPB" unpack ./*.mcpb bundle
        npx --yes "$MCPB" validate bundle/manifest.json
    )
}

linux() {
    local folder=$work/x86_64-unknown-linux-gnu newest
    unpack x86_64-unknown-linux-gnu tar.gz
    newest=$(objdump -T "$folder/archive/fofa-mcp" | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -n 1)
    echo "The executable needs $newest"
    [[ $newest == GLIBC_2.17 ]]
    main_job "$folder/archive/fofa-mcp"
    main_job "$folder/bundle/server/fofa-mcp"
    UV_TOOL_DIR=$work/uv-tools UV_TOOL_BIN_DIR=$work/uv-bin "$tools/uv" tool install --offline "$folder"/*.whl
    main_job "$work/uv-bin/fofa-mcp"
    UV_CACHE_DIR=$work/uv author_job "$tools/uvx" --offline --from "$folder"/*.whl fofa-mcp
}

# This installs the last commit, and deletes cargo's copy of it before the first run.
from_git() {
    git clone --quiet . "$work/fofa-mcp-clone"
    cargo install --locked --git "file://$work/fofa-mcp-clone" --root "$work/installed"
    rm -rf "$work/fofa-mcp-clone" "${CARGO_HOME:-$HOME/.cargo}"/git/*/fofa-mcp-clone-*
    main_job "$work/installed/bin/fofa-mcp"
    author_job "$work/installed/bin/fofa-mcp"
}

windows() {
    local folder=$work/x86_64-pc-windows-gnu as_root=()
    if ! type x86_64-w64-mingw32-gcc nasm wine; then
        ((EUID == 0)) || as_root=(sudo)
        "${as_root[@]}" apt-get update --quiet
        "${as_root[@]}" apt-get install --quiet --yes --no-install-recommends gcc-mingw-w64-x86-64 nasm wine wine64
    fi
    unpack x86_64-pc-windows-gnu zip
    export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
    wineboot --init
    x86_64-w64-mingw32-gcc -Wall -Werror -shared "$helpers/process_prng.c" -ladvapi32 \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
    main_job wine "$folder/archive/fofa-mcp.exe"
    python3 "$helpers/under_wine.py" "$folder/archive/fofa-mcp.exe"
    wineserver --wait
}

# Linking needs Apple's SDK, so this only checks the types.
macos() {
    rustup target add aarch64-apple-darwin
    python3 -m venv "${tools%/bin}"
    "$tools/pip" install --quiet --disable-pip-version-check --requirement "$helpers/requirements.txt"
    PATH=$tools:$PATH cargo-zigbuild clippy --locked --target aarch64-apple-darwin -- -D warnings
}

(($#)) || set -- linux git windows macos
for platform in "$@"; do
    printf '\n== %s (at %d s)\n' "$platform" "$SECONDS"
    case $platform in
        linux) linux ;;
        git) from_git ;;
        windows) windows ;;
        macos) macos ;;
        *) echo "platforms.sh: choose from linux, git, windows and macos" >&2 && exit 2 ;;
    esac
done
printf '\n== All passed (at %d s)\n' "$SECONDS"
