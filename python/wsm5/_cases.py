"""Single columns to start from."""

import os
from pathlib import Path

import numpy as np
import xarray as xr

from . import _core
from ._coordinates import described
from ._errors import announce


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

    `run` takes it through an hour in steps of 1 s, in double precision and conserving water, unless told otherwise.
    """
    return _dataset(_core.sounding(Path(path).read_bytes(), levels, top))


def _dataset(column: "_core.Case") -> xr.Dataset:
    variables, attributes, notes = column
    dataset = xr.Dataset(dict(variables), attrs=attributes)
    if texts := announce(notes):
        dataset.attrs["comment"] = f"Input: {'; '.join(texts)}"
    delz = dataset.delz.values
    levels = described("k", "k", np.arange(len(delz), dtype=np.int32))
    return dataset.assign_coords(k=levels, height=described("height", "k", delz.cumsum() - delz / 2))
