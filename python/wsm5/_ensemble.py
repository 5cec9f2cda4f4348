"""Parameters that differ from column to column, as they do among the members of an ensemble."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from . import _core
from ._header import dimension


def split(parameters: Mapping[str, Any]) -> tuple[dict[str, float], dict[str, xr.DataArray]]:
    """Those that are numbers, and those that vary."""
    shared, varied = {}, {}
    for name, value in parameters.items():
        if np.ndim(value) == 0:
            shared[name.lower()] = float(value)
        elif isinstance(value, xr.DataArray):
            varied[name.lower()] = value = value.compute()
            _core.check_parameter(name, np.unique(value).astype(float).tolist())
        else:
            raise TypeError(f"the parameter {name} must be a number, or a DataArray whose dimensions have names")
    return shared, varied


def attach(case: xr.Dataset, shared: Mapping[str, float], varied: Mapping[str, xr.DataArray]) -> xr.Dataset:
    """The case with the varied parameters as coordinates, in place of any that an earlier run left in it."""
    case = case.drop_vars([*shared, *varied], errors="ignore") if shared or varied else case
    if not varied:
        return case
    # A map of a parameter may lie on i and j, which WRF's dataset calls otherwise.
    own = {axis: dim for axis in "ji" if axis not in case.dims and (dim := _first(case, axis))}
    arrays = {
        name: array.swap_dims({axis: dim for axis, dim in own.items() if axis in array.dims})
        for name, array in varied.items()
    }
    xr.align(case, *arrays.values(), join="exact", copy=False)
    labels = {name: coord.variable for array in arrays.values() for name, coord in array.coords.items()}
    labels = {name: label for name, label in labels.items() if name not in case.variables and label.ndim}
    return case.assign_coords(labels | {name: array.variable.copy() for name, array in arrays.items()})


def _first(case: xr.Dataset, axis: str) -> Any:
    return next((dim for dim in case.dims if dimension((dim,), axis)), None)
