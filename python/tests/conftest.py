"""What the tests share: the command to compare with, and inputs."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

ROOT = Path(__file__).parents[2]
COMMAND = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/wsm5"

Command = Callable[..., xr.Dataset]


def data(name: str) -> xr.Dataset:
    return xr.load_dataset(ROOT / "data" / f"{name}.nc")


def assert_same_bits(ours: xr.Dataset, theirs: xr.Dataset) -> None:
    """Every variable of `theirs`, by the names of its dimensions."""
    assert len(theirs.data_vars) > 10
    for name in {*theirs.data_vars, *{"height", "time", "forcing_time"}.intersection(theirs.coords)}:
        wanted = theirs[name].squeeze()
        got = ours[name].squeeze().transpose(*wanted.dims)
        if name not in ("w", "time", "forcing_time"):
            assert got.dtype == wanted.dtype, name
        np.testing.assert_array_equal(got.astype(wanted.dtype), wanted, err_msg=str(name))


@pytest.fixture
def command(tmp_path: Path) -> Command:
    """Runs `wsm5 run` with flags, on a dataset if one is given."""

    def run(flags: str, dataset: xr.Dataset | None = None) -> xr.Dataset:
        given = []
        if dataset is not None:
            dataset.to_netcdf(tmp_path / "in.nc")
            given = ["in.nc"]
        subprocess.run([COMMAND, "run", *given, "-o", "out.nc", *flags.split()], cwd=tmp_path, check=True)
        return xr.load_dataset(tmp_path / "out.nc", decode_times=False)

    return run


def wrf_like(case: xr.Dataset, times: int) -> xr.Dataset:
    """A wrfout of that case, with more rain at each time."""
    case = case.astype(float).transpose("k", "j", "i")
    layers = ("bottom_top", "south_north", "west_east")
    faces, surface = ("bottom_top_stag", *layers[1:]), layers[1:]
    heights = np.pad(case.delz.values.cumsum(0), [(1, 0), (0, 0), (0, 0)])
    j, i = np.indices(heights.shape[1:])
    wrf = xr.Dataset(
        {
            "T": (layers, case.th.values - 300, {"units": "K"}),
            "P": (layers, case.p.values * 0.01, {"units": "Pa"}),
            "PB": (layers, case.p.values * 0.99, {"units": "Pa"}),
            "PH": (faces, heights * 0.01),
            "PHB": (faces, heights * 9.8),
            "W": (faces, 3 * np.sin(heights / heights[-1] * np.pi) * np.cos(i + j)),
            "RAINNC": (surface, 1.0 * i),
            "XLAT": (surface, 30 + 0.1 * j),
            "XLONG": (surface, -90 + 0.1 * i),
        }
    )
    names = {"q": "QVAPOR", "qc": "QCLOUD", "qi": "QICE", "qr": "QRAIN", "qs": "QSNOW", "qg": "QGRAUP"}
    wrf = wrf.assign({names[n]: (layers, case[n].values, {"units": "kg kg-1"}) for n in names if n in case})
    wrf = xr.concat([wrf.assign(QRAIN=wrf.QRAIN * (1 + n)) for n in range(times)], "Time").astype(np.float32)
    wrf["Times"] = "Time", np.array([f"2005-08-28_{n:02}:00:00" for n in range(times)], "S19")
    return wrf.set_coords(["XLAT", "XLONG"]).assign_attrs(DT=np.float32(12), MP_PHYSICS=6 if "qg" in case else 4)


@pytest.fixture
def storm() -> xr.Dataset:
    """The core of the supercell."""
    return data("storm").isel(j=slice(18, 24), i=slice(10, 30))


@pytest.fixture
def wrfout(storm: xr.Dataset) -> xr.Dataset:
    return wrf_like(storm, 3)
