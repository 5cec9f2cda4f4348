#!/bin/sh
# The two promises to users of the first release: programs written against it keep working, and its files open whole.
set -eux
cd "$(dirname "$0")/../.."
release=5cf67df
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
mkdir "$outside/release" "$outside/work"
git archive $release | tar x -C "$outside/release"

make install PREFIX="$outside/prefix"
tests/promises/use.sh "$outside/release" "$outside/prefix" "$outside/work" > "$outside/answers.txt"
diff tests/promises/answers.txt "$outside/answers.txt"

# cargo-semver-checks does not compare types, so a Rust program is compiled too.
deps=${CARGO_TARGET_DIR:-target}/release/deps
rustc --edition 2024 -O --extern wsm5="$deps/libwsm5.rlib" -L "$deps" -o "$outside/column" \
    "$outside/release/examples/column.rs"
"$outside/column" | grep -Fx "$(grep -m 1 'mm of rain' tests/promises/answers.txt)"

# It comes only as source. Unoptimized, it compiles in a few minutes, once for a machine.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/wsm5
cargo install --locked --debug --config profile.dev.debug=false --config 'profile.dev.package."*".opt-level=0' \
    --root "$tools" cargo-semver-checks@0.51.0
"$tools/bin/cargo-semver-checks" semver-checks --package wsm5 --baseline-root "$outside/release" \
    --release-type minor --only-explicit-features
