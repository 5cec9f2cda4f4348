#!/bin/sh
# Uses the project as its users get it: installed by make, and installed by Cargo from git and from the crate.
set -eux
cd "$(dirname "$0")/.."
checkout=$PWD
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
prefix=$outside/prefix

runs_the_storm() {
    "$1/bin/wsm5" run -o "$1/storm.nc"
    test -s "$1/storm.nc"
}

# Staged under DESTDIR, and then moved to a place other than its prefix.
make install PREFIX="$outside/meant" DESTDIR="$outside/stage"
test ! -e "$outside/meant"
mv "$outside/stage$outside/meant" "$prefix"
cp examples/column.c examples/column.f90 "$outside"
(
    cd "$outside"
    runs_the_storm "$prefix"
    test -x "$prefix/bin/wsm5-wrf"
    test -s "$prefix/share/wsm5/module_mp_wsm5.F"
    export PKG_CONFIG_PATH="$prefix/lib/pkgconfig"
    strict='-Wall -Wextra -Werror'
    # shellcheck disable=SC2046,SC2086
    for compile in "cc $strict $(pkg-config --cflags wsm5) column.c -lm" \
        "gfortran $strict $(pkg-config --variable=fortran_source wsm5) column.f90"; do
        $compile $(pkg-config --libs wsm5) -o shared
        $compile $(pkg-config --variable=static_libs wsm5) -o static
        $compile -static $(pkg-config --static --libs wsm5) -o standalone
        readelf --dynamic shared | grep -F '[libwsm5.so.0]'
        LD_LIBRARY_PATH=$prefix/lib ./shared > shared.txt
        grep 'mm of rain' shared.txt
        for program in static standalone; do
            ./$program > $program.txt
            cmp $program.txt shared.txt
        done
    done
)

# The builds below reuse what is compiled, in a copy so that they do not replace what make has built.
export CARGO_TARGET_DIR="$outside/target"
mkdir "$CARGO_TARGET_DIR"
cp -a "$target/release" "$CARGO_TARGET_DIR"

cargo package --locked --allow-dirty --no-verify
crate=wsm5-$(PKG_CONFIG_PATH="$prefix/lib/pkgconfig" pkg-config --modversion wsm5)
test "$(wc -c < "$CARGO_TARGET_DIR/package/$crate.crate")" -lt 10000000
cd "$outside"
tar xf "$CARGO_TARGET_DIR/package/$crate.crate"
cargo install --locked --path "$crate" --root from-crate
runs_the_storm from-crate

# Cargo takes this for another package and compiles it anew, which is quicker unoptimized.
cargo install --config profile.release.package.wsm5.opt-level=0 --locked --git "file://$checkout" --root from-git wsm5
test "$(from-git/bin/wsm5 --version)" = "$(from-crate/bin/wsm5 --version)"
