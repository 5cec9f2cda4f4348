"""Quantities with units, as plain numbers in ours."""

import datetime
import re
from typing import Any

import numpy as np
import xarray as xr

from . import _core

Seconds = float | datetime.timedelta | np.timedelta64


def in_units(name: str, quantity: Any, units: str, *, may_lack_units: bool = False) -> Any:
    """A DataArray with the attribute `units`, or a pint quantity, in double precision and in those units."""
    is_labelled = isinstance(quantity, xr.DataArray)
    values = quantity.data if is_labelled else quantity
    if hasattr(values, "magnitude"):
        # pint knows more units than the library does, such as °F and feet, but not how UDUNITS writes powers.
        try:
            values = values.m_as(re.sub(r"(-?\d)\b", r"**\1", units) if units != "1" else "")
        except TypeError:
            raise ValueError(f"{name} has the units {values.units}, which cannot be converted to {units}") from None
        factor, offset = 1.0, 0.0
    elif (given := str(quantity.attrs.get("units", "") if is_labelled else "").strip()) or may_lack_units:
        factor, offset = _core.unit_conversion(name, given, units)
    else:
        raise ValueError(f"{name} has no units; give a DataArray with the attribute units, or a pint quantity")
    values = values.astype(float) if hasattr(values, "dask") else np.ma.filled(np.ma.asarray(values, float), np.nan)
    values = values * factor + offset
    return xr.DataArray(values, quantity.coords, quantity.dims) if is_labelled else values


def number_in(name: str, quantity: Any, units: str) -> float:
    """One number in those units. Without units of its own it is taken to be in them."""
    return float(in_units(name, quantity, units, may_lack_units=True))


def in_seconds(name: str, span: Any) -> float | None:
    """A span of time, given as a timedelta, a quantity with units, or a number of seconds."""
    value = span.data[()] if isinstance(span, xr.DataArray) and span.dtype.kind == "m" else span
    if isinstance(value, np.timedelta64):
        return float(value / np.timedelta64(1, "s"))
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, xr.DataArray):
        # A history's time is in "seconds since" its start.
        value = value.assign_attrs(units=str(value.attrs.get("units", "")).partition(" since ")[0])
    return None if value is None else number_in(name, value, "s")
