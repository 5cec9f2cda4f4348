"""Times the package against peers in the same run: `make bench-python`."""

import ctypes
import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from conftest import COMMAND, data, wrf_like
from distributed import Client, LocalCluster

import wsm5

VOLUMES = ["th", "pii", "q", "qc", "qi", "qr", "qs", "den", "p", "delz"]
SURFACES = ["rain", "rainncv", "sr", "snow", "snowncv"]
WORKER_BYTES = 500e6


def race(*rivals: Callable[[], object], repeats: int, before: Callable[[], object] = int) -> list[tuple[float, float]]:
    """The median of each rival's seconds, by the clock and of the processor. They take turns."""
    times: list[list[tuple[float, float]]] = [[] for _ in rivals]
    for _ in range(repeats + 1):
        for rival, own in zip(rivals, times, strict=True):
            before()
            clock, processor = time.perf_counter(), time.process_time()
            rival()
            own.append((time.perf_counter() - clock, time.process_time() - processor))
    return [(statistics.median(t[0] for t in own[1:]), statistics.median(t[1] for t in own[1:])) for own in times]


def report(label: str, ours: tuple[float, float], peer: tuple[float, float]) -> None:
    ratios = f"{ours[0] / peer[0]:.2f} by the clock, {ours[1] / peer[1]:.2f} in processor time"
    print(f"{label}: {ours[0] * 1e3:.3g} ms against {peer[0] * 1e3:.3g} ms; ratio {ratios}", flush=True)


def arrays_of(case: xr.Dataset) -> tuple[dict[str, Any], Callable[[], None]]:
    """Packed arrays, and a function that restores them."""
    given = {name: np.array(case[name], order="C") for name in VOLUMES}
    given |= {name: np.zeros(case.rain.shape, np.float32) for name in SURFACES}
    arrays = {name: array.copy() for name, array in given.items()}

    def restore() -> None:
        for name, array in arrays.items():
            array[...] = given[name]

    return arrays, restore


def step() -> None:
    os.environ.update(WSM5_EDITION="wrf4", WSM5_BACKEND="cpu", WSM5_LOG="quiet")
    case, scheme = data("storm"), wsm5.Scheme(backend="cpu")
    arrays, restore = arrays_of(case)
    rows, levels, width = case.q.shape
    volumes, surfaces = ([ctypes.c_void_p(arrays[name].ctypes.data) for name in names] for names in (VOLUMES, SURFACES))
    bounds = [ctypes.byref(ctypes.c_int(bound)) for bound in (1, width, 1, rows, 1, levels) * 3]
    arguments = [*volumes, ctypes.byref(ctypes.c_float(12)), *surfaces, *bounds]
    host = ctypes.CDLL(str(COMMAND.with_name("libwsm5.so"))).wsm5_host_
    times = race(lambda: scheme.step(12, level_axis=1, **arrays), lambda: host(*arguments), repeats=300, before=restore)
    report("step on storm, against the C call", *times)

    for kind, place in ("cloudy", {"j": 25, "i": 20}), ("clear", {"j": 0, "i": 0}):
        column, restore = arrays_of(case.isel(place))
        [(clock, _)] = race(lambda c=column: scheme.step(12, level_axis=0, **c), repeats=3000, before=restore)
        print(f"step on one {kind} column: {clock * 1e6:.1f} µs")


def run() -> None:
    storm = data("storm").transpose("k", "j", "i")
    for size, case in ("storm", storm), ("425 × 300", storm.isel(i=np.arange(425) % 41, j=np.arange(300) % 41)):
        arrays, restore = arrays_of(case)
        case = case.assign({name: (case[name].dims, arrays[name].copy()) for name in VOLUMES})
        scheme = wsm5.Scheme(backend="cpu")

        def ten_steps(scheme: wsm5.Scheme = scheme, arrays: dict[str, Any] = arrays) -> None:
            for _ in range(10):
                scheme.step(12, level_axis=0, **arrays)

        ours = lambda case=case: wsm5.run(case, steps=10, backend="cpu", threads=1)  # noqa: E731
        report(f"run on {size}, against ten steps", *race(ours, ten_steps, repeats=7, before=restore))


def ensemble() -> None:
    case, numbers = wsm5.case("deep2"), xr.DataArray(np.geomspace(2e7, 2e9, 64), dims="member")
    members = lambda: wsm5.run(case, parameters={"xncr": numbers}, threads=1)  # noqa: E731
    columns = lambda: wsm5.run(case.assign(q=case.q.expand_dims(member=64)), threads=1)  # noqa: E731
    report("64 members of deep2, against 64 columns", *race(members, columns, repeats=3))


def archive() -> None:
    def usage() -> tuple[float, float]:
        return time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3

    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=WORKER_BYTES) as cluster,
        Client(cluster) as client,
    ):
        one = Path(folder, "wrfout")
        wrf_like(data("storm").isel(i=np.arange(82) % 41, j=np.arange(82) % 41), 1).to_netcdf(one)
        for share in 0.01, 2.5, 5, 10:
            paths = [Path(folder, f"{share}_{n}") for n in range(int(share * WORKER_BYTES / one.stat().st_size) + 1)]
            for path in paths:
                path.hardlink_to(one)
            clock, before = time.perf_counter(), client.run(usage)
            with xr.open_mfdataset(paths, concat_dim="Time", combine="nested") as files:
                wsm5.run(wsm5.from_wrf(files), steps=3).precipitation.mean("Time").compute()
            clock, after = time.perf_counter() - clock, client.run(usage)
            busy = sum(after[worker][0] - seconds for worker, (seconds, _) in before.items())
            peak = max(megabytes for _, megabytes in after.values())
            size = len(paths) * one.stat().st_size / WORKER_BYTES
            print(f"{size:.1f} times a worker's memory: {clock:.1f} s, {busy:.1f} s of the workers, peak {peak:.0f} MB")


if __name__ == "__main__":
    for part in step, run, ensemble, archive:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
