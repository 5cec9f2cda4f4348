#!/bin/sh
# Uses the project as its users get it: installed by make, and installed by Cargo from git and from packaged crates.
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
    "$prefix/bin/wsm5-wrf" --help
    "$prefix/bin/wsm5-mpas" --help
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

# The builds below reuse the compiled dependencies, in a copy so that they do not replace what make has built.
export CARGO_TARGET_DIR="$outside/target"
mkdir "$CARGO_TARGET_DIR"
cp -a "$target/release" "$CARGO_TARGET_DIR"
version=$(PKG_CONFIG_PATH="$prefix/lib/pkgconfig" pkg-config --modversion wsm5)
crates='wsm5-physics wsm5-reference wsm5-kernels wsm5 wsm5-experiment wsm5-cli'
# shellcheck disable=SC2046,SC2086
cargo package --locked --allow-dirty --no-verify $(printf ' --package %s' $crates)

# A packaged crate has no profiles. These are the workspace's, but with our own crates unoptimized, which is quicker.
cd "$outside"
sed -n '/^\[profile/,$p' "$checkout/Cargo.toml" > profiles.toml
for crate in $crates; do
    test "$(wc -c < "$CARGO_TARGET_DIR/package/$crate-$version.crate")" -lt 10000000
    tar xf "$CARGO_TARGET_DIR/package/$crate-$version.crate"
    echo "profile.release.package.$crate.opt-level = 0" >> quickly.toml
    [ "$crate" = wsm5-cli ] || echo "patch.crates-io.$crate.path = '$outside/$crate-$version'" >> unpublished.toml
done
cargo install --config profiles.toml --config quickly.toml --config unpublished.toml --locked \
    --path "wsm5-cli-$version" --root from-crates
runs_the_storm from-crates
cargo install --config quickly.toml --locked --git "file://$checkout" --root from-git wsm5-cli
runs_the_storm from-git
