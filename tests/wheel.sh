#!/bin/sh
# Uses the Python package as its users get it: from the wheel, and built by pip from a checkout and from git.
set -eux
cd "$(dirname "$0")/.."
checkout=$PWD
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"
# shellcheck disable=SC2016
sed -n '/^```python$/,/^```$/{/^```/!p}' "$checkout/README.md" > readme.py
grep wsm5.run readme.py

python3 -m venv fresh
set -- "$checkout"/target/wheels/*
test $# = 1
case $1 in *-abi3-manylinux_2_17_*.whl) ;; *) false ;; esac
fresh/bin/pip install --quiet --no-compile "$1"
fresh/bin/python readme.py > wheel.txt
test -s wheel.txt

# These builds show that the sources are complete, so they need not be fast. They reuse the compiled dependencies.
cp -a "$checkout/target/python" target
for source in "$checkout" "git+file://$checkout"; do
    CARGO_TARGET_DIR=$outside/target MATURIN_PEP517_ARGS='--locked --config profile.release.package.wsm5.opt-level=0' \
        fresh/bin/pip install --quiet --force-reinstall --no-deps "$source"
    fresh/bin/python readme.py | cmp - wheel.txt
done
