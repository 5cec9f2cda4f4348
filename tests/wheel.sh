#!/bin/sh
# Uses the Python package as its users get it: from the wheel, and built by pip from a checkout, git and the sdist.
set -eux
cd "$(dirname "$0")/.."
checkout=$PWD
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"
# shellcheck disable=SC2016
sed -n '/^```python$/,/^```$/{/^```/!p}' "$checkout/README.md" > readme.py
# The ensemble is meant for a GPU.
sed -i s/10_000/16/ readme.py
grep wsm5.run readme.py

python3 -m venv fresh
set -- "$checkout"/target/wheels/*
test $# = 1
case $1 in *-abi3-*manylinux_2_17_*.whl) ;; *) false ;; esac
fresh/bin/pip install --quiet --no-compile "$1"
fresh/bin/python readme.py > wheel.txt
test -s wheel.txt

(cd "$checkout" && python3 scripts/licences.py --package wsm5-python) > licences.txt
cmp licences.txt fresh/lib/*/site-packages/wsm5-*.dist-info/licenses/python/LICENSE-THIRD-PARTY ||
    { echo "The wheel's licences are stale: run 'make licences'." >&2; exit 1; }

# The portable wheel has another unwinder than the one that `make test` builds.
fresh/bin/pip install --quiet --no-compile pytest 'dask[array]'
cp "$checkout/python/tests/test_interrupts.py" .
fresh/bin/pytest --quiet test_interrupts.py

# With these old releases, DLPack calls a tensor read-only.
torch=$("$checkout/scripts/conda" python=3.11 'pytorch=2.8=cpu_generic*' numpy=1.26)
python3 -m zipfile --extract "$1" unpacked
PYTHONPATH=unpacked "$torch/bin/python" -c 'import torch, wsm5'
PYTHONPATH=unpacked "$torch/bin/python" "$checkout/python/tests/test_gpu.py" TestTorchOnTheCpu

# Cargo takes what is compiled and dated tomorrow as current, unless one of its sources is missing.
(cd "$checkout" && target/venv/bin/maturin sdist --out "$outside/sdist")
mkdir target
cp -a "$(cd "$checkout" && realpath "${CARGO_TARGET_DIR:-target}")/release" target
tomorrow=$(date --date tomorrow --iso-8601=seconds)
for source in "$checkout" "git+file://$checkout" sdist/*.tar.gz; do
    find target -exec touch --date "$tomorrow" {} +
    CARGO_TARGET_DIR=$outside/target fresh/bin/pip install --quiet --force-reinstall --no-deps --no-cache-dir "$source"
    fresh/bin/python readme.py | cmp - wheel.txt
done
