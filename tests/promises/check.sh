#!/bin/sh
# The two promises to users: a program that follows the last release's manual keeps working, and a file that any release
# wrote opens whole. `make check-promises` installs the Python package first.
set -eux
cd "$(dirname "$0")/../.."
release=1639685
checkout=$PWD here=$PWD/tests/promises
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
mkdir "$outside/release" "$outside/work"
git archive $release | tar x -C "$outside/release"

# C, Fortran and the command.
make install PREFIX="$outside/prefix"
"$here/use.sh" "$outside/release" "$outside/prefix" "$outside/work" > "$outside/answers.txt"
diff "$here/answers.txt" "$outside/answers.txt"

# Python.
(cd "$outside/work" && "$checkout/target/venv/bin/python" "$here/use.py" "$outside/release") > "$outside/python.txt"
diff "$here/python.txt" "$outside/python.txt"

# Rust, with the dependency that the release's manual shows.
cd "$outside"
mkdir -p user/src/bin
cp release/examples/column.rs "$here/fields.rs" user/src/bin
cp "$checkout/Cargo.lock" user
cat > user/Cargo.toml << END
[package]
name = "user"
edition = "2024"

[dependencies]
wsm5 = { path = "$checkout", default-features = false }
END
for program in column fields; do
    cargo run --quiet --manifest-path user/Cargo.toml --target-dir "$checkout/target/promises" \
        --config profile.dev.debug=false --bin $program
done | diff "$here/rust.txt" -
