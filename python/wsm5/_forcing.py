"""What lifts the air in a run."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from . import _blocks, _core
from ._coordinates import described


class Forcing:
    """The keyword `updraft`, settled for a case."""

    def __init__(self, case: xr.Dataset, source: _core.Source, updraft: Any) -> None:
        self.case = case
        # The peak and the length of a sine.
        self.pulse: tuple[float, float] | None = None
        # The case's updraft and any times of it, if they are used.
        self.names: list[str] = []
        if updraft in (None, "file"):
            self.names = [name for name in source.wind_names() or () if name]
            if updraft and not self.names:
                raise ValueError("updraft='file' needs a usable W or w in the dataset")
        elif updraft != "none":
            try:
                peak, seconds = map(float, updraft.split(",") if isinstance(updraft, str) else updraft)
            except (TypeError, ValueError):
                raise ValueError(f"updraft is {updraft!r}, not 'file', 'none' or (w, seconds)") from None
            self.pulse = peak, seconds

    def times(self) -> list[float] | None:
        """Those of the case's updraft, if it is used."""
        if len(self.names) < 2:
            return [0.0] if self.names else None
        times: NDArray[Any] = self.case.variables[self.names[1]].values
        return [float(time) for time in (times / np.timedelta64(1, "s") if times.dtype.kind == "m" else times)]

    def after(self, plan: _core.Plan, level: Hashable) -> dict[str, xr.Variable]:
        """The updraft, with its times counted from the end, so that another run carries on from this one."""
        if self.names:
            w = self.case.variables[self.names[0]].copy()
        elif self.pulse:
            w = described("w", ("forcing_time", level), plan.pulse)
        else:
            return {}
        dim, _ = _blocks.core_of(w)
        return {"w": w} | ({"forcing_time": described("forcing_time", dim, plan.forcing_times)} if dim else {})
