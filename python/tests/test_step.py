"""`Scheme.step` on arrays in the host's memory."""

import multiprocessing
import pickle
import re
import subprocess
import sys
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pint
import pytest
import xarray as xr
from conftest import data

import wsm5

Arrays = dict[str, Any]
STATE = ["th", "q", "qc", "qi", "qr", "qs"]


def arrays_of(case: xr.Dataset, order: str = "jki", dtype: str = "f4") -> Arrays:
    """Packed copies, with every output."""
    case = case.transpose(*order, missing_dims="ignore")
    names = [name for name in (*STATE, "qg", "pii", "den", "p", "delz", "rain") if name in case]
    arrays = {name: np.array(case[name], dtype, order="C") for name in names}
    surfaces = {name: np.zeros_like(arrays["rain"]) for name in ("rainncv", "sr")}
    return arrays | surfaces | {name: np.zeros_like(arrays["q"]) for name in ("pcond", "refl_10cm")}


def assert_stepped(arrays: Arrays, case: xr.Dataset, order: str = "jki", **keywords: Any) -> None:
    wanted = wsm5.run(case, rates=True, **keywords).transpose(*order, ..., missing_dims="ignore")
    for name, array in arrays.items():
        np.testing.assert_array_equal(array, wanted[name], err_msg=name)


def in_halo(array: Any) -> Any:
    return np.pad(array, 2, constant_values=np.nan)[(slice(2, -2),) * array.ndim]


LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "packed": lambda array: array,
    "halo": in_halo,
    "fortran": np.asfortranarray,
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "every other": lambda array: array.repeat(2, -1)[..., ::2],
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "only surfaces differ": lambda array: np.asfortranarray(array) if array.ndim == 2 else array,
    "xarray": xr.DataArray,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("order", ["jki", "kji", "ijk"])
def test_every_layout_is_stepped_in_place(order: str, layout: str, storm: xr.Dataset) -> None:
    arrays = {name: LAYOUTS[layout](array) for name, array in arrays_of(storm, order).items()}
    wsm5.Scheme(threads=2).step(storm.delt, level_axis=order.index("k") - 3, **arrays)
    assert_stepped(arrays, storm, order)


@pytest.mark.parametrize("chosen", [{"j": 2}, {"j": 2, "i": 9}, {"i": [9]}])
def test_fewer_columns_and_no_surface_fields(chosen: dict[str, Any], storm: xr.Dataset) -> None:
    case = storm.isel(chosen)
    arrays = arrays_of(case, dtype="f8")
    for some in (
        arrays,
        {name: array for name, array in arrays_of(case, dtype="f8").items() if array.ndim == case.q.ndim},
    ):
        wsm5.Scheme().step(case.delt, level_axis=case.q.dims.index("k"), snow=None, **some)
        assert_stepped(some, case, precision="f64")


def test_a_number_stands_for_a_constant_field(storm: xr.Dataset) -> None:
    wanted, got = arrays_of(storm), arrays_of(storm)
    wsm5.Scheme().step(12, level_axis=1, **wanted | {"delz": np.full_like(wanted["q"], 250)})
    wsm5.Scheme().step(12, level_axis=1, **got | {"delz": 250})
    assert got["rainncv"].any()
    np.testing.assert_equal(got, wanted)


@pytest.mark.parametrize("order", ["jki", "ijk"])
def test_each_column_gets_the_bits_of_a_scheme_with_its_parameters(order: str, storm: xr.Dataset) -> None:
    got, level_axis = arrays_of(storm, order, "f8"), order.index("k")
    xncr = np.random.default_rng(1).choice([5e7, 1e9], got["rain"].shape)
    wsm5.Scheme(parameters={"n0r": 2e7}).step(12, level_axis=level_axis, parameters={"xncr": xncr, "n0s": 4e6}, **got)
    for value, is_same in (5e7, xncr == 5e7), (1e9, xncr == 1e9):
        wanted = arrays_of(storm, order, "f8")
        wsm5.Scheme(parameters={"xncr": value, "n0r": 2e7, "n0s": 4e6}).step(12, level_axis=level_axis, **wanted)
        columns_agree = (got["qr"] == wanted["qr"]).all(level_axis) & (got["qs"] == wanted["qs"]).all(level_axis)
        assert columns_agree[is_same].all()
        assert not columns_agree.all()

    xncr[2, 3] = -1
    with pytest.raises(wsm5.BadValueError, match=r"1 bad column; first: xncr = -1.0 at index \(2, (0, 3|3, 0)\)"):
        wsm5.Scheme().step(12, level_axis=level_axis, parameters={"xncr": xncr}, **got)


def test_the_settings_apply() -> None:
    case = data("storm6").isel(j=slice(20, 22)).assign_attrs(constant_cpd=1010.0)
    arrays, settings = arrays_of(case), {"conserve": True, "parameters": {"hail_opt": 1}}
    wsm5.Scheme("wsm6", constants={"cpd": 1010}, **settings).step(case.delt, level_axis=1, **arrays)
    assert_stepped(arrays, case, **settings)


@pytest.mark.parametrize("order", ["mjki", "mkji", "kmji"])
def test_nothing_is_copied_where_the_layout_allows(order: str, storm: xr.Dataset) -> None:
    case = storm.expand_dims(m=1 if order == "mkji" else 3)
    arrays, scheme = arrays_of(case, order), wsm5.Scheme()
    tracemalloc.start()
    scheme.step(case.delt, level_axis=order.index("k"), **arrays)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < arrays["q"].nbytes / 2
    assert_stepped(arrays, case, order)


def test_axes_that_make_no_rows_and_slices_of_one_array(storm: xr.Dataset) -> None:
    case = storm.expand_dims(m=2)
    arrays = arrays_of(case, "mkji")
    together = np.stack([arrays[name] for name in STATE], axis=2)
    arrays |= {name: together[:, :, n] for n, name in enumerate(STATE)}
    arrays["delz"].flags.writeable = False
    wsm5.Scheme().step(case.delt, level_axis=1, **arrays)
    assert_stepped(arrays, case, "mkji")


@pytest.mark.parametrize(("order", "place"), [("jki", (3, 7, 15)), ("kji", (7, 3, 15)), ("ijk", (15, 3, 7))])
def test_a_bad_column_is_placed_and_the_others_are_stepped(order: str, place: Any, storm: xr.Dataset) -> None:
    arrays = arrays_of(storm, order)
    arrays["qr"][place] = np.nan
    with pytest.raises(wsm5.BadValueError, match=re.escape(f"1 bad column; first: qr = NaN at index {place}")):
        wsm5.Scheme().step(storm.delt, level_axis=order.index("k"), **arrays)
    assert (arrays["rainncv"] != wsm5.run(storm).rainncv.transpose(*order.replace("k", "")).values).sum() <= 1
    assert arrays["rainncv"].any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: {"qs": a["qi"]}, "qi and qs share memory"),
        (lambda a: {"qs": np.flip(a["p"])}, "share memory"),
        (lambda a: {"qc": a["qc"].astype("f8")}, "qc is of float64"),
        (lambda a: {"sr": a["sr"].astype(int)}, "sr is of int64"),
        (lambda a: {"qc": a["qc"][:, 1:]}, "qc has the shape"),
        (lambda a: {"rain": a["rain"].T}, "rain has the shape"),
        (lambda a: {"qc": np.broadcast_to(np.float32(0), a["q"].shape)}, "qc is read-only"),
        (lambda a: {"qc": a["qc"].tolist()}, "qc is a list"),
        (lambda a: {"qc": 0.0}, "qc is a float"),
        (lambda a: {"qc": xr.DataArray(a["qc"]).chunk()}, "needs an array in memory"),
        (lambda a: {"p": xr.DataArray(a["p"] / 100, attrs={"units": "hPa"})}, 'p has the units "hPa".*needs "Pa"'),
        (lambda a: {"qc": xr.DataArray(a["qc"], attrs={"units": "g/kg"})}, "qc has the units"),
        (lambda a: {"th": xr.Variable(list("jki"), a["th"], {"units": "degC"})}, "th has the units"),
        (lambda a: {"rain": xr.DataArray(a["rain"], attrs={"units": "m"})}, "rain has the units"),
        (lambda a: {"rainncv": xr.DataArray(a["rainncv"], attrs={"units": "m"})}, "rainncv has the units"),
        (lambda a: {"delz": xr.DataArray(a["delz"], attrs={"units": "furlong"})}, "delz has the units"),
        (lambda a: {"q": xr.DataArray(a["q"], attrs={"standard_name": "specific_humidity"})}, "specific humidity"),
        (lambda a: {"p": pint.Quantity(a["p"] / 100, "hPa")}, "p is a Quantity"),
        (lambda a: {"p": xr.DataArray(pint.Quantity(a["p"] / 100, "hPa"))}, "p is a Quantity"),
        (lambda a: {"p": a["p"].view(type("Quantity", (np.ndarray,), {"unit": "hPa"}))}, "p is a Quantity"),
        (lambda a: {"parameters": {"n0g": a["rain"] + 4e6}}, "wsm5 has no parameter 'n0g'"),
        (lambda a: {"parameters": {"xncr": a["q"] + 1e8}}, "xncr has the shape"),
        (lambda a: {"parameters": {"xncr": xr.DataArray(a["rain"] + 300, attrs={"units": "cm-3"})}}, "xncr has the"),
        (lambda a: {"qv": a["q"].copy()}, "qv is neither"),
        (lambda a: {"qg": a["q"].copy()}, "qg"),
        (lambda a: {"den": None}, "den"),
        (lambda a: {"p": a["p"][:, ::-1].copy()}, "top down"),
        (lambda a: {"level_axis": 3}, "level_axis is 3"),
        (lambda a: {"qc": SimpleNamespace(__cuda_array_interface__={})}, "qc is on a GPU, but th is not"),
    ],
)
def test_a_refusal_names_the_field_and_changes_nothing(change: Any, message: str, storm: xr.Dataset) -> None:
    arrays = arrays_of(storm)
    with pytest.raises((ValueError, TypeError), match=message):
        wsm5.Scheme().step(storm.delt, **{"level_axis": 1, **arrays, **change(arrays)})
    np.testing.assert_array_equal(arrays["th"], storm.th)


OPENINGS: dict[str, Callable[[Path], xr.Dataset]] = {
    "transposed": lambda path: xr.open_dataset(path).transpose("k", "j", "i"),
    "not cached": lambda path: xr.open_dataset(path, cache=False),
    "a selection": lambda path: xr.open_dataset(path).isel(j=slice(2)),
    "plain": xr.open_dataset,
}


@pytest.mark.parametrize("opening", OPENINGS)
def test_a_dataset_from_a_file_is_stepped_itself_or_refused(opening: str, storm: xr.Dataset, tmp_path: Path) -> None:
    storm[[*STATE, "pii", "den", "p", "delz", "rain"]].to_netcdf(tmp_path / "state.nc")
    with OPENINGS[opening](tmp_path / "state.nc") as state:
        level_axis = state.q.dims.index("k")
        if opening != "plain":
            with pytest.raises(ValueError, match=r"th is not loaded.*\.load\(\)"):
                wsm5.Scheme().step(storm.delt, level_axis=level_axis, **state)
            state.load()
        wsm5.Scheme().step(storm.delt, level_axis=level_axis, **state, pcond=xr.zeros_like(state.q))
    wanted = storm.isel(j=slice(state.sizes["j"]))
    assert_stepped({name: state[name] for name in STATE}, wanted, "".join(map(str, state.q.dims)))


def test_dimensions_in_another_order_are_refused_although_the_shapes_agree(storm: xr.Dataset) -> None:
    state = storm.isel(i=slice(6))[[*STATE, "pii", "den", "p", "delz"]]
    with pytest.raises(ValueError, match="qr has the dimensions"):
        wsm5.Scheme().step(storm.delt, level_axis=1, **state.assign(qr=state.qr.T))


def test_a_level_axis_that_contradicts_the_names_is_refused(storm: xr.Dataset) -> None:
    state = {name: storm[name] for name in arrays_of(storm) if name in storm}
    with pytest.raises(ValueError, match="level_axis is 0, but the vertical is axis 1"):
        wsm5.Scheme().step(storm.delt, level_axis=0, **state)


def test_cupys_new_arrays_are_made_on_the_gpu_of_the_given_ones(
    storm: xr.Dataset, monkeypatch: pytest.MonkeyPatch
) -> None:
    """A mock plays CuPy on two GPUs. Its arrays are in the host's memory, so the step itself is refused."""
    current, made_on = [0], []

    class Device:
        def __enter__(self) -> None:
            current.append(1)

        def __exit__(self, *_: object) -> None:
            current.pop()

    class Array:
        __module__, device = "cupy", Device()

        def __init__(self, array: Any) -> None:
            self.array, self.__cuda_array_interface__ = array, array.__array_interface__
            self.ndim, self.shape = array.ndim, array.shape

        def __getitem__(self, key: Any) -> Any:
            return Array(self.array[key])

        def __setitem__(self, key: Any, other: Any) -> None:
            made_on.append(("copy back", current[-1]))

        def swapaxes(self, *axes: int) -> Any:
            return Array(self.array.swapaxes(*axes))

    def make(kind: str, like: Array) -> Array:
        made_on.append((kind, current[-1]))
        return Array(like.array.copy())

    cupy = SimpleNamespace(__name__="cupy", zeros_like=partial(make, "zeros"), ascontiguousarray=partial(make, "copy"))
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    arrays = {name: Array(array) for name, array in arrays_of(storm, "ijk").items() if name in STATE}
    with pytest.raises(ValueError, match=r"missing|needs the GPU"):
        wsm5.Scheme(backend="cpu", device=1).step(12, level_axis=2, **arrays)
    assert set(made_on) == {("zeros", 1), ("copy", 1), ("copy back", 1)}
    assert current == [0]


def test_arrays_on_a_gpu_are_checked_by_their_addresses(storm: xr.Dataset) -> None:
    arrays, scheme = arrays_of(storm), wsm5.Scheme(backend="cpu")
    claimed = {name: SimpleNamespace(__cuda_array_interface__=a.__array_interface__) for name, a in arrays.items()}
    with pytest.raises(ValueError, match="this needs the GPU"):
        scheme.step(12, level_axis=1, **claimed)
    with pytest.raises(ValueError, match="qi and qs share memory"):
        scheme.step(12, level_axis=1, **claimed | {"qs": claimed["qi"]})


def test_a_handle_survives_pickling_and_a_fork() -> None:
    case = data("storm")
    scheme = pickle.loads(pickle.dumps(wsm5.Scheme(edition="wrf3.0", parameters={"xncr": 1e8}, threads=2)))

    def step() -> None:
        arrays = arrays_of(case)
        scheme.step(case.delt, level_axis=1, **arrays)
        assert_stepped(arrays, case, edition="wrf3.0", parameters={"xncr": 1e8})

    step()
    child = multiprocessing.get_context("fork").Process(target=step, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_model_needs_only_numpy() -> None:
    program = "import sys, wsm5; wsm5.Scheme(); assert not {'xarray', 'dask', 'tqdm'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
