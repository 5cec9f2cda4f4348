"""Applies the driver to variables with any dimensions: at once, or chunk by chunk if they are lazy.

A variable's *core* is its time and its level dimension, either of which may be None. Along each of its other
dimensions, the *loop* dimensions, there are more columns. The driver sees those as rows and as the columns of a row.
"""

import math
import os
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._errors import BadValueError, Note, warn
from ._header import dimension
from ._interrupts import interruptible

Core = tuple[Hashable | None, Hashable | None]
# Arrays on (time, row, level, column) by their names, and the notes on the values.
Made = tuple[dict[str, NDArray[Any]], list[Note]]
# From the arrays, the lengths of the loop dimensions that make up the rows and a row, and the number of threads.
Work = Callable[[dict[str, NDArray[Any]], tuple[Sequence[int], Sequence[int]], int], Made]

# Rows narrower than this would leave the processor's vectors partly empty, so they are joined.
_NARROW = 64
# A lazy ensemble's chunk takes as many members as give it about this many columns.
_TASK_COLUMNS = 128


class Output(NamedTuple):
    name: str
    core: Core
    dtype: DTypeLike
    attrs: dict[str, str]


def core_of(variable: xr.Variable) -> Core:
    return dimension(variable.dims, "forcing_time"), dimension(variable.dims, "k")


def level_of(volume: xr.Variable) -> Hashable:
    if (level := core_of(volume)[1]) is None:
        raise ValueError(f"none of the dimensions {volume.dims} is known as the vertical; rename that one to k")
    return level


def columns_of(variables: Sequence[xr.Variable]) -> dict[Hashable, int]:
    """The loop dimensions, with their lengths."""
    kinds = {variable.dims: variable for variable in variables}.values()
    return {dim: n for variable in kinds for dim, n in variable.sizes.items() if dim not in core_of(variable)}


def is_lazy(variables: Sequence[xr.Variable]) -> bool:
    return any(not isinstance(v.data, np.ndarray) and v.chunks is not None for v in variables)


def apply(
    work: Work,
    inputs: Mapping[str, xr.Variable],
    outputs: Sequence[Output],
    *,
    labels: Mapping[Hashable, NDArray[Any]],
    members: int,
    core_sizes: Mapping[Hashable, int],
    order: Sequence[Hashable],
    threads: int | None,
) -> tuple[dict[str, xr.Variable], list[Note]]:
    """The outputs, with their dimensions in this `order`, and the notes on the values if those have been read.

    `labels` has the loop dimensions, with what an error calls each place. The first `members` are an ensemble's.
    """
    loop, cores = list(labels), {name: core_of(variable) for name, variable in inputs.items()}
    arrays = [_aligned(variable, loop, cores[name]) for name, variable in inputs.items()]
    places = np.ix_(*labels.values())

    lazy = is_lazy(list(inputs.values()))
    threads = (1 if lazy else len(os.sched_getaffinity(0))) if threads is None else threads
    kernel = _Kernel(work, loop, cores, {output.name: output.core for output in outputs}, threads)
    notes: list[Note] = []
    if lazy:
        made = _apply_lazily(kernel, arrays, places, members, outputs, core_sizes)
    else:
        made, notes = kernel.compute(*arrays, *places)

    variables = {}
    for output, data in zip(outputs, made, strict=True):
        dims = [*loop, *_named(output.core)]
        ordered = [dim for dim in order if dim in dims]
        variables[output.name] = xr.Variable(ordered, data.transpose([dims.index(d) for d in ordered]), output.attrs)
    return variables, notes


def _named(core: Core) -> list[Hashable]:
    return [dim for dim in core if dim is not None]


def _aligned(variable: xr.Variable, loop: list[Hashable], core: Core) -> Any:
    """Its data on the `loop` dimensions and then its core, with the length 1 along those that it lacks."""
    data = variable.data
    if hasattr(data, "magnitude"):
        raise TypeError("the variables must be plain arrays with a units attribute; call .pint.dequantify() first")
    dims = [*loop, *_named(core)]
    data = data.transpose([variable.dims.index(dim) for dim in dims if dim in variable.dims])
    return data if data.ndim == len(dims) else data[tuple(slice(None) if d in variable.dims else None for d in dims)]


def _apply_lazily(
    kernel: "_Kernel",
    arrays: list[Any],
    places: Sequence[NDArray[Any]],
    members: int,
    outputs: Sequence[Output],
    core_sizes: Mapping[Hashable, int],
) -> list[Any]:
    import dask.array as da

    loop = len(kernel.loop)
    arrays = [da.asarray(array).rechunk(dict.fromkeys(range(loop, array.ndim), -1)) for array in arrays]
    columns = max(1, math.prod(arrays[0].chunksize[members:loop]))
    # The labels are inputs too, so their chunks cut the ensemble.
    sizes = [max(1, _TASK_COLUMNS // columns) if n == members - 1 else 1 for n in range(members)]
    places = [da.from_array(place, (*sizes, *[-1] * (loop - members))) for place in places]

    names = {dim: f"out{n}" for n, dim in enumerate(core_sizes)}
    taken = [[f"in{n}_{axis}" for axis in range(loop, array.ndim)] for n, array in enumerate(arrays)]
    taken += [[]] * len(places)
    given = [[names[dim] for dim in _named(output.core)] for output in outputs]
    signature = "->".join(",".join(f"({','.join(core)})" for core in side) for side in (taken, given))
    made = da.apply_gufunc(
        interruptible(kernel),
        signature,
        *arrays,
        *places,
        output_dtypes=[output.dtype for output in outputs],
        output_sizes={names[dim]: size for dim, size in core_sizes.items()},
        allow_rechunk=True,
    )
    return list(made)


@dataclass(frozen=True)
class _Kernel:
    """The work on one block. It takes the inputs, and then the labels of each loop dimension."""

    work: Work
    loop: list[Hashable]
    inputs: dict[str, Core]
    outputs: dict[str, Core]
    threads: int
    warned: set[str] = field(default_factory=set)

    def __call__(self, *arrays: NDArray[Any]) -> tuple[NDArray[Any], ...]:
        """For a lazy chunk. Its result has its attributes already, so a warning is the only way left for a note."""
        made, notes = self.compute(*arrays)
        for _, text in notes:
            # Each chunk would give the same note with figures of its own.
            if (kind := re.sub(r"[\d.e-]+", "", text)) not in self.warned:
                self.warned.add(kind)
                warn(text)
        return tuple(made)

    def compute(self, *arrays: NDArray[Any]) -> tuple[list[NDArray[Any]], list[Note]]:
        labels = [label.ravel() for label in arrays[len(self.inputs) :]]
        shape = tuple(map(len, labels))
        split = _start_of_a_row(shape, np.asarray(arrays[0]).strides)
        inputs = {
            name: _with_core(array, core) for (name, core), array in zip(self.inputs.items(), arrays, strict=False)
        }
        try:
            made, notes = self.work(inputs, (shape[:split], shape[split:]), self.threads)
        except _core.Fault as fault:
            message, (row, level, column) = fault.args
            index = np.unravel_index(row * math.prod(shape[split:]) + column, shape)
            place = [f"{dim}={label[n]}" for dim, label, n in zip(self.loop, labels, index, strict=True)]
            raise BadValueError(message.replace("{place}", ", ".join([*place, f"k={level}"]))) from None
        return [_unfolded(made[name], shape, split, core) for name, core in self.outputs.items()], notes


def _start_of_a_row(shape: tuple[int, ...], strides: tuple[int, ...]) -> int:
    """The first of the loop dimensions that make up a row: those that lie within a level in a volume's `strides`."""
    split = len(shape)
    while split > 0 and (0 < abs(strides[split - 1]) < abs(strides[-1]) or shape[split - 1] == 1):
        split -= 1
    return split if math.prod(shape[split:]) >= _NARROW else 0


def _with_core(array: NDArray[Any], core: Core) -> NDArray[Any]:
    """As floats, with an axis for each of the two core dimensions."""
    array = np.asarray(array)
    if array.dtype not in (np.float32, np.float64) or not array.flags.aligned:
        array = array.astype(np.float64)
    return array[(..., *(None if dim is None else slice(None) for dim in core))]


def _unfolded(array: NDArray[Any], shape: tuple[int, ...], split: int, core: Core) -> NDArray[Any]:
    """An array on (time, row, level, column), on the loop dimensions and then its core."""
    times, _, levels, _ = array.shape
    array = np.moveaxis(array.reshape(times, *shape[:split], levels, *shape[split:]), (0, split + 1), (-2, -1))
    return array[(..., *(0 if dim is None else slice(None) for dim in core))]
