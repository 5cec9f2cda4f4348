"""Gives a dataset to the driver, and makes a dataset of what comes back."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from . import _blocks, _coordinates, _core, _ensemble
from ._coordinates import described
from ._errors import Note, announce
from ._header import dimension
from ._input import Description

NO_CHOICES: dict[str, Any] = {"dt": None, "scheme": None, "edition": None, "conserve": None, "parameters": {}}
NO_REQUEST: dict[str, Any] = dict.fromkeys(["steps", "duration", "history", "updraft", "hold_theta", "precision"])
NO_REQUEST |= {"rates": False, "converts_only": False}
USUAL_HARDWARE: dict[str, Any] = {"backend": "auto", "simd": None, "threads": None, "device": 0}


def execute(
    dataset: xr.Dataset,
    request: dict[str, Any],
    hardware: dict[str, Any] = USUAL_HARDWARE,
    *,
    notes: Sequence[Note] = (),
    progress: bool = False,
) -> xr.Dataset:
    """The result of a request on all the columns of a dataset, after earlier `notes` on it."""
    description = Description.of(dataset, request["choices"])
    source = description.open()
    if request["converts_only"] and not source.is_wrf:
        raise ValueError("the dataset is already a case; pass it to run")
    job = _core.Job(source, request)
    texts = announce(dict.fromkeys([*notes, *job.notes]))

    inputs = {name: dataset.variables[name] for name in job.inputs}
    air = [inputs[name] for name in source.air]
    level = _blocks.level_of(air[0])
    columns = _blocks.columns_of([variable for name, variable in inputs.items() if name not in job.by_column])
    members = {dim: n for dim, n in _blocks.columns_of(list(inputs.values())).items() if dim not in columns}
    # WRF's own dimensions become those of a case.
    axes = {axis: dim for axis in "ji" if (dim := dimension(tuple(columns), axis))} if source.is_wrf else {}
    sizes = members | {dim: n for dim, n in columns.items() if dim not in axes.values()}
    sizes |= {dim: columns[dim] for dim in axes.values()}
    fullest = max(air, key=lambda variable: variable.ndim)
    last = [axes.get("j"), level, axes.get("i")] if source.is_wrf else list(fullest.dims)

    is_shown = progress and not _blocks.is_lazy(list(inputs.values()))
    with _progress(math.prod(sizes.values()) * job.steps, is_shown) as advance:
        variables, found = _blocks.apply(
            partial(_run_block, description, request, hardware, advance),
            inputs,
            _outputs(job, level),
            labels=_coordinates.labels(dataset, sizes),
            members=len(members),
            core_sizes={"time": len(job.time_bounds), level: job.levels},
            order=[dim for dim in dict.fromkeys([*sizes, "time", level]) if dim not in last] + last,
            threads=hardware["threads"],
        )

    variables |= _updraft(job, dataset, level) | _times(job)
    shared = [(name, xr.Variable((), value, dict(attrs))) for name, value, attrs in job.shared_parameters]
    variables |= {name: variable for name, variable in shared if name not in sizes}
    coords = {name: variables.pop(name) for name in list(variables) if name in ("height", "time", "forcing_time")}
    coords |= {name: inputs[name].copy() for name in job.by_column}
    variables |= _ensemble.flags(job.by_column)
    # The scalar parameters of the input are in `shared`, unless they are the defaults or do not apply.
    stale = [name for name in description.small if name not in coords and _core.direction(name) is None]
    origin = dataset.drop_vars([*stale, *["time"] * source.has_history])
    result = _coordinates.assemble(variables, coords, origin, source.position)
    if source.is_wrf:
        result = result.swap_dims({dim: axis for axis, dim in {**axes, "k": level}.items() if dim != axis})
        result = result.assign_coords(_coordinates.indices(result.sizes, result.variables))
    result.attrs = job.attributes(texts + announce(found))
    return result


def _outputs(job: _core.Job, level: Hashable) -> list[_blocks.Output]:
    outputs = []
    for name, in_time, is_volume, is_double, attrs in job.variables:
        core = "time" if in_time else None, level if is_volume else None
        outputs.append(_blocks.Output(name, core, np.float64 if is_double else np.float32, dict(attrs)))
    return outputs


def _run_block(
    description: Description,
    request: dict[str, Any],
    hardware: dict[str, Any],
    advance: Callable[[int], object] | None,
    arrays: dict[str, NDArray[Any]],
    axes: tuple[Sequence[int], Sequence[int]],
    threads: int,
) -> _blocks.Made:
    return _core.Job(description.open(), request).run(arrays, axes, hardware | {"threads": threads}, advance)


@contextmanager
def _progress(total: int, is_shown: bool) -> Iterator[Callable[[int], object] | None]:
    if not is_shown:
        yield None
        return
    from tqdm.auto import tqdm

    with tqdm(total=total, unit=" column steps", unit_scale=True) as bar:
        yield bar.update


def _updraft(job: _core.Job, dataset: xr.Dataset, level: Hashable) -> dict[str, xr.Variable]:
    """A pulse or the case's own updraft, with its times counted from the end, so that another run carries on."""
    if job.own_updraft:
        w = dataset.variables[job.own_updraft].copy()
    elif (pulse := job.pulse) is not None:
        w = described("w", ("forcing_time", level), pulse)
    else:
        return {}
    dim, _ = _blocks.core_of(w)
    return {"w": w} | ({"forcing_time": described("forcing_time", dim, job.forcing_times)} if dim else {})


def _times(job: _core.Job) -> dict[str, xr.Variable]:
    """The axis of a history."""
    if not job.time_bounds:
        return {}
    bounds, complete = np.array(job.time_bounds), {"_FillValue": None}
    return {
        "time": xr.Variable("time", bounds[:, 1], dict(job.time_attributes), complete),
        "time_bounds": xr.Variable(("time", "bounds"), bounds, encoding=complete),
    }
