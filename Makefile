# make               the libraries and the command, in target/release
# make libs          the libraries alone, which need no netCDF
# make demo          step a supercell and plot it
# make test          run the tests
# make install       into PREFIX, under DESTDIR; install-libs leaves out the command
# make dist          a tarball in target/dist that needs only glibc 2.17; dist-libs leaves out the command
# make wheel         the Python package, in target/wheels; bench-python times it
# make header        regenerate include/wsm5.h
# make licences      regenerate the licences of the crates in the Python package
# make ptx           regenerate the GPU's kernels; ptx-lines does so with line information
# `demo`, `test`, `dist`, `wheel` and the checks install what they lack.

PREFIX ?= /usr/local
CARGO ?= cargo
CARGO_TARGET_DIR ?= target

OUT := $(CARGO_TARGET_DIR)/release
VENV := $(CURDIR)/target/venv/bin
TEST := $(CARGO) test --release --locked
# The other two packages have no library. Naming them keeps the dependencies' features, and so their builds.
UNIT_TESTS = $(TEST) --lib --package $1 --package wsm5-cli --package wsm5-tests \
    --config profile.release.package.$1.opt-level=1 --config profile.release.package.$1.codegen-units=256
MATURIN := PATH="$(VENV):$$PATH" maturin build --release --locked
DEMO := $(CARGO_TARGET_DIR)/demo
TO := $(DESTDIR)$(PREFIX)
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
DIST := wsm5-$(VERSION)-$(shell uname -m)
SONAME := libwsm5.so.0
LIBRARIES := $(OUT)/libwsm5.a $(OUT)/$(SONAME)
# With these known to make, `sudo make install` after `make` needs no Cargo.
SOURCES := Cargo.toml Cargo.lock build.rs $(shell find src crates data -type f)

.PHONY: all libs demo test header licences ptx ptx-lines install install-libs dist dist-libs clean
.PHONY: wheel python test-python bench-python check-python check-wheel
.PHONY: check-ptx check-arm check-packaging check-promises check-dist check-scripts
.NOTPARALLEL:
.DELETE_ON_ERROR:

all: $(OUT)/wsm5 $(LIBRARIES)

libs: $(LIBRARIES)

$(OUT)/wsm5: $(SOURCES)
	$(CARGO) build --release --locked --bin wsm5 || \
	    { echo "The command needs the netCDF C library (scripts/need netcdf); 'make libs' does not." >&2; exit 1; }
	@touch -c $@

$(OUT)/libwsm5.a: $(SOURCES) scripts/static-library
	$(CARGO) build --release --locked --package wsm5 --lib
	scripts/static-library $(OUT)/deps $@

$(OUT)/$(SONAME): | $(OUT)/libwsm5.a
	ln -sf libwsm5.so $@

demo:
	@scripts/need netcdf
	@$(MAKE) --no-print-directory all
	@mkdir -p $(DEMO)
	$(OUT)/wsm5 run -o $(DEMO)/storm.nc --steps 25 --plot $(DEMO)/storm.png

# The tests of `cargo test --release`. Unit tests compile their crate a second time, so the two largest are optimized less.
test:
	@scripts/need netcdf gfortran mpi valgrind cmake
	$(TEST) --no-fail-fast --workspace --exclude wsm5 --exclude wsm5-experiment --exclude wsm5-python
	$(call UNIT_TESTS,wsm5)
	$(call UNIT_TESTS,wsm5-experiment)
	$(TEST) --workspace --exclude wsm5-python --doc
	@$(MAKE) --no-print-directory test-python

wheel:
	rm -rf target/wheels
	@scripts/venv link wheel > /dev/null
	$(MATURIN) --strip --compatibility manylinux2014 --out target/wheels -- -Clinker="$(CURDIR)/scripts/portable-cc"

# Installs the package in the project's own environment. This wheel need not be portable, which spares the second linker.
python:
	rm -rf target/local-wheel
	@scripts/venv wheel test > /dev/null
	$(MATURIN) --auditwheel skip --out target/local-wheel
	"$(VENV)/pip" install --quiet --force-reinstall --no-deps target/local-wheel/*.whl

# It compares with the command that `make` or `make test` has built. Its many interpreters share their bytecode.
test-python: python
	PYTHONDONTWRITEBYTECODE= "$(VENV)/pytest"

bench-python: all python
	PYTHONSAFEPATH=1 PYTHONPATH=python/tests "$(VENV)/python" python/benchmark.py

check-python:
	@scripts/venv test lint > /dev/null
	"$(VENV)/ruff" format --check docs/*.py python scripts tests
	"$(VENV)/ruff" check docs/*.py python scripts tests
	"$(VENV)/mypy"

header:
	UPDATE_HEADER=1 $(TEST) --test library header

licences:
	python3 scripts/licences.py --package wsm5-python > python/LICENSE-THIRD-PARTY

ptx:
	scripts/ptx crates/kernels/kernels.ptx

ptx-lines:
	scripts/ptx crates/kernels/kernels.ptx -Cdebuginfo=line-directives-only

check-ptx check-arm:
	scripts/$@

check-packaging:
	@scripts/need netcdf gfortran git
	tests/packaging.sh

check-wheel: wheel
	tests/wheel.sh

check-promises: python
	@scripts/need netcdf ncdump gfortran mpi git
	tests/promises/check.sh

check-dist: dist-libs
	tests/dist.sh target/dist/$(DIST)-libs.tar.gz

check-scripts:
	@scripts/need shellcheck git
	shellcheck --external-sources $$(git grep -l -e '^#!/bin/sh' -e '^# shellcheck shell=' -- .ci scripts tests)
	"$$(scripts/conda actionlint=1.7)/bin/actionlint"
	tests/need.sh

install: all install-libs
	install -D -m 755 -t "$(TO)/bin" $(OUT)/wsm5

install-libs: libs
	install -D -m 644 -t "$(TO)/lib" $(OUT)/libwsm5.a
	install -m 755 $(OUT)/libwsm5.so "$(TO)/lib/libwsm5.so.$(VERSION)"
	ln -sf libwsm5.so.$(VERSION) "$(TO)/lib/$(SONAME)"
	ln -sf $(SONAME) "$(TO)/lib/libwsm5.so"
	install -D -m 644 -t "$(TO)/include" include/wsm5.h
	install -D -m 644 -t "$(TO)/share/wsm5" fortran/*
	install -D -m 755 -t "$(TO)/bin" scripts/wsm5-wrf scripts/wsm5-mpas
	install -m 644 -t "$(TO)/bin" scripts/wsm5-switch.sh
	sed 's|@VERSION@|$(VERSION)|' wsm5.pc.in | install -D -m 644 /dev/stdin "$(TO)/lib/pkgconfig/wsm5.pc"

dist:
	scripts/dist $(DIST) command

dist-libs:
	scripts/dist $(DIST)-libs

clean:
	$(CARGO) clean
