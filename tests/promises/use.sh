#!/bin/sh
# Usage: use.sh RELEASE PREFIX WORK
#
# Does in the folder WORK what users of a release do, with its sources in RELEASE and the install in PREFIX, and prints
# the answers. answers.txt is what it prints if PREFIX is an install of that release too.
#
# The netCDF files here were written by releases, in the format that their folder names. The other inputs are
# 16 columns of `harsh`, as the programs read them.
set -eu
here=$(realpath "$(dirname "$0")")
release=$1 prefix=$2
programs=$release/tests/c_abi/programs
cd "$3"
cp "$here"/format-*/*.nc "$here"/*.bin "$here/nest.in" "$release/data/thin3.nc" "$release/data/thin3.wrf4.nc" .
export PATH="$prefix/bin:$PATH" LD_LIBRARY_PATH="$prefix/lib" WSM5_LOG=quiet
shared="-L$prefix/lib -lwsm5 -lm -ldl"
static="$prefix/lib/libwsm5.a -lutil -lrt -lpthread -lm -ldl"

# Prints a label, and a checksum of the values of some variables of a netCDF file.
values() {
    label=$1 file=$2
    shift 2
    for name; do
        ncdump -p 9,17 -v "$name" "$file" > dump.txt
        sed -n '/^data:/,$p' dump.txt
    done > values.txt
    echo "$label: $(cksum < values.txt)"
}
state='th q qc qi qr qs pii den p delz rain snow'
results="$state height rainncv snowncv sr refl_10cm re_cloud re_ice re_snow"

# shellcheck disable=SC2086
examples() {
    for library in "$shared" "$static"; do
        cc -I"$release/include" "$release/examples/column.c" $library -o column
        ./column
        gfortran "$release/fortran/wsm5.f90" "$release/examples/column.f90" $library -o column
        ./column
    done
    cc -I"$release/include" "$release/examples/device.c" $shared -o device
    ./device > /dev/null
    mpifort -fopenmp "$release/fortran/wsm5.f90" "$release/examples/mpi_openmp.f90" $shared -o mpi
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun -n 1 ./mpi
}

# shellcheck disable=SC2086
modules() {
    echo '&request /' > request
    for precision in '' -fdefault-real-8; do
        gfortran $precision "$release/fortran/wsm5.f90" "$programs/module.f90" $shared -o module
        WSM5_ON_ERROR=warn ./module > /dev/null
        echo "the module wsm5 $precision: $(cksum < output.bin)"
    done
    cat "$release/fortran/wsm5.f90" "$release/fortran/module_mp_wsm5.F" > wrf.F90
    gfortran -fopenmp -DRELEASE=433 -I"$programs" "$programs/wrf_stand_ins.F90" wrf.F90 "$programs/wrf_driver.F90" $static -o wrf
    ./wrf nest > /dev/null
    echo "the WRF module: $(cksum < nest.out)"

    mkdir mpas
    cp mpas.bin mpas/input.bin
    cat "$release/fortran/wsm5.f90" "$release/fortran/mp_wsm6.F90" > mp_wsm6.F90
    gfortran -fopenmp -DKIND_BYTES=4 "$programs/mpas_kinds.F90" mp_wsm6.F90 "$release/fortran/mp_wsm6_effectRad.F90" \
        "$programs/mpas_driver.f90" $static -o mpas/model
    (cd mpas && WSM5_PARAMETERS=xncr=1e8 ./model 1 T)
    echo "the MPAS modules: $(cksum < mpas/output.bin)"
}

# shellcheck disable=SC2086
variables() {
    gfortran "$programs/halos.F90" $shared -o halos
    for settings in '' WSM5_EDITION=wrf3.0 WSM5_EDITION=WRF4 'WSM5_EDITION=wrf4 WSM5_CONSERVE=1' WSM5_CAPTURE=1,5 \
        'WSM5_BACKEND=cpu WSM5_SIMD=scalar WSM5_THREADS=2 WSM5_LOG=info' 'WSM5_BACKEND=auto WSM5_LOG=timing'; do
        env $settings ./halos 2> log.txt
        echo "$settings: $(cksum < output.bin), $(grep -vc warning log.txt) lines of log"
        case $settings in *THREADS*) grep -o 'scalar, 2 threads' log.txt ;; esac
    done
    for capture in wsm5_call*.nc; do
        values "$capture" "$capture" $state
    done
    cc -I"$release/include" "$programs/model.c" $shared -o model
    cp input.bin expected.bin
    for setting in stop warn; do
        WSM5_ON_ERROR=$setting ./model 3 2 poisoned 2> /dev/null || echo "WSM5_ON_ERROR=$setting: status $?"
    done
}

# shellcheck disable=SC2086
flags() {
    cp "$prefix/lib/libwsm5.so" peer.so
    while read -r line; do
        wsm5 run $line -o out.nc > /dev/null 2> log.txt || { cat log.txt; false; }
        values "run $line" out.nc $results
    done << END
--window 18:22,20:21
--case sweep --steps 2 --dt 30 --edition wrf3.0 --precision f64 --memory 1
thin3.nc --time last --conserve --backend cpu --simd scalar --threads 2 --device 0
domain.nc --time last --conserve=0 --steps 0
--column 20,25 --steps 4 --history 2 --rates --plot out.png
END
    values 'its rates' out.nc praut pcond heating flux_qr time qr_history precipitation_history snowfall_history pcond_history
    while read -r line; do
        wsm5 $line > /dev/null 2>&1 && echo "$line" || echo "$line: status $?"
    done << END
plot out.nc --output out.svg
compare out.nc out.nc --exact --time 0 --json
compare thin3.nc thin3.wrf4.nc
validate thin3.nc --edition wrf4 --precision f64 --dt 90 --time 0 --json
validate --case thin2,thin3 --backend cpu --simd scalar --threads 1 --device 0
validate --case thin3 --edition wrf3.0 --against ./peer.so
validate --case thin3 --write-checksums checksums.txt
bench thin3.nc --size 8x8 --repeats 1 --clear --conserve --edition wrf4 --precision f64 --dt 10 --time 0 --json
bench --case thin3 --size 8x8 --repeats 1 --backend cpu --simd scalar --threads 1 --device 0
info --backend cpu --simd scalar --threads 1 --device 0
run missing.nc --output out.nc
END
}

# The continued runs show that each file's scheme, settings, constants and forcing were read.
# shellcheck disable=SC2086
files() {
    for old in "$here"/format-*/*.nc; do
        old=$(basename "$old")
        for steps in 0 3; do
            wsm5 run $old --steps $steps -o out.nc > /dev/null 2>&1
            values "$old after $steps steps" out.nc $results
        done
        ncdump -h out.nc | grep -E ':(scheme|parameters) = ' | tr -d '\t' | sort
    done
    wsm5 plot domain.nc --column 1,0 -o domain.png > /dev/null 2>&1
    wsm5 plot column.nc -o column.png > /dev/null 2>&1
    wsm5 plot lifted.nc -o lifted.png > /dev/null 2>&1
}

# The commands of the README and of the tutorials. Releases may improve their results, so only failures are compared.
manual() {
    mkdir manual
    ln -s "$release/data" manual/data
    # shellcheck disable=SC2016
    sed -n '/^```sh$/,/^```$/{/^```/!p}' "$release/docs/tutorial.md" "$release/docs/columns.md" > manual.sh
    sed -n 's/^    \(wsm5 run\)/\1/p' "$release/README.md" >> manual.sh
    (
        cd manual
        # shellcheck disable=SC2317,SC2329
        wsm5() { command wsm5 "$@" > log.txt 2>&1 && echo "wsm5 $*" || echo "wsm5 $*: status $?"; }
        # shellcheck disable=SC1091
        . ../manual.sh
    )
}

examples
modules
variables
flags
files
manual
