"""What a dataset says about itself, as the library reads it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr

from . import _core

# What xarray moves from the attributes to the encoding when it decodes a variable.
_PACKING = ("scale_factor", "add_offset", "_Unsigned")
_FILLS = ("_FillValue", "missing_value")


class Described(NamedTuple):
    """A variable without its values."""

    name: str
    dimensions: list[tuple[str, int]]
    storage: tuple[str, int]
    attributes: dict[str, Any]
    is_unpacked: bool


@dataclass(frozen=True)
class Metadata:
    """A dataset's variables and attributes as plain data."""

    variables: list[Described]
    attributes: dict[str, Any]

    @classmethod
    def of(cls, dataset: xr.Dataset) -> Self:
        variables = [_described(str(name), variable) for name, variable in dataset.variables.items()]
        return cls(variables, _plain_attributes(dataset.attrs))


@lru_cache
def dimension(dims: tuple[Hashable, ...], direction: str) -> Hashable | None:
    """The one of `dims` that runs along "time", "forcing_time", "j", "k" or "i"."""
    found = [dim for dim in dims if _core.direction(str(dim)) == direction]
    if len(found) > 1:
        raise ValueError(f"both {found[0]} and {found[1]} could be the dimension {direction}; rename one")
    return found[0] if found else None


def _described(name: str, variable: xr.Variable) -> Described:
    encoding = variable.encoding
    is_unpacked = variable.dtype.kind == "f" and any(key in encoding for key in _PACKING)
    dtype = np.dtype(encoding.get("dtype", variable.dtype)) if is_unpacked else variable.dtype
    attributes = variable.attrs | {key: encoding[key] for key in _PACKING + _FILLS if is_unpacked and key in encoding}
    if dtype.kind == "m":
        dtype, attributes = np.dtype(float), {"units": "s"}
    dimensions = [(str(dim), length) for dim, length in zip(variable.dims, variable.shape, strict=True)]
    storage = (dtype.kind, dtype.itemsize if dtype.kind in "fiu" else 0)
    return Described(name, dimensions, storage, _plain_attributes(attributes), is_unpacked)


def _plain_attributes(attributes: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(name): _plain(value) for name, value in attributes.items() if value is not None}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | list | tuple):
        items = [_plain(item) for item in (value.flat if isinstance(value, np.ndarray) else value)]
        return items[0] if len(items) == 1 else items
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, str | int | float | np.float32):
        return value
    return value.item() if isinstance(value, np.integer | np.bool_) else []
