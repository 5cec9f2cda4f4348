#!/bin/sh
# Usage: dist.sh TARBALL
#
# Uses a tarball as on an old cluster: unpacked and moved, with glibc 2.17, binutils 2.36 and GCC 9.
set -eux
tarball=$(realpath "$1")
cd "$(dirname "$0")/.."
old=$(scripts/conda gcc_impl_linux-64=9.5 gfortran_impl_linux-64=9.5 binutils_impl_linux-64=2.36.1 sysroot_linux-64=2.17)
triple=x86_64-conda-linux-gnu
glibc=$old/$triple/sysroot/lib64
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
prefix="$outside/moved here"

PATH=$old/$triple/bin:$PATH scripts/static-library "${CARGO_TARGET_DIR:-target}/release/deps" "$outside/by-old-binutils.a"
cd "$outside"
tar xf "$tarball"
mv "$(basename "$tarball" .tar.gz)" "$prefix"
share=$prefix/share/wsm5
system=$(sed -n 's/^system_libs=//p' "$prefix/lib/pkgconfig/wsm5.pc")

on_old_glibc() {
    libraries=$1
    shift
    "$glibc/ld-linux-x86-64.so.2" --inhibit-cache --library-path "$glibc:$prefix/lib:$libraries" "$@"
}

silently() {
    said=$("$@" 2>&1) || { echo "$said"; false; }
    test -z "$said"
}

fortran() {
    # shellcheck disable=SC2086
    silently "$old/bin/$triple-gfortran" -B "$old/$triple/bin" "$share/wsm5.f90" "$share/examples/column.f90" "$@" $system
}

fortran -L"$prefix/lib" -lwsm5 -o shared
fortran "$prefix/lib/libwsm5.a" -o static
on_old_glibc "$old/lib" ./shared > shared.txt
grep 'mm of rain' shared.txt
on_old_glibc "$old/lib" ./static | cmp - shared.txt

# The archive inside a host's own shared library, whichever binutils made it.
echo 'int model(void); int main(void) { return model(); }' > main.c
for archive in "$prefix/lib/libwsm5.a" by-old-binutils.a; do
    # shellcheck disable=SC2086
    silently cc -shared -fPIC -Wl,-z,defs -Dmain=model -I"$prefix/include" "$share/examples/column.c" "$archive" $system \
        -o libhost.so
    silently cc main.c -L. -lhost -o host
    LD_LIBRARY_PATH=. ./host | grep -Fx "$(head -n 1 shared.txt)"
done

needs_only_glibc() {
    on_old_glibc '' --list "$1" > needed.txt
    if grep -v -e "$glibc/" -e vdso needed.txt; then false; fi
}

needs_only_glibc "$prefix/lib/libwsm5.so"
for licence in LICENSE-MIT licences/rust/COPYRIGHT-library.html licences/zig/LICENSE.TXT; do
    test -s "$prefix/share/doc/wsm5/$licence"
done
grep -x ndarray/LICENSE-MIT "$prefix/share/doc/wsm5/licences/crates.txt"

case $tarball in *-libs.tar.gz) exit ;; esac
needs_only_glibc "$prefix/bin/wsm5"
grep -x netcdf-src/source/COPYRIGHT "$prefix/share/doc/wsm5/licences/crates.txt"
on_old_glibc '' "$prefix/bin/wsm5" run -o storm.nc --steps 25 --plot storm.png
test -s storm.png
