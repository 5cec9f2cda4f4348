"""The checks on xarray's arrays before a step in place, which can neither convert nor transpose them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core


def without_labels(arrays: Mapping[str, Any], level_axis: int) -> dict[str, Any]:
    """The arrays, with each DataArray or Variable replaced by its data."""
    labelled = {name: array for name, array in arrays.items() if hasattr(array, "dims")}
    for name, array in labelled.items():
        _core.Stepper.check_units(name, str(array.attrs.get("units", "")))
    if (q := labelled.get("q")) is not None:
        if q.attrs.get("standard_name") == "specific_humidity":
            raise ValueError("q is a specific humidity, but a step in place needs the mixing ratio, q / (1 - q)")
        vertical = [axis for axis, dim in enumerate(q.dims) if _core.direction(str(dim)) == "k"]
        if len(vertical) == 1 and level_axis not in (vertical[0], vertical[0] - q.ndim):
            raise ValueError(f"level_axis is {level_axis}, but the vertical is axis {vertical[0]} of q's {q.dims}")
        for name, array in labelled.items():
            if [dim for dim in array.dims if dim in q.dims] != [dim for dim in q.dims if dim in array.dims]:
                raise ValueError(f"{name} has the dimensions {array.dims}, in another order than q's {q.dims}")
    return {**arrays, **{name: _own_data(name, array) for name, array in labelled.items()}}


def _own_data(name: str, array: Any) -> Any:
    """Refuses data that xarray reads from its file into a temporary array, where the step's result would be lost."""
    was_loaded, data = array._in_memory, array.data
    # xarray keeps what it has just read, unless told not to or after a transpose. But a selection keeps it to itself.
    is_kept = was_loaded or (array._in_memory and array.encoding.get("original_shape") == array.shape)
    if isinstance(data, np.ndarray) and not is_kept and name not in _core.Stepper.read_only:
        raise ValueError(f"{name} is not loaded, so a step would change only a temporary copy; call .load() first")
    return data
