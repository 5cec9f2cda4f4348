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
case $1 in *-abi3-*manylinux_2_17_*.whl) ;; *) false ;; esac
fresh/bin/pip install --quiet --no-compile "$1"
fresh/bin/python readme.py > wheel.txt
test -s wheel.txt

# Cargo takes what is compiled and dated tomorrow as current, unless one of its sources is missing.
cp -a "$checkout/target/python" target
tomorrow=$(date --date tomorrow --iso-8601=seconds)
for source in "$checkout" "git+file://$checkout"; do
    find target -exec touch --date "$tomorrow" {} +
    CARGO_TARGET_DIR=$outside/target fresh/bin/pip install --quiet --force-reinstall --no-deps "$source"
    fresh/bin/python readme.py | cmp - wheel.txt
done
