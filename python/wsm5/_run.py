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
from ._coordinates import Range, described
from ._ensemble import Ensemble
from ._errors import announce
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
    physics = {"dt": dt, "scheme": scheme, "edition": edition, "conserve": None if conserve is None else bool(conserve)}
    header = Header.of(case, **physics)
    source = header.source()
    is_double = source.is_double if precision is None else precision.lower() == "f64"
    ensemble = Ensemble(case := _coordinates.select(case, source, time, column, window, at), parameters or {})
    if source.is_wrf:
        case = _wrf.convert(case, header, with_updraft=updraft == "file")
    if updraft == "file" and _wrf.WRF_UPDRAFT in case and "w" not in case:
        case = case.rename_vars({_wrf.WRF_UPDRAFT: "w"})
    header = Header.of(case, **physics, parameters=ensemble.fixed)
    source = header.source()

    pulse, wind = _lift(source, updraft)
    inputs = [case.variables[name] for name in [*source.needed, *wind[:1]]]
    columns = _blocks.columns_of(inputs)
    sizes = ensemble.sizes | columns
    is_one_column = math.prod(n for dim, n in columns.items() if dim not in ensemble.sizes) == 1
    request = {
        "choices": header.choices,
        "steps": steps,
        "duration": case.attrs.get("duration") if duration is None else duration,
        "history": history or None,
        "usual_history": history is None and is_one_column and "time" not in sizes,
        "rates": bool(rates),
        "hold_theta": None if hold_theta is None else bool(hold_theta),
        "pulse": pulse,
        "forcing_times": _forcing_times(case, wind) if wind else None,
        "is_double": is_double,
    }
    plan = _core.Plan(source, request)
    plan.check(ensemble.values())
    first = {name: float(array.values.flat[0]) for name, array in ensemble.varied.items() if array.size}
    notes = announce(source.notes + source.settings(header.choices | {"parameters": ensemble.fixed | first})[1])
    if plan.time_bounds and "time" in sizes:
        raise ValueError("a history lies on the dimension time, which the case already has; rename that")

    level = _blocks.core_of(inputs[0])[1] or "k"
    outputs = [
        _blocks.Output(
            name, ("time" if in_time else None, level if volume else None), "f8" if double else "f4", dict(a)
        )
        for name, in_time, volume, double, a in plan.variables
    ]
    hardware = {"backend": backend, "simd": simd, "device": device}
    with _progress(math.prod(sizes.values()) * plan.steps, progress and not _blocks.is_lazy(inputs)) as advance:
        variables = _blocks.apply(
            partial(_steps, header.only([*source.needed, *wind]), request, hardware, advance),
            inputs,
            outputs,
            labels=_coordinates.labels(case, sizes),
            core_sizes={"time": len(plan.time_bounds), level: source.levels},
            order=list(
                dict.fromkeys([*(d for d in ensemble.sizes if d not in columns), *_order(inputs), *sizes, level])
            ),
            parameters=ensemble.variables,
            threads=threads,
        )

    data, axes = _forcing(plan, case, wind, level)
    data, axes = data | _history(plan)[0], axes | _history(plan)[1]
    axes |= {"height": variables.pop("height")} | ensemble.coordinates()
    frame = _coordinates.kept(case, source, [*sizes, level], [*variables, *data, *axes, *ensemble.inherited])
    axes |= _coordinates.indices(frame, sizes | {level: source.levels})
    comments = [text for text in (case.attrs.get("comment"), notes and f"Input: {'; '.join(notes)}") if text]
    result = frame.assign_coords(axes).assign(variables | data)
    result.attrs = plan.attributes | ensemble.attributes() | {"steps": plan.steps}
    result.attrs |= {"comment": "\n".join(dict.fromkeys(map(str, comments)))} if comments else {}
    result.encoding = {}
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


def _order(inputs: list[xr.Variable]) -> list[Hashable]:
    """The dimensions of the fullest input, after that of a history."""
    return ["time", *max((v.dims for v in inputs if _blocks.core_of(v)[0] is None), key=len)]


def _lift(source: _core.Source, updraft: Any) -> tuple[tuple[float, float] | None, list[str]]:
    """The peak and the length of a pulse; or else the names of the case's updraft and its times, if it is used."""
    if updraft is None or (isinstance(updraft, str) and updraft == "file"):
        names = source.wind_names()
        if updraft and not names:
            raise ValueError("updraft='file' needs a usable W or w in the dataset")
        return None, [name for name in names or () if name]
    if isinstance(updraft, str) and updraft == "none":
        return None, []
    try:
        peak, seconds = map(float, updraft.split(",") if isinstance(updraft, str) else updraft)
    except (TypeError, ValueError):
        raise ValueError(f"updraft is {updraft!r}, not 'file', 'none' or (w, seconds)") from None
    return (peak, seconds), []


def _forcing_times(case: xr.Dataset, wind: list[str]) -> list[float]:
    times: NDArray[Any] = case.variables[wind[1]].values if len(wind) > 1 else np.zeros(1)
    return [float(time) for time in (times / np.timedelta64(1, "s") if times.dtype.kind == "m" else times)]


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


Variables = dict[Hashable, xr.Variable]


def _forcing(plan: _core.Plan, case: xr.Dataset, wind: list[str], level: Hashable) -> tuple[Variables, Variables]:
    """The updraft and its times, counted from the end, so that another run carries on from this one."""
    if plan.pulse is None and not wind:
        return {}, {}
    w = case.variables[wind[0]].copy() if wind else described("w", ("forcing_time", level), plan.pulse)
    dim = _blocks.core_of(w)[0]
    return {"w": w}, {} if dim is None else {"forcing_time": described("forcing_time", dim, plan.forcing_times)}


def _history(plan: _core.Plan) -> tuple[Variables, Variables]:
    if not plan.time_bounds:
        return {}, {}
    bounds = np.array(plan.time_bounds)
    time = xr.Variable("time", bounds[:, 1], dict(_core.time_attributes()), {"_FillValue": None})
    time.attrs["comment"] = "the run starts at the epoch, whatever the date of its input"
    return {"time_bounds": xr.Variable(("time", "bounds"), bounds, encoding={"_FillValue": None})}, {"time": time}
