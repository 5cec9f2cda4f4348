"""The coordinates of a case or a result."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.indexes import PandasIndex

from . import _core


def described(name: str, dims: Any, data: Any) -> xr.Variable:
    """A variable with the attributes that the library has for its name."""
    return xr.Variable(dims, data, dict(_core.attributes_of(name)))


def assemble(
    variables: Mapping[Any, xr.Variable],
    coords: Mapping[Any, xr.Variable],
    origin: xr.Dataset,
    position: Sequence[tuple[str, float]] | None,
) -> xr.Dataset:
    """A dataset of these, with what fits of its origin's coordinates and times, and its position as `lat` and `lon`."""
    sizes = {dim: n for each in variables.values() for dim, n in zip(each.dims, each.shape, strict=True)}
    fits = {name: each for name, each in origin.variables.items() if tuple(map(sizes.get, each.dims)) == each.shape}
    wanted = {*origin.coords, "Times", "XTIME"} - {*variables, *coords}
    kept = {name: variable for name, variable in fits.items() if name in wanted}
    for name, (own, factor) in zip(("lat", "lon"), position or (), strict=False):
        if own in fits and name not in sizes:
            kept[name] = described(name, fits[own].dims, fits[own].data * factor)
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
