"""A dataset as the driver sees it before any array is read."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import xarray as xr

from . import _core
from ._header import Metadata, dimension


@dataclass(frozen=True)
class Description:
    """Plain data, from which any of dask's processes can make the driver's own description."""

    metadata: Metadata
    small: dict[str, list[Any]]
    choices: dict[str, Any]

    @classmethod
    def of(cls, dataset: xr.Dataset, choices: dict[str, Any], *, needs_dates: bool = False) -> Self:
        """Lazy dates are left out unless they are needed, so that nothing is computed for a label."""
        small = {}
        for key, variable in dataset.variables.items():
            name, is_lazy = str(key), variable.chunks is not None
            is_date = _core.direction(name) == "time" and name != "time"
            if _core.Source.is_small(name, variable.size) and (needs_dates or not (is_lazy and is_date)):
                small[name] = _as_stored(variable)
        restored = {name: each for name, each in small.items() if each is not dataset.variables[name]}
        metadata = Metadata.of(dataset.drop_vars(restored).assign_coords(restored) if restored else dataset)
        return cls(metadata, {name: _listed(variable) for name, variable in small.items()}, choices)

    def open(self) -> _core.Source:
        return _core.Source(self.metadata.variables, self.metadata.attributes, self.small, self.choices)


def with_levels(dataset: xr.Dataset) -> xr.Dataset:
    """The dataset with each field that is constant with height, as a plain number is, spread over the levels."""
    if not isinstance(dataset, xr.Dataset):
        raise TypeError(f"expected an xarray Dataset, as from xarray.open_dataset, not a {type(dataset).__name__}")
    fields = {name: dataset.variables[name] for name in _core.volume_names() if name in dataset.variables}
    flat = {name: field for name, field in fields.items() if dimension(field.dims, "k") is None}
    # Any other dimension of a flat field could be its vertical under an unknown name.
    known = {dim for name, field in fields.items() if name not in flat for dim in field.dims}
    level = next((dim for dim in known if dimension((dim,), "k")), None)
    spread = {
        name: xr.DataArray(field).expand_dims({level: dataset.sizes[level]}, -1).variable
        for name, field in flat.items()
        if level and all(dim in known or dimension((dim,), "forcing_time") for dim in field.dims)
    }
    return dataset.assign(spread) if spread else dataset


def _as_stored(variable: xr.Variable) -> xr.Variable:
    """Dates that xarray decoded from floats are turned back, since the driver knows how those round."""
    if (
        variable.dtype.kind == "M"
        and "units" in variable.encoding
        and np.dtype(variable.encoding.get("dtype")).kind == "f"
    ):
        return xr.conventions.encode_cf_variable(variable.to_base_variable().compute())
    return variable


def _listed(variable: xr.Variable) -> list[Any]:
    values = np.ravel(variable.values)
    if values.dtype == "S1" and variable.ndim:
        return [b"".join(row).decode(errors="replace") for row in values.reshape(-1, variable.shape[-1])]
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "s")
    if values.dtype.kind in "fiub":
        return list(values.astype(float).tolist())
    return [value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in values]
