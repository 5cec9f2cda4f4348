"""Applies the library to variables with any dimensions: at once, or chunk by chunk if they are lazy.

The library takes arrays on (member, time, row, level, column). Here a variable's *core* is its time and its level
dimension, either of which may be None. All its other dimensions are folded into members, rows and columns.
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
from ._errors import BadValueError, warn
from ._header import dimension
from ._interrupts import interruptible

Core = tuple[Hashable | None, Hashable | None]
Made = tuple[list[NDArray[Any]], list[tuple[bool, str]]]
# From the arrays, each member's parameters, and the number of threads.
Work = Callable[[list[NDArray[Any]], list[dict[str, float]], int], Made]

# Rows narrower than this would leave the processor's vectors partly empty, so they are joined.
_NARROW = 64
# A lazy ensemble's chunk takes as many members as give it about this many columns.
_TASK_COLUMNS = 16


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
    """The dimensions along which there are more columns, with their lengths."""
    kinds = {variable.dims: variable for variable in variables}.values()
    return {dim: n for variable in kinds for dim, n in variable.sizes.items() if dim not in core_of(variable)}


def is_lazy(variables: Sequence[xr.Variable]) -> bool:
    return any(not isinstance(v.data, np.ndarray) and v.chunks is not None for v in variables)


def apply(
    work: Work,
    inputs: Sequence[xr.Variable],
    outputs: Sequence[Output],
    *,
    labels: Mapping[Hashable, NDArray[Any]],
    core_sizes: Mapping[Hashable, int],
    order: Sequence[Hashable],
    parameters: Mapping[str, xr.Variable] | None = None,
    threads: int | None = None,
) -> dict[str, xr.Variable]:
    """The outputs, with their dimensions in this `order`.

    `labels` has the dimensions of the members and then those of the columns, with what an error calls each place.
    """
    parameters = parameters or {}
    loop = list(labels)
    members = len(columns_of(list(parameters.values())))
    cores = [core_of(variable) for variable in inputs]
    arrays = [_aligned(variable, loop, core) for variable, core in zip(inputs, cores, strict=True)]
    values = [_aligned(variable, loop, (None, None)) for variable in parameters.values()]
    places = np.ix_(*labels.values())

    lazy = is_lazy(inputs)
    threads = (1 if lazy else len(os.sched_getaffinity(0))) if threads is None else threads
    kernel = _Kernel(work, loop, members, list(parameters), cores, [output.core for output in outputs], threads)
    if lazy:
        made = _apply_lazily(kernel, arrays, values, places, outputs, core_sizes)
    else:
        made = kernel.compute(*arrays, *values, *places)

    variables = {}
    for output, data in zip(outputs, made, strict=True):
        dims = [*loop, *_named(output.core)]
        ordered = [dim for dim in order if dim in dims]
        variables[output.name] = xr.Variable(ordered, data.transpose([dims.index(d) for d in ordered]), output.attrs)
    return variables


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
    values: list[Any],
    places: Sequence[NDArray[Any]],
    outputs: Sequence[Output],
    core_sizes: Mapping[Hashable, int],
) -> Sequence[Any]:
    import dask.array as da

    loop = len(kernel.loop)
    arrays = [da.asarray(array).rechunk(dict.fromkeys(range(loop, array.ndim), -1)) for array in arrays]
    columns = max(1, math.prod(arrays[0].chunksize[kernel.members : loop]))
    # The labels are inputs too, so their chunks cut the ensemble.
    sizes = [max(1, _TASK_COLUMNS // columns) if n == kernel.members - 1 else 1 for n in range(kernel.members)]
    places = [da.from_array(place, (*sizes, *[-1] * (loop - kernel.members))) for place in places]

    names = {dim: f"out{n}" for n, dim in enumerate(core_sizes)}
    taken = [[f"in{n}_{axis}" for axis in range(loop, array.ndim)] for n, array in enumerate(arrays)]
    taken += [[]] * (len(values) + len(places))
    given = [[names[dim] for dim in _named(output.core)] for output in outputs]
    signature = "->".join(",".join(f"({','.join(core)})" for core in side) for side in (taken, given))
    dtypes = [output.dtype for output in outputs]
    made = da.apply_gufunc(
        interruptible(kernel),
        signature,
        *arrays,
        *values,
        *places,
        output_dtypes=dtypes if len(dtypes) > 1 else dtypes[0],
        output_sizes={names[dim]: size for dim, size in core_sizes.items()},
        allow_rechunk=True,
    )
    return made if len(outputs) > 1 else [made]


@dataclass(frozen=True)
class _Kernel:
    """The work on one block. It takes the inputs, the parameters' values and the labels of each loop dimension."""

    work: Work
    loop: list[Hashable]
    # How many of the loop dimensions are the ensemble's.
    members: int
    parameters: list[str]
    inputs: list[Core]
    outputs: list[Core]
    threads: int
    warned: set[str] = field(default_factory=set)

    def __call__(self, *arrays: NDArray[Any]) -> Any:
        made = self.compute(*arrays)
        return tuple(made) if len(made) > 1 else made[0]

    def compute(self, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
        first_label = len(self.inputs) + len(self.parameters)
        labels = [label.ravel() for label in arrays[first_label:]]
        folding = _Folding(tuple(map(len, labels)), self.members, np.asarray(arrays[0]).strides)
        inputs = [folding.fold(array, core) for array, core in zip(arrays, self.inputs, strict=False)]
        values = [folding.of_members(array) for array in arrays[len(self.inputs) : first_label]]
        members = [{n: v[m] for n, v in zip(self.parameters, values, strict=True)} for m in range(folding.sizes[0])]
        try:
            made, notes = self.work(inputs, members, self.threads)
        except _core.Fault as fault:
            message, (member, row, level, column) = fault.args
            index = folding.unfold_index(member, row, column)
            place = [f"{dim}={label[n]}" for dim, label, n in zip(self.loop, labels, index, strict=True)]
            raise BadValueError(message.replace("{place}", ", ".join([*place, f"k={level}"]))) from None
        for _, text in notes:
            # Each chunk would give the same note with figures of its own.
            if (kind := re.sub(r"[\d.e-]+", "", text)) not in self.warned:
                self.warned.add(kind)
                warn(text)
        return [folding.unfold(array, core) for array, core in zip(made, self.outputs, strict=True)]


class _Folding:
    """Between arrays on the loop dimensions and a core, and the library's. It copies only where it must."""

    def __init__(self, shape: tuple[int, ...], members: int, strides: tuple[int, ...]) -> None:
        self.shape, self.members = shape, members
        # The loop dimensions from this one on make up a row: those that lie within a level in a volume's `strides`.
        split = len(shape)
        while split > members and (abs(strides[split - 1]) < abs(strides[-1]) or shape[split - 1] == 1):
            split -= 1
        split = split if math.prod(shape[split:]) >= _NARROW else members
        self.parts = shape[:members], shape[members:split], shape[split:]
        self.sizes = [math.prod(part) for part in self.parts]
        # The order that puts the time after the members and the level before a row, and the way back.
        loop = len(shape)
        self.there = [*range(members), loop, *range(members, split), loop + 1, *range(split, loop)]
        self.back = np.argsort(self.there).tolist()

    def of_members(self, array: NDArray[Any]) -> list[float]:
        return [float(value) for value in np.broadcast_to(array, self.parts[0] + array.shape[self.members :]).flat]

    def fold(self, array: NDArray[Any], core: Core) -> NDArray[Any]:
        loop, (members, rows, width) = len(self.shape), self.sizes
        array = np.asarray(array)
        if array.dtype not in (np.float32, np.float64) or not array.flags.aligned:
            array = array.astype(np.float64)
        array = array[(..., *(None if dim is None else slice(None) for dim in core))]
        times, levels = array.shape[loop:]
        shape = self.shape
        # An updraft that all columns share stays one.
        if core[0] is not None and set(array.shape[self.members : loop]) <= {1}:
            shape, rows, width = self.parts[0] + array.shape[self.members : loop], 1, 1
        if array.shape[:loop] != shape:
            array = np.broadcast_to(array, (*shape, times, levels))
        return array.transpose(self.there).reshape(members, times, rows, levels, width)

    def unfold(self, array: NDArray[Any], core: Core) -> NDArray[Any]:
        _, times, _, levels, _ = array.shape
        members, rows, width = self.parts
        array = array.reshape(*members, times, *rows, levels, *width).transpose(self.back)
        return array[(..., *(0 if dim is None else slice(None) for dim in core))]

    def unfold_index(self, member: int, row: int, column: int) -> tuple[Any, ...]:
        return np.unravel_index(np.ravel_multi_index((member, row, column), self.sizes), self.shape)
