"""Quantities with units, as plain numbers in ours."""

import re
from typing import Any

import numpy as np
import xarray as xr

from . import _core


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
