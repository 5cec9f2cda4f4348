"""Many steps, on a dataset."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from . import _blocks, _coordinates, _core, _wrf
from ._coordinates import Range
from ._ensemble import Ensemble
from ._errors import announce, comment
from ._forcing import Forcing
from ._header import Header


def run(
    case: xr.Dataset,
    *,
    steps: int | None = None,
    duration: float | None = None,
    dt: float | None = None,
    history: int | None = None,
    rates: bool = False,
    scheme: str | None = None,
    edition: str | None = None,
    conserve: bool | None = None,
    parameters: Mapping[str, float | xr.DataArray] | None = None,
    precision: str | None = None,
    updraft: str | tuple[float, float] | None = None,
    hold_theta: bool | None = None,
    time: int | str | None = None,
    column: tuple[int, int] | None = None,
    window: tuple[Range, Range] | None = None,
    at: tuple[float, float] | None = None,
    backend: str = "auto",
    simd: str | None = None,
    threads: int | None = None,
    device: int = 0,
    progress: bool = False,
) -> xr.Dataset:
    """Steps the columns of a case, as the command `wsm5 run` does, and with the same bits.

    Parameters
    ----------
    case
        From `from_wrf`, `case`, `from_sounding` or an earlier run; or any dataset with `th`, `q`, `pii`, `den`, `p` and
        `delz` on the dimension `k`; or WRF's own. Every other dimension counts as more columns. It is not changed.
        If it is lazy, so is the result.
    steps, duration
        The length of the run, in steps or in seconds. The default is the case's attribute `duration`, or one step.
    dt
        The time step, s. The default is the case's attribute `delt`.
    history
        Keep the state at every so many steps, in `NAME_history` on `time`. By default only a single column has a
        history, of up to 500 times. 0 keeps none.
    rates
        Give the mean rate of every process, the fall fluxes and the latent heating.
    scheme, edition, conserve
        "wsm5" or "wsm6"; WSM5's "wrf4" or "wrf3.0"; and whether wrf4's fall conserves water. The defaults are the
        case's.
    parameters
        The scheme's numbers by WRF's names, such as ``{"xncr": 1e8}``. A DataArray gives an ensemble along its
        dimensions.
    precision
        "f32" or "f64". The default is that of an earlier run, or "f32".
    updraft
        ``(w, seconds)`` for w·sin(πt/seconds) at all heights, "file" for WRF's W, or "none". The default is the case's
        `w`, if it has one.
    hold_theta
        Keep θ, and the vapour of the lowest level, as they are.
    time
        Only this time: an index, "last", or a stamp such as "2005-08-28_15:00:00".
    column, window, at
        Only the column ``(i, j)``, the columns ``((i0, i1), (j0, j1))`` with both ends included, or the column nearest
        to ``(latitude, longitude)``. Indices count from 0.
    backend, simd, threads, device
        The processor, which changes no bit. The default is all cores, or one for each chunk of a lazy case.
    progress
        Show a progress bar. For a lazy case that is dask's job.

    Returns
    -------
    The end state, its diagnostics and the precipitation. It is itself a case, here and for the command.

    Raises
    ------
    BadValueError
        If a column cannot be computed.
    """
    _check(steps, duration, history, threads, precision)
    conserve, hold_theta = (None if flag is None else bool(flag) for flag in (conserve, hold_theta))
    header = Header.of(case, dt=dt, scheme=scheme, edition=edition, conserve=conserve)
    source = header.source()
    case = _coordinates.select(case, source, time, column, window, at)
    ensemble = Ensemble(case, parameters or {})
    if source.is_wrf or updraft == "file":
        case = _wrf.as_case(case, header, with_updraft=updraft == "file")
        header = Header.of(case, **header.choices)
        source = header.source()
    header = header.choosing(parameters=ensemble.fixed)

    forcing = Forcing(case, source, updraft)
    inputs = [case.variables[name] for name in [*source.needed, *forcing.names[:1]]]
    sizes = ensemble.sizes | _blocks.columns_of(inputs)
    columns = math.prod(n for dim, n in sizes.items() if dim not in ensemble.sizes)
    request = {
        "choices": header.choices,
        "steps": steps,
        "duration": case.attrs.get("duration") if duration is None else duration,
        "history": history or None,
        "usual_history": history is None and columns == 1 and "time" not in sizes,
        "rates": bool(rates),
        "hold_theta": hold_theta,
        "pulse": forcing.pulse,
        "forcing_times": forcing.times(),
        "is_double": source.is_double if precision is None else precision.lower() == "f64",
    }
    plan = _core.Plan(source, request)
    plan.check(ensemble.values())
    notes = announce(source.notes + source.settings(header.choosing(parameters=ensemble.first()).choices)[1])
    if history and "time" in sizes:
        raise ValueError("a history lies on the dimension time, which the case already has; rename that")

    level = _blocks.level_of(inputs[0])
    hardware = {"backend": backend, "simd": simd, "device": device}
    with _progress(math.prod(sizes.values()) * plan.steps, progress and not _blocks.is_lazy(inputs)) as advance:
        variables = _blocks.apply(
            partial(_steps, header.only([*source.needed, *forcing.names]), request, hardware, advance),
            inputs,
            _outputs(plan, level),
            labels=_coordinates.labels(case, sizes),
            core_sizes={"time": len(plan.time_bounds), level: source.levels},
            order=_order(inputs[: len(source.needed)], list(sizes), level),
            parameters=ensemble.variables,
            threads=threads,
        )

    variables |= forcing.after(plan, level) | _times(plan)
    coords = {name: variables.pop(name) for name in ("height", "time", "forcing_time") if name in variables}
    result = _coordinates.assemble(variables, {**coords, **ensemble.coordinates()}, ensemble.origin(case), source)
    result.attrs = plan.attributes | ensemble.attributes() | {"steps": plan.steps} | comment(notes, case.attrs)
    return result


def _check(
    steps: int | None, duration: float | None, history: int | None, threads: int | None, precision: str | None
) -> None:
    if steps is not None and duration is not None:
        raise ValueError("give either steps or duration")
    for name, count, least in ("steps", steps, 0), ("history", history, 0), ("threads", threads, 1):
        if count is not None and not least <= count < 2**32:
            raise ValueError(f"{name} = {count} is not between {least} and {2**32 - 1}")
    if precision is not None and str(precision).lower() not in ("f32", "f64"):
        raise ValueError(f"unknown precision {precision!r}; use one of f32, f64")


def _outputs(plan: _core.Plan, level: Hashable) -> list[_blocks.Output]:
    outputs = []
    for name, in_time, is_volume, is_double, attrs in plan.variables:
        core = "time" if in_time else None, level if is_volume else None
        outputs.append(_blocks.Output(name, core, np.float64 if is_double else np.float32, dict(attrs)))
    return outputs


def _order(fields: list[xr.Variable], loop: list[Hashable], level: Hashable) -> list[Hashable]:
    """The dimensions of the fullest field, after any others and that of a history."""
    fullest = max((field.dims for field in fields), key=len)
    return [dim for dim in dict.fromkeys([*loop, "time", level]) if dim not in fullest] + list(fullest)


def _steps(
    header: Header,
    request: dict[str, Any],
    hardware: dict[str, Any],
    advance: Callable[[int], object] | None,
    arrays: list[NDArray[Any]],
    members: list[dict[str, float]],
    threads: int,
) -> _blocks.Made:
    return _core.Plan(header.source(), request).run(arrays, members, hardware | {"threads": threads}, advance)


@contextmanager
def _progress(total: int, is_shown: bool) -> Iterator[Callable[[int], object] | None]:
    if not is_shown:
        yield None
        return
    from tqdm.auto import tqdm

    with tqdm(total=total, unit=" column steps", unit_scale=True) as bar:
        yield bar.update


def _times(plan: _core.Plan) -> dict[str, xr.Variable]:
    """The axis of a history."""
    if not plan.time_bounds:
        return {}
    bounds, complete = np.array(plan.time_bounds), {"_FillValue": None}
    attrs = dict(_core.time_attributes(), comment="the run starts at the epoch, whatever the date of its input")
    return {
        "time": xr.Variable("time", bounds[:, 1], attrs, complete),
        "time_bounds": xr.Variable(("time", "bounds"), bounds, encoding=complete),
    }
