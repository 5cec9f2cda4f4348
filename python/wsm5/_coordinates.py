"""The coordinates of a case or a result, and the choice of a time and of columns by them."""

import re
from collections.abc import Collection, Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.indexes import PandasIndex

from . import _core
from ._header import dimension

Range = tuple[int, int]


def described(name: str, dims: Any, data: Any) -> xr.Variable:
    """A variable with the attributes that the library has for its name."""
    return xr.Variable(dims, data, dict(_core.attributes_of(name)))


def assemble(
    variables: Mapping[Any, xr.Variable], coords: Mapping[Any, xr.Variable], origin: xr.Dataset, source: _core.Source
) -> xr.Dataset:
    """A dataset of these, with what fits of its origin's coordinates and times, and its position as `lat` and `lon`."""
    sizes = {dim: n for each in variables.values() for dim, n in zip(each.dims, each.shape, strict=True)}
    fits = {name: each for name, each in origin.variables.items() if tuple(map(sizes.get, each.dims)) == each.shape}
    wanted = {*origin.coords, "Times", "XTIME"} - {*variables, *coords}
    kept = {name: variable for name, variable in fits.items() if name in wanted}
    for name, own in zip(("lat", "lon"), source.position or (), strict=False):
        if own in fits and name not in sizes:
            kept.setdefault(name, described(name, fits[own].dims, fits[own].data))
    # Only a plain index follows from its variable. One of stacked dimensions must be carried over.
    special = [name for name, index in origin.xindexes.items() if name in kept and type(index) is not PandasIndex]
    plain = {name: variable for name, variable in kept.items() if name not in special}
    dataset = xr.Dataset(variables, indices(sizes, {*kept, *coords}) | plain | dict(coords))
    return dataset.assign_coords(origin[special].coords) if special else dataset


def indices(sizes: Mapping[Hashable, int], present: Collection[Hashable]) -> dict[Hashable, xr.Variable]:
    """The coordinates of those of the dimensions j, k and i that have none."""
    lacking = [axis for axis in "jki" if axis in sizes and axis not in present]
    return {axis: described(axis, axis, np.arange(sizes[axis], dtype=np.int32)) for axis in lacking}


def labels(dataset: xr.Dataset, sizes: Mapping[Hashable, int]) -> dict[Hashable, NDArray[Any]]:
    """What an error calls the places along each dimension: its whole-numbered coordinate, or else 0, 1, 2 and so on."""

    def of(dim: Hashable) -> NDArray[Any]:
        own = dataset.variables.get(dim)
        return own.values if own is not None and own.dims == (dim,) and own.dtype.kind == "i" else np.arange(sizes[dim])

    return {dim: of(dim) for dim in sizes}


def select(
    dataset: xr.Dataset,
    source: _core.Source,
    time: int | str | None,
    column: tuple[int, int] | None,
    window: tuple[Range, Range] | None,
    at: tuple[float, float] | None,
) -> xr.Dataset:
    """One time and a rectangle of columns, as the command's flags choose them."""
    if sum(choice is not None for choice in (column, window, at)) > 1:
        raise ValueError("give only one of column, window and at")
    dims = dataset.variables[source.needed[0]].dims
    if time is not None:
        dim = dimension(dims, "time")
        index = _time_index(dataset, dim, time)
        dataset = dataset.isel({dim: index}) if dim else dataset
    if at is not None:
        column = _nearest(dataset, source, at)
    if column is not None:
        window = (column[0], column[0]), (column[1], column[1])
    for axis, (first, last) in zip("ij", window or (), strict=False):
        dim = dimension(dims, axis)
        length = dataset.sizes[dim] if dim else 1
        if not 0 <= first <= last < length:
            raise ValueError(f"{axis} = {first} to {last} is out of range: there are {length}, counted from 0")
        if dim and axis not in dataset.variables:
            dataset = dataset.assign_coords({axis: described(axis, dim, np.arange(length, dtype=np.int32))})
        dataset = dataset.isel({dim: slice(first, last + 1)}) if dim else dataset
    return dataset


def _time_index(dataset: xr.Dataset, dim: Hashable | None, time: int | str) -> int:
    count = dataset.sizes[dim] if dim else 1
    if time == "last":
        return count - 1
    if not isinstance(time, str):
        if 0 <= time < count:
            return time
        raise ValueError(f"time {time} is out of range: there are {count}, counted from 0")
    for name in ("Times", "XTIME", dim):
        if name in dataset.variables and dataset[name].size == count and dataset[name].dtype.kind in "SUOM":
            moments = [_moment(stamp) for stamp in np.ravel(dataset[name])]
            if _moment(time) in moments:
                return moments.index(_moment(time))
    raise ValueError(f"there is no time {time}; give an index, 'last', or a stamp such as 2005-08-28_15:00:00")


def _moment(stamp: Any) -> list[int]:
    """Year, month, day, hour, minute and second, whatever stands between them."""
    return [*map(int, re.findall(r"\d+", str(stamp))), 0, 0, 0][:6]


def _nearest(dataset: xr.Dataset, source: _core.Source, place: tuple[float, float]) -> tuple[int, int]:
    if not source.position:
        raise ValueError("at needs a latitude and a longitude in the dataset")
    grids = []
    for grid in xr.broadcast(*(dataset[name] for name in source.position)):
        j, i = (dimension(grid.dims, axis) for axis in "ji")
        grid = grid.isel({dim: 0 for dim in grid.dims if dim not in (j, i)}).transpose(j, i, missing_dims="ignore")
        grids.append(np.asarray(grid, float).reshape(grid.sizes.get(j, 1), grid.sizes.get(i, 1)))
    i_found, j_found = _core.nearest(grids[0], grids[1], place)
    return i_found, j_found
