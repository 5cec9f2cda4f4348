"""The choice of a time and of columns."""

import datetime
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from . import _core
from ._coordinates import described
from ._errors import Note
from ._header import dimension
from ._input import Description

Range = tuple[int, int]
Time = int | str | datetime.date | np.datetime64 | xr.DataArray


def select_time(dataset: xr.Dataset, choices: dict[str, Any], time: Time) -> tuple[xr.Dataset, list[Note]]:
    """The dataset at one time, and the notes on that."""
    value: Any = time.values[()] if isinstance(time, xr.DataArray) else time
    if isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.astimezone(datetime.UTC)
    source = Description.of(dataset, choices, needs_dates=True).open()
    index, notes = source.time_index(value.decode() if isinstance(value, bytes) else str(value))
    return dataset.isel({source.time_dimension: index}) if source.time_dimension else dataset, notes


def select_window(dataset: xr.Dataset, source: _core.Source, window: tuple[Range, Range]) -> xr.Dataset:
    """The columns ((i0, i1), (j0, j1)), with both ends included."""
    dataset, dims = _numbered(dataset, source)
    for (axis, dim), (first, last) in zip(dims.items(), window, strict=True):
        length = dataset.sizes[dim] if dim else 1
        if not 0 <= first <= last < length:
            raise ValueError(f"{axis} = {first} to {last} is out of range: there are {length}, counted from 0")
        dataset = dataset.isel({dim: slice(first, last + 1)}) if dim else dataset
    return dataset


def select_place(dataset: xr.Dataset, source: _core.Source, place: tuple[float, float]) -> xr.Dataset:
    """The column nearest to a latitude and a longitude. In a moving nest that is another column at each time."""
    if not source.position:
        raise ValueError("at needs a latitude and a longitude in the dataset")
    lat, lon = (
        grid.variable
        for grid in xr.broadcast(*(dataset[name].astype(float) * factor for name, factor in source.position))
    )
    plane = [dimension(lat.dims, axis) for axis in "ji"]
    others = {dim: n for dim, n in lat.sizes.items() if dim not in plane}
    found = np.empty((*others.values(), 2), int)
    for index in np.ndindex(*others.values()):
        at = dict(zip(others, index, strict=True))
        shape = [lat.sizes[dim] if dim else 1 for dim in plane]
        north, east = (grid.isel(at).transpose(*filter(None, plane)).values.reshape(shape) for grid in (lat, lon))
        try:
            found[index] = _core.nearest(north, east, place)
        except ValueError as error:
            raise ValueError("".join(f"at {dim}={n}: " for dim, n in at.items()) + str(error)) from None

    i, j = found.reshape(-1, 2)[0].tolist()
    if (found == (i, j)).all():
        return select_window(dataset, source, ((i, i), (j, j)))
    dataset, dims = _numbered(dataset, source)
    return dataset.isel({dim: xr.Variable(others, found[..., n]) for n, dim in enumerate(dims.values()) if dim})


def _numbered(dataset: xr.Dataset, source: _core.Source) -> tuple[xr.Dataset, dict[str, Hashable | None]]:
    """The dataset with coordinates i and j, by which a part remembers its place, and their dimensions."""
    all_dims = tuple(dict.fromkeys(dim for name in source.air for dim in dataset.variables[name].dims))
    dims = {axis: dimension(all_dims, axis) for axis in "ij"}
    lacking = {axis: dim for axis, dim in dims.items() if dim and axis not in dataset.variables}
    numbers = {
        axis: described(axis, dim, np.arange(dataset.sizes[dim], dtype=np.int32)) for axis, dim in lacking.items()
    }
    return dataset.assign_coords(numbers), dims
