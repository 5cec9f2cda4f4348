"""A case from the pressure, temperature and humidity of a radiosonde, a reanalysis or another model."""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from . import _core
from ._coordinates import described
from ._errors import BadValueError
from ._units import in_units, number_in

_HUMIDITIES = ("dewpoint", "relative_humidity", "specific_humidity", "mixing_ratio")


def from_profile(
    *,
    pressure: Any,
    temperature: Any,
    dewpoint: Any = None,
    relative_humidity: Any = None,
    specific_humidity: Any = None,
    mixing_ratio: Any = None,
    height: Any = None,
    w: Any = None,
    omega: Any = None,
    qc: Any = None,
    qi: Any = None,
    qr: Any = None,
    qs: Any = None,
    qg: Any = None,
    dim: Hashable | None = None,
    levels: int | None = None,
    top: float | None = None,
) -> xr.Dataset:
    """The case for one or many vertical profiles. If they are lazy, so is the result.

    Each quantity is a DataArray with the attribute `units`, or a pint quantity. Levels at which any of them is NaN are
    skipped, and the ground is the lowest level that remains.

    Parameters
    ----------
    pressure, temperature
        Both are required.
    dewpoint, relative_humidity, specific_humidity, mixing_ratio
        Exactly one is required. Relative humidity is over water.
    height
        Above any fixed level, or the geopotential. By default it follows from hydrostatic balance.
    w, omega
        At most one: the vertical wind, or the change of pressure with time. It becomes the case's updraft.
    qc, qi, qr, qs, qg
        Cloud water, cloud ice, rain, snow and graupel: mixing ratios, or beside `specific_humidity` mass fractions as
        that is. With `qg` the scheme is WSM6.
    dim
        The vertical dimension, which may run up or down. Any other counts as more columns. A single profile needs none.
    levels, top
        With either, the column has so many equal layers (by default 120) up to so many metres above the ground (by
        default the highest level). With neither, it has one layer around each level. They are required if levels are
        missing in only some columns, or in a lazy profile.

    `run` takes the case through an hour in steps of 1 s, unless told otherwise.
    """
    arguments = locals()
    units = {name: units for name, units in _core.profile_units() if arguments[name] is not None}
    if sum(name in units for name in _HUMIDITIES) != 1:
        raise ValueError(f"give exactly one of {', '.join(_HUMIDITIES)}")
    if w is not None and omega is not None:
        raise ValueError("give either w or omega")
    top = None if top is None else number_in("top", top, "m")
    given, dim = _along({name: _converted(name, arguments[name], units[name]) for name in units}, dim)

    others = {d: n for each in given for d, n in each.sizes.items() if d != dim}
    # With no columns, the library tells what it would make.
    empty = {name: np.empty((0, given[0].sizes[dim])) for name in units}
    outputs, count, attributes = _core.profile_outputs(empty, levels, top)
    is_lazy = any(each.chunks is not None for each in given)
    made = xr.apply_ufunc(
        partial(_columns, list(units), [*others, dim], levels, top, count if is_lazy else None),
        *given,
        *(xr.DataArray(np.arange(n), dims=[d]) for d, n in others.items()),
        input_core_dims=[[dim]] * len(given) + [[]] * len(others),
        output_core_dims=[["k"]] * len(outputs),
        exclude_dims={dim},
        keep_attrs=True,
        dask="parallelized",
        output_dtypes=[float] * len(outputs),
        dask_gufunc_kwargs={"output_sizes": {"k": count}, "allow_rechunk": True},
    )
    variables = {name: (each.dims, each.data, dict(attrs)) for (name, attrs), each in zip(outputs, made, strict=True)}
    case = xr.Dataset(variables, made[0].coords, attributes)
    middles = case.delz.cumsum("k") - case.delz / 2
    indices = described("k", "k", np.arange(case.sizes["k"], dtype=np.int32))
    return case.assign_coords(k=indices, height=described("height", middles.dims, middles.data))


def _converted(name: str, quantity: Any, units: str) -> Any:
    try:
        return in_units(name, quantity, units)
    except ValueError as error:
        if name != "height":
            raise
        try:
            return in_units(name, quantity, "m2 s-2") / _core.GRAVITY
        except ValueError:
            raise error from None


def _along(given: dict[str, Any], dim: Hashable | None) -> tuple[list[xr.DataArray], Hashable]:
    """The quantities as DataArrays that all have the vertical dimension, and its name."""
    dims = list(dict.fromkeys(d for each in given.values() for d in getattr(each, "dims", ())))
    if dim is None and len(dims) <= 1:
        dim = dims[0] if dims else "level"
    if dim is None or (dims and dim not in dims):
        raise ValueError(f"dim must name the vertical among the dimensions {dims}")
    for name, each in given.items():
        if not isinstance(each, xr.DataArray) and np.ndim(each) > 1:
            raise TypeError(f"{name} has several dimensions, so it must be a DataArray, which names them")
    arrays = [q if isinstance(q, xr.DataArray) else xr.DataArray(q, dims=[dim][: np.ndim(q)]) for q in given.values()]
    count = max(each.sizes.get(dim, 1) for each in arrays)
    return [each if dim in each.dims else each.expand_dims({dim: count}) for each in arrays], dim


def _columns(
    names: list[str], dims: list[Hashable], levels: int | None, top: float | None, count: int | None, *arrays: Any
) -> tuple[NDArray[Any], ...]:
    """One block, from its quantities and then its indices along `dims`. A lazy result has promised `count` levels."""
    quantities, indices = arrays[: len(names)], arrays[len(names) :]
    *shape, given = np.broadcast_shapes(*(array.shape for array in quantities))
    flat = [np.broadcast_to(array, (*shape, given)).reshape(math.prod(shape), given) for array in quantities]
    try:
        made = _core.profile_columns(dict(zip(names, flat, strict=True)), levels, top)
    except _core.Fault as fault:
        cause, column, level = fault.args
        index = [*(np.broadcast_to(each, shape).flat[column] for each in indices), level]
        place = ", ".join(f"{dim}={n}" for dim, n in zip(dims, index, strict=True) if n is not None)
        raise BadValueError(f"{cause} (at the index {place})" if place else cause) from None
    if count not in (None, made.shape[-1]):
        raise BadValueError("some levels are missing or repeated, so a lazy profile needs levels and top")
    return tuple(made.reshape(len(made), *shape, made.shape[-1]))
