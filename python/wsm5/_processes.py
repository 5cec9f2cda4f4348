"""The scheme's processes at any points."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from . import _core
from ._errors import BadValueError, announce
from ._units import Seconds, in_seconds, in_units

# Air below this pressure, in Pa, is 30 km up, and has far less water than this, in kg/kg.
_THIN_AIR, _MOIST = 1200.0, 1e-4


def processes(
    *,
    t: Any,
    p: Any,
    q: Any = None,
    qc: Any = None,
    qi: Any = None,
    qr: Any = None,
    qs: Any = None,
    qg: Any = None,
    den: Any = None,
    dt: Seconds = 1.0,
    scheme: str | None = None,
    parameters: Mapping[str, float | xr.DataArray] | None = None,
) -> xr.Dataset:
    """Every process's rate, and the particles' sizes and fall speeds, from the scheme's own functions.

    The inputs are numbers or DataArrays, and are broadcast. Each point is a cell of its own, in double precision, and
    nothing falls in or out of it. Lazy input gives lazy output.

    Parameters
    ----------
    t, p
        The temperature in K and the pressure in Pa, unless they have other `units`.
    q, qc, qi, qr, qs, qg
        The mixing ratios of vapour, cloud water, cloud ice, rain, snow and graupel, in kg/kg. By default they are 0.
        A `q` whose `standard_name` is "specific_humidity" is converted.
    den
        The density of the dry air. By default it follows from the gas law.
    dt
        The rates are means over so many seconds, and none takes more water than there is in that time.
    scheme
        "wsm5" or "wsm6". The default is "wsm6" if `qg` is given. Under "wsm5" graupel joins the snow.
    parameters
        The scheme's numbers by WRF's names, such as ``{"n0s": 4e6}``. DataArrays are broadcast with the inputs.

    Returns
    -------
    Each rate under its usual name, and `heating`. For the state that was given: the effective radii, `refl_10cm`
    without a bright band, the mass-weighted fall speeds `speed_qi`, `speed_qr` and so on, and `slope_qr`,
    `intercept_qr` and so on for the size distributions N0·exp(−λ·D).
    """
    arguments = locals()
    fields = {
        name: _labelled(name, in_units(name, arguments[name], units, may_lack_units=True), units)
        for name, units in _core.process_units()
        if arguments[name] is not None
    }
    if isinstance(q, xr.DataArray) and q.attrs.get("standard_name") == "specific_humidity":
        fields["q"] = (fields["q"] / (1 - fields["q"])).assign_attrs(fields["q"].attrs)
    dt = in_seconds("dt", dt) or 0.0
    settings = {name: _labelled(name, value) for name, value in (parameters or {}).items()}
    scheme = scheme or ("wsm5" if qg is None else "wsm6")
    outputs, notes = _core.process_outputs(scheme, dt, list(settings))
    announce(notes)
    given = fields | settings
    made = xr.apply_ufunc(
        partial(_points, scheme, dt, list(fields), list(settings)),
        *given.values(),
        output_core_dims=[[]] * len(outputs),
        keep_attrs=True,
        dask="parallelized",
        output_dtypes=[float] * len(outputs),
    )
    labels = {name: {"long_name": meaning, "units": units} for name, meaning, units in outputs}
    variables = {name: (each.dims, each.data, labels[name]) for name, each in zip(labels, made, strict=True)}
    out = xr.Dataset(variables, made[0].coords, {"scheme": scheme.lower(), "delt": dt})
    # What varies along one dimension labels it, so that a plot has the right axis.
    axes = {name: each.variable for name, each in given.items() if each.ndim == 1 and name not in out.coords}
    return out.assign_coords({name: axis for name, axis in axes.items() if name in axis.dims or name not in out.dims})


def _labelled(name: str, values: Any, units: str | None = None) -> xr.DataArray:
    """A plain list or array of values lies along a dimension of its own name."""
    if not isinstance(values, xr.DataArray) and np.ndim(values) > 1:
        raise TypeError(f"{name} has several dimensions, so it must be a DataArray, which names them")
    array = values if isinstance(values, xr.DataArray) else xr.DataArray(values, dims=[name][: np.ndim(values)])
    return array.assign_attrs(units=units) if units else array


def _points(scheme: str, dt: float, fields: list[str], settings: list[str], *arrays: Any) -> tuple[NDArray[Any], ...]:
    shape = np.broadcast_shapes(*map(np.shape, arrays))
    flat = [np.broadcast_to(np.asarray(array, float), shape).reshape(-1) for array in arrays]
    inputs, values = flat[: len(fields)], flat[len(fields) :]
    points = dict(zip(fields, inputs, strict=True))
    if (points["p"] < _THIN_AIR).all() and any((points[name] > _MOIST).any() for name in points if name[0] == "q"):
        raise BadValueError(f"p is likely in hPa, but must be in Pa: the most is {points['p'].max():g}")
    try:
        made = _core.processes(scheme, dt, points, dict(zip(settings, values, strict=True)))
    except _core.Fault as fault:
        raise BadValueError(fault.args[0]) from None
    return tuple(values.reshape(shape) for values in made)
