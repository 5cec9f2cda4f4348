"""Single columns to start from."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from . import _core
from ._coordinates import described


def case(name: str) -> xr.Dataset:
    """One of the cases of the Kinematic Driver, KiD: "warm1", "warm2", "warm3", "mixed1" or "deep2".

    It is a column on `k`, with the updraft `w` on `forcing_time` and `k`. Its attributes hold the step (`delt`), the
    `duration` and `hold_theta`, which `run` takes as its defaults.
    """
    return _dataset(_core.kid_case(name))


def from_sounding(path: str | os.PathLike[str], *, levels: int | None = None, top: float | None = None) -> xr.Dataset:
    """A column in still air, from an `input_sounding` of WRF's and CM1's idealised cases.

    Parameters
    ----------
    path
        The text file.
    levels
        The number of layers, which are equally thick. The default is 120.
    top
        The height of the column, m. The default is the sounding's.

    `run` takes it through an hour in steps of 1 s, unless told otherwise.
    """
    return _dataset(_core.sounding(Path(path).read_bytes(), levels, top))


def case_attributes(attributes: dict[str, Any]) -> dict[str, Any]:
    """A case keeps all its digits for a run in f64. With a format version, those would make f64 the default."""
    return {name: value for name, value in attributes.items() if name != "format_version"}


def _dataset(column: "_core.Column") -> xr.Dataset:
    variables = {name: xr.Variable("k", np.array(values), dict(attrs)) for name, attrs, values in column["fields"]}
    delz = variables["delz"].values
    coords = {
        "k": described("k", "k", np.arange(len(delz), dtype=np.int32)),
        "height": described("height", "k", delz.cumsum() - delz / 2),
    }
    if column["updraft"]:
        times, w = column["updraft"]
        variables["w"] = described("w", ("forcing_time", "k"), w)
        coords["forcing_time"] = described("forcing_time", "forcing_time", times)
    return xr.Dataset(variables, coords, case_attributes(column["attributes"]) | {"duration": column["duration"]})
