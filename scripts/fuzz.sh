#!/usr/bin/env bash
# Runs one libFuzzer target. It needs a C++ compiler, and works with stable Rust.
#
#   scripts/fuzz.sh query|screen [SECONDS]
#
# The corpus and any failing input are kept under target/fuzzing.
set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/.."

name=${1:?name a target: query or screen}
seconds=${2:-600}
target_dir=${CARGO_TARGET_DIR:-target}
work=$target_dir/fuzzing/$name
host=$(rustc -vV | sed -n 's/^host: //p')

coverage=(
    -Cpasses=sancov-module
    -Cllvm-args=-sanitizer-coverage-level=4
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters
    -Cllvm-args=-sanitizer-coverage-pc-table
    -Cllvm-args=-sanitizer-coverage-trace-compares
)
# With --target, the flags stay off build scripts.
RUSTFLAGS=${coverage[*]} cargo build --manifest-path tests/fuzz/Cargo.toml --locked --profile fuzz \
    --example "$name" --target "$host" --target-dir "$target_dir"

# Each string in the guest's source and tests is a seed, so the corpus knows its words.
case $name in
query) source=guest/dsl ;;
*) source=guest/screen ;;
esac
mkdir -p "$work/corpus"
grep -rhoP --include='*.rs' 'r#"\K.*?(?="#)|"\K(?:[^"\\]|\\.){4,}(?=")' "$source" | sort -u |
    split -l 1 -a 4 - "$work/corpus/seed-"

# An input that takes five seconds shows work that is not linear.
exec "$target_dir/$host/fuzz/examples/$name" -max_total_time="$seconds" -max_len=4096 -timeout=5 \
    -print_final_stats=1 -artifact_prefix="$work/" "$work/corpus"
