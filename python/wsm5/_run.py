"""Many steps, on a dataset."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from . import _ensemble, _job, _selection
from ._errors import Note
from ._input import Description, with_levels
from ._selection import Range, Time
from ._units import Seconds, in_seconds, number_in


def run(
    case: xr.Dataset,
    *,
    steps: int | None = None,
    duration: Seconds | None = None,
    dt: Seconds | None = None,
    history: int | None = None,
    rates: bool = False,
    scheme: str | None = None,
    edition: str | None = None,
    conserve: bool | None = None,
    parameters: Mapping[str, float | xr.DataArray] | None = None,
    precision: str | None = None,
    updraft: str | tuple[float, Seconds] | None = None,
    hold_theta: bool | None = None,
    time: Time | None = None,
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
        The length of the run: in steps, or in seconds or as a timedelta. The default is the case's attribute
        `duration`, or one step.
    dt
        The time step, in seconds or as a timedelta. The default is the case's attribute `delt`.
    history
        Keep the state at every so many steps, in `NAME_history` on `time`; 0 keeps none. By default only a run of a
        single column has a history, of up to 500 times. An ensemble has none.
    rates
        Give the mean rate of every process, the sedimentation fluxes and the latent heating. WRF's air is then lifted
        by its own W, unless `updraft` is given.
    scheme, edition, conserve
        "wsm5" or "wsm6"; WSM5's "wrf4" or "wrf3.0"; and whether sedimentation conserves water. The defaults are the
        case's. A sounding conserves, and so does WRF's air unless it has all the model's levels.
    parameters
        The scheme's numbers by WRF's names, such as ``{"xncr": 1e8}``, on top of the case's. A DataArray gives a value
        for each column on the case's own dimensions, and an ensemble along any others.
    precision
        "f32" or "f64". The default is that of an earlier run, "f64" for a sounding, and otherwise "f32".
    updraft
        ``(w, seconds)`` for w·sin(πt/seconds) at all heights, "file" for WRF's W, or "none". The default is the case's
        `w`, if it has one.
    hold_theta
        Keep θ, and the vapour of the lowest level, as they are.
    time
        Only this time: an index, "last", a datetime, or a stamp such as "2005-08-28_15:00:00".
    column, window, at
        Only the column ``(i, j)``, the columns ``((i0, i1), (j0, j1))`` with both ends included, or the column nearest
        to ``(latitude, longitude)`` at each time. Indices count from 0.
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
    for name, count, least in ("steps", steps, 0), ("history", history, 0), ("threads", threads, 1):
        if count is not None and not least <= count < 2**32:
            raise ValueError(f"{name} = {count} is not between {least} and {2**32 - 1}")
    if sum(choice is not None for choice in (column, window, at)) > 1:
        raise ValueError("give only one of column, window and at")
    shared, varied = _ensemble.split(parameters or {})
    conserve, hold_theta = (None if flag is None else bool(flag) for flag in (conserve, hold_theta))
    choices = {
        "dt": in_seconds("dt", dt),
        "scheme": scheme,
        "edition": edition,
        "conserve": conserve,
        "parameters": shared,
    }

    case = _ensemble.attach(with_levels(case), shared, varied)
    notes: list[Note] = []
    if time is not None:
        case, notes = _selection.select_time(case, choices, time)
    if column is not None:
        window = (column[0], column[0]), (column[1], column[1])
    if window is not None:
        case = _selection.select_window(case, Description.of(case, choices).open(), window)
    if at is not None:
        case = _selection.select_place(case, Description.of(case, choices).open(), at)

    request = _job.NO_REQUEST | {
        "choices": choices,
        "steps": steps,
        "duration": in_seconds("duration", duration),
        "history": history,
        "rates": bool(rates),
        "updraft": _updraft(updraft),
        "hold_theta": hold_theta,
        "precision": None if precision is None else str(precision),
    }
    hardware = {"backend": backend, "simd": simd, "threads": threads, "device": device}
    return _job.execute(case, request, hardware, notes=notes, progress=progress)


def _updraft(updraft: Any) -> str | None:
    """As the command's flag spells it."""
    if updraft is None or isinstance(updraft, str):
        return updraft
    try:
        peak, span = updraft
        return f"{number_in('updraft', peak, 'm s-1')},{in_seconds('updraft', span)}"
    except (TypeError, ValueError):
        raise ValueError(f"updraft is {updraft!r}, not 'file', 'none' or (w, seconds)") from None
