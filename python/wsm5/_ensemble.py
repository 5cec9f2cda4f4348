"""Parameters that differ from column to column, as they do among the members of an ensemble."""

from collections.abc import Hashable, Iterable, Mapping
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
    case = _only_where_set(case)
    if not varied:
        return case
    arrays = {name: _on_dimensions_of(case, array) for name, array in varied.items()}
    xr.align(case, *arrays.values(), join="exact", copy=False)
    labels = {name: coord.variable for array in arrays.values() for name, coord in array.coords.items()}
    labels = {name: label for name, label in labels.items() if name not in case.variables and label.ndim}
    return case.assign_coords(labels | {name: array.variable.copy() for name, array in arrays.items()})


def flags(names: Iterable[str]) -> dict[str, xr.Variable]:
    """For each parameter that a result has as a coordinate, a variable that says so."""
    return {name + _core.IS_SET: xr.Variable((), 1.0, {"long_name": f"1 where {name} applies"}) for name in names}


def _only_where_set(case: xr.Dataset) -> xr.Dataset:
    """The case without the parameters that `xarray.concat` has handed on to results that lacked them."""
    for flag in [str(name) for name in case.data_vars if str(name).endswith(_core.IS_SET)]:
        name = flag.removesuffix(_core.IS_SET)
        if (labels := _core.parameter_labels(name)) is None:
            continue
        is_set = case[flag].compute().notnull()
        if name not in case.variables:
            case = case.drop_vars(flag)
        elif name not in case.dims and not is_set.all():
            own = case[name].where(is_set).variable
            own.attrs = dict(labels)
            case = case.drop_vars(flag).assign_coords({name: own})
    return case


def _on_dimensions_of(case: xr.Dataset, array: xr.DataArray) -> xr.DataArray:
    """A parameter with the case's names for its horizontal dimensions, which would otherwise count as an ensemble's.

    A map may lie on WRF's `south_north` and `west_east` while the case has `j` and `i`, or the other way round.
    """
    names: dict[Hashable, Hashable] = {}
    for axis, wrf_name in ("j", "south_north"), ("i", "west_east"):
        own = next((dim for dim in case.dims if dimension((dim,), axis)), None)
        given = next((dim for dim in array.dims if dimension((dim,), axis)), None)
        # xwrf's x and y remain as coordinates of its case. Any other name may well be meant as a new dimension.
        is_map = given in (axis, wrf_name) or given in case.coords
        if own and is_map and given not in case.dims and own not in array.dims:
            names[given] = own
    return array.swap_dims(names)
