#!/usr/bin/env bash
# Tests the start scripts in a made-up checkout, against a stand-in for cargo and for the binary.
# start.ps1 is tested too where pwsh is installed.
set -euo pipefail

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
work=$(cd -P "$(mktemp -d)" && pwd)
trap 'rm -rf "$work"' EXIT
checkout="$work/my projects/fofa [mcp]"

set_up() {
    rm -rf "${work:?}"/*
    mkdir -p "$checkout"/{scripts,host/bin,guest,wit} "$work"/{tools,elsewhere,.cargo/bin}
    cp "$scripts"/start.* "$checkout/scripts"
    touch "$checkout"/{Cargo.toml,Cargo.lock,host/bin/main.rs} "$work/builds"
    find "$checkout" -exec touch -t 202001010000 {} +
    # A PATH of these alone cannot lead to the real cargo.
    for tool in bash cat cp dirname find mkdir mktemp mv readlink rm; do
        ln -s "$(command -v "$tool")" "$work/tools"
    done
    cat >"$work/binary" <<'END'
#!/usr/bin/env bash
printf '[%s]' "${PWD##*/}" "$FOFA_KEY" "$(cat)" "$@"
exit 7
END
    cat >"$work/.cargo/bin/cargo" <<'END'
#!/usr/bin/env bash
echo "keys=${FOFA_KEY:-}${FOFA_KEY_BACKUP:-} stdin=$(cat)" >>"$HOME/builds"
echo "noise on stdout"
[[ ! -e $HOME/broken ]] || exit 101
mkdir -p target/release
cp "$HOME/binary" target/release/fofa-mcp
END
    chmod +x "$work/binary" "$work/.cargo/bin/cargo"
}

# Prints the start script's stdout, then its exit code.
start() {
    local code=0
    cd "$work/elsewhere"
    env -i HOME="$work" PATH="$work/tools" FOFA_KEY=one FOFA_KEY_BACKUP=two \
        POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off \
        "${launch[@]}" "$@" <<<request 2>"$work/stderr" || code=$?
    echo " exit $code"
}

expect() {
    local behaviour=$1 wanted=$2 got=$3
    if [[ $got != "$wanted" ]]; then
        printf 'FAILED: %s\n  wanted: %s\n  got:    %s\n' "$behaviour" "$wanted" "$got"
        cat "$work/stderr"
        exit 1
    fi
    echo "ok: ${launch[-1]##*/} $behaviour"
}

builds() {
    grep -c . "$work/builds"
}

test_script() {
    local launch=("$@") ran='[elsewhere][one][request]'
    set_up
    expect "hands over the folder, key, stdin, arguments and exit code" \
        "${ran}[--demo][title=\"a \\\"b\\\"\"][][c:\\] exit 7" "$(start --demo 'title="a \"b\""' '' "c:\\")"
    expect "keeps keys and stdin from the build" "keys= stdin=" "$(cat "$work/builds")"
    expect "starts a current binary without cargo" "$ran exit 7, 1" "$(start), $(builds)"

    touch "$checkout/host/bin/main.rs" "$work/broken"
    expect "does not run a stale binary when the build fails" " exit 101" "$(start)"
    rm "$work/broken"
    expect "builds again after a change" "$ran exit 7, 3" "$(start), $(builds)"

    rm -r "$work/.cargo" "$checkout/target"
    expect "says what to install without cargo" " exit 127, 1" "$(start), $(grep -c rustup.rs "$work/stderr")"
}

test_script "$checkout/scripts/start.sh"
if pwsh=$(command -v pwsh); then
    test_script "$pwsh" -NoProfile -NonInteractive -File "$checkout/scripts/start.ps1"
else
    echo "skipped: start.ps1, as pwsh is not installed"
fi
