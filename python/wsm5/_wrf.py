"""From WRF's variables to the scheme's."""

from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from . import _blocks, _coordinates, _core
from ._cases import case_attributes
from ._errors import announce, comment
from ._header import Header, dimension

# WRF's updraft is used only on request, which a variable named `w` would not wait for.
_UPDRAFT = "w_wrf"


def from_wrf(dataset: xr.Dataset, *, scheme: str | None = None) -> xr.Dataset:
    """The case in a `wrfout`, `wrfinput` or `wrfrst` dataset, or in what xwrf makes of one.

    Parameters
    ----------
    dataset
        With any number of times, and its dimensions in any order. If it is lazy, so is the result.
    scheme
        The default is "wsm6" for a file with graupel or hail. Under "wsm5" those join the snow. With either, species
        that were cut from the file are taken as zero, and not refused.

    Returns
    -------
    The scheme's inputs in double precision, on the dataset's other dimensions and then `j`, `k` and `i`. `w_wrf` is W
    at the middles of the layers, for ``run(updraft="file")``. The attribute `comment` says what was assumed.
    """
    header = Header.of(dataset, scheme=scheme)
    if not header.source().is_wrf:
        raise ValueError("the dataset is already a case; pass it to run")
    return _convert(dataset, header, with_updraft=True)


def as_case(dataset: xr.Dataset, header: Header, *, with_updraft: bool) -> xr.Dataset:
    """WRF's dataset or a case, as a case that has WRF's updraft as its own if that is wanted."""
    case = _convert(dataset, header, with_updraft=with_updraft) if header.source().is_wrf else dataset
    return case.rename_vars({_UPDRAFT: "w"}) if _UPDRAFT in case and "w" not in case else case


def _convert(dataset: xr.Dataset, header: Header, *, with_updraft: bool) -> xr.Dataset:
    source = header.source()
    notes = source.notes
    attributes: dict[str, Any] = {}
    # Without a usable DT, the case leaves the step to `run`.
    with suppress(ValueError):
        attributes, on_step = source.settings(header.choices)
        notes += on_step

    inputs = [dataset.variables[name] for name in source.needed]
    columns = _blocks.columns_of(inputs)
    level = _blocks.level_of(inputs[0])
    own = {axis: dim for axis in "ji" if (dim := dimension(tuple(columns), axis))}
    others = [dim for dim in columns if dim not in own.values()]
    order: list[Hashable] = [*others, own.get("j"), level, own.get("i")]
    sizes = {dim: columns[dim] for dim in (*others, *own.values())}
    apply = partial(
        _blocks.apply, labels=_coordinates.labels(dataset, sizes), core_sizes={level: source.levels}, order=order
    )

    def output(name: str, is_volume: bool, attrs: list[tuple[str, str]]) -> _blocks.Output:
        return _blocks.Output(name, (None, level if is_volume else None), np.float64, dict(attrs))

    variables = apply(partial(_fields, header.only(source.needed)), inputs, [output(*each) for each in source.fields])
    # A faulty W is no reason to refuse a run that does not use it.
    with suppress(ValueError):
        if with_updraft and (names := source.wind_names()):
            w = dataset.variables[names[0]]
            if set(_blocks.columns_of([w])) <= set(sizes):
                work = partial(_updraft, header.only([*source.needed, *names]))
                variables |= apply(work, [w], [output(_UPDRAFT, True, _core.attributes_of("w"))])

    frame = _coordinates.assemble(variables, {}, dataset, source)
    frame = frame.swap_dims({dim: axis for axis, dim in {**own, "k": level}.items() if dim != axis})
    frame = frame.assign_coords(_coordinates.indices(frame.sizes, frame.variables))
    frame.attrs = case_attributes(attributes) | comment(announce(notes), {})
    return frame


def _fields(header: Header, arrays: list[NDArray[Any]], _: object, threads: int) -> _blocks.Made:
    return header.source().convert(arrays, threads)


def _updraft(header: Header, arrays: list[NDArray[Any]], *_: object) -> _blocks.Made:
    return header.source().convert_wind(arrays[0])
