"""Lazy input, on one machine and on a cluster."""

from pathlib import Path
from typing import NoReturn

import dask
import xarray as xr
from conftest import assert_same_bits
from distributed import Client, LocalCluster

import wsm5


def test_nothing_is_computed_until_asked_and_only_the_levels_are_joined(wrfout: xr.Dataset) -> None:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise AssertionError("something was computed")

    lazy = wrfout.chunk(Time=1, bottom_top=10, south_north=4)
    with dask.config.set(scheduler=refuse):
        out = wsm5.run(wsm5.from_wrf(lazy), rates=True, history=1, updraft="file")
    assert out.heating.chunks == ((1, 1, 1), (4, 2), (40,), (20,))
    xr.testing.assert_identical(out.compute(), wsm5.run(wsm5.from_wrf(wrfout), rates=True, history=1, updraft="file"))


def test_two_worker_processes_give_the_same_bits(wrfout: xr.Dataset, tmp_path: Path) -> None:
    for time in range(3):
        wrfout.isel(Time=[time]).to_netcdf(tmp_path / f"wrfout_d01_{time}")
    xncr = xr.DataArray([1e8, 1e9], dims="member")
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
        xr.open_mfdataset(
            f"{tmp_path}/wrfout*", concat_dim="Time", combine="nested", chunks={"south_north": 3}
        ) as files,
    ):
        out = wsm5.run(wsm5.from_wrf(files), steps=2, parameters={"xncr": xncr}).compute()
        counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(counts) == 2
    assert all(counts.values())
    assert_same_bits(out, wsm5.run(wrfout, steps=2, parameters={"xncr": xncr}))
