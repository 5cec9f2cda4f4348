"""Parameters that differ among the members of an ensemble."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from . import _blocks

# The attribute of a result that names the coordinates which are parameters.
ATTRIBUTE = "ensemble"


class Ensemble:
    """The parameters of a run: those that were given, over those that an earlier ensemble left in the dataset."""

    def __init__(self, dataset: xr.Dataset, given: Mapping[str, Any]) -> None:
        inherited = str(dataset.attrs.get(ATTRIBUTE, "")).split()
        given = {name.lower(): value for name, value in given.items()}
        for name in inherited:
            if name not in dataset.variables and name not in given:
                raise ValueError(f"the dataset is of an ensemble in {name}, but has lost it; give it in parameters")
        merged: dict[str, Any] = {name: dataset.get(name) for name in inherited} | given

        self.inherited = inherited
        self.fixed: dict[str, float] = {}
        self.varied: dict[str, xr.DataArray] = {}
        for name, value in merged.items():
            if np.ndim(value) == 0:
                self.fixed[name] = float(value)
            elif not isinstance(value, xr.DataArray):
                raise TypeError(f"the parameter {name} must be a number, or a DataArray whose dimensions have names")
            elif any(_blocks.core_of(value.variable)):
                raise ValueError(f"the parameter {name} must be the same throughout a column and a run")
            else:
                self.varied[name] = value.compute()
        if "hail_opt" in self.varied:
            # The attribute `parameters` leaves out graupel's defaults, which are not those of the members with hail.
            self.varied |= {name: xr.full_like(self.varied["hail_opt"], self.fixed[name], float) for name in self.fixed}
        if self.varied:
            xr.align(dataset, *self.varied.values(), join="exact", copy=False)
        self.variables = {name: array.variable for name, array in self.varied.items()}
        self.sizes = _blocks.columns_of(list(self.variables.values()))

    def values(self) -> list[dict[str, float]]:
        """Each value that a parameter takes, alone."""
        return [{name: float(value)} for name, array in self.varied.items() for value in np.unique(array)]

    def first(self) -> dict[str, float]:
        """The parameters of the first member."""
        return self.fixed | {name: float(array.values.flat[0]) for name, array in self.varied.items() if array.size}

    def origin(self, case: xr.Dataset) -> xr.Dataset:
        """The case without an earlier ensemble's parameters, which may no longer hold."""
        return case.drop_vars(self.inherited, errors="ignore") if self.inherited else case

    def coordinates(self) -> dict[Hashable, xr.Variable]:
        """The members' labels and parameters."""
        own = {name: coord.variable for array in self.varied.values() for name, coord in array.coords.items()}
        return {**own, **{name: variable.copy() for name, variable in self.variables.items()}}

    def attributes(self) -> dict[str, Any]:
        # The first format has no parameters.
        return {ATTRIBUTE: " ".join(self.varied), "format_version": 2} if self.varied else {}
