"""A run with default settings gives the right answer, from the command and from Python."""

import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import xarray as xr
from conftest import COMMAND, ROOT, assert_same_bits, data, wrf_like

import wsm5

Run = Callable[..., xr.Dataset]
SOUNDING = "1000 299 14\n800 299 13.5\n3000 309 6\n6000 318 1.5\n9000 328 0.1\n11000 340 0\n12000 355 0\n"


@pytest.fixture(params=["command", "python"])
def run(request: pytest.FixtureRequest, tmp_path: Path) -> Run:
    """Runs a dataset or a sounding's text with Python's keywords. A refusal is a ValueError."""
    sounding = tmp_path / "input_sounding"

    def in_python(case: xr.Dataset | str, **keywords: Any) -> xr.Dataset:
        if isinstance(case, str):
            sounding.write_text(case)
        return wsm5.run(wsm5.from_sounding(sounding) if isinstance(case, str) else case, **keywords)

    def by_command(case: xr.Dataset | str, **keywords: Any) -> xr.Dataset:
        path = sounding if isinstance(case, str) else tmp_path / "in.nc"
        path.write_text(case) if isinstance(case, str) else case.to_netcdf(path)
        flags = [flag(name, value) for name, value in keywords.items()]
        done = subprocess.run([COMMAND, "run", path, "-o", tmp_path / "out.nc", *flags], capture_output=True, text=True)
        if done.returncode == 2:
            raise ValueError(done.stderr)
        assert done.returncode == 0, done.stderr
        return xr.load_dataset(tmp_path / "out.nc", decode_times=False)

    return by_command if request.param == "command" else in_python


def flag(name: str, value: Any) -> str:
    if name == "parameters":
        return "--set=" + ",".join(f"{parameter}={number}" for parameter, number in value.items())
    return "--rates" if name == "rates" else f"--{name}={','.join(map(str, np.ravel(value)))}"


def heating(out: xr.Dataset) -> float:
    """The mean of the columns, W m-2."""
    return float((1004.5 * out.heating * out.den * out.delz).sum("k").mean())


def assert_same_state(one: xr.Dataset, other: xr.Dataset) -> None:
    for name in "th", "q", "qc", "qi", "qr", "qs", "rain":
        np.testing.assert_array_equal(one[name].squeeze(), other[name].squeeze().transpose(*one[name].squeeze().dims))


@pytest.fixture
def wrf(wrfout: xr.Dataset) -> xr.Dataset:
    return wrfout.isel(Time=[0])


@pytest.mark.parametrize("dt", [1, 3, 12, 24])
def test_rates_from_a_wrf_file_have_the_models_heating_at_any_step(dt: float, run: Run) -> None:
    model = heating(wsm5.run(data("storm"), rates=True))
    out = run(xr.load_dataset(ROOT / "data/tutorial/wrfout.nc", decode_times=False), rates=True, dt=dt)
    assert heating(out) == pytest.approx(model, rel=0.15)
    assert "used its updraft W" in out.comment


def test_rates_need_w_or_a_named_updraft(wrf: xr.Dataset, run: Run) -> None:
    windless = wrf.drop_vars("W")
    for case in windless, wsm5.from_wrf(windless), run(windless, steps=0):
        with pytest.raises(ValueError, match=r"has no W.*(--updraft none|updraft=\"none\")"):
            run(case, rates=True)
    assert_same_state(run(windless, rates=True, updraft="none"), run(wrf))


def test_a_converted_wrf_file_runs_as_the_file_does(wrf: xr.Dataset, run: Run) -> None:
    for keywords in {}, {"rates": True}, {"updraft": "file"}, {"updraft": (2, 60)}:
        wanted = run(wrf, steps=2, **keywords)
        assert ("w" in wanted) == bool(keywords)
        for case in wsm5.from_wrf(wrf), run(wrf, steps=0), run(wrf, steps=0, **keywords):
            assert_same_state(run(case, steps=2, **keywords), wanted)


def test_the_adjustment_is_made_once_and_is_in_the_budget(wrf: xr.Dataset, run: Run) -> None:
    first = run(wrf, steps=1, rates=True, precision="f64")
    whole = run(wrf, steps=3, rates=True, precision="f64")
    assert_same_state(run(first, steps=2), whole)
    assert abs(whole.water_residual).max() < 1e-11
    adjusted = run(wrf, dt=1e-3, precision="f64")
    after = run(adjusted.assign(w=first.w), dt=12, rates=True)
    np.testing.assert_array_equal(after.heating.squeeze(), first.heating.squeeze())


@pytest.mark.parametrize(("interfaces", "levels", "conserves"), [(41, 40, 0), (None, 40, 1), (41, 14, 1)])
def test_only_a_file_with_all_the_models_levels_loses_its_top(
    interfaces: int | None, levels: int, conserves: int, wrf: xr.Dataset, run: Run
) -> None:
    wrf = wrf.assign_attrs({"BOTTOM-TOP_GRID_DIMENSION": interfaces} if interfaces else {})
    cut = wrf.isel(bottom_top=slice(levels), bottom_top_stag=slice(levels + 1))
    for case in cut, wsm5.from_wrf(cut), wsm5.from_wrf(wrf).isel(k=slice(levels)), run(cut, steps=0):
        out = run(case, precision="f64")
        assert out.conserve == conserves
        assert not conserves or abs(out.water_residual).max() < 1e-11
    assert run(cut, conserve=False).conserve == 0
    assert run(data("thin3")).conserve == 0


def test_a_wrf_file_runs_with_the_models_parameters(run: Run) -> None:
    wrf = wrf_like(data("storm6").isel(j=slice(18, 20)), 1)
    plain, tuned = run(wrf), run(wrf, parameters={"xncr": 1e8, "hail_opt": 1})
    assert (plain.qg != tuned.qg).any()
    marked = wrf.assign_attrs(WSM_PARAMETERS="hail_opt=1,xncr=1e8  ")
    assert_same_state(run(marked), tuned)
    assert_same_state(run(wsm5.from_wrf(marked)), tuned)
    assert_same_state(run(marked, parameters={"xncr": 3e8, "hail_opt": 0}), plain)
    for blank in "", "   ":
        assert_same_state(run(wrf.assign_attrs(WSM_PARAMETERS=blank)), plain)
    with pytest.raises(ValueError, match=r"WSM_PARAMETERS.*unknown parameter"):
        run(wrf.assign_attrs(WSM_PARAMETERS="ncr=1"))


def test_a_long_step_is_lifted_as_far_as_short_ones(run: Run) -> None:
    for dt in 10, 900, 1800:
        assert 9.1 < run(SOUNDING, updraft=(3, 900), dt=dt).precipitation.item() < 9.6


def test_a_sounding_conserves_and_is_run_in_double_precision(run: Run) -> None:
    for case in SOUNDING, run(SOUNDING, steps=0):
        out = run(case, updraft=(30, 900), steps=90, dt=10)
        assert out.th.dtype == np.float64
        assert abs(out.water_residual.item()) < 1e-10
    assert run(SOUNDING, updraft=(30, 900), steps=90, dt=10, conserve=False).water_residual.item() < -0.01


def test_a_continued_run_keeps_its_place_and_its_date(wrfout: xr.Dataset, run: Run) -> None:
    out = run(run(wrfout, time=1, column=(7, 2), dt=30.25, steps=4), steps=4)
    out = run(out, steps=1)
    assert (out.i.item(), out.j.item(), out.elapsed) == (7, 2, 9 * 30.25)
    assert out.time.units == "seconds since 2005-08-28 01:04:02"


def test_an_earlier_time_of_a_history_is_not_taken_for_the_end(run: Run) -> None:
    out = run(wsm5.case("warm1"), steps=20, history=10)
    dated = xr.decode_cf(out)
    cut = [out.sel(time=10), dated.isel(time=[1]), out.isel(time=slice(2))]
    for case, keywords in (out, {"time": 0}), *((each, {}) for each in cut):
        with pytest.raises(ValueError, match="continued only from its end"):
            run(case, **keywords)
    wanted = run(out)
    for case, keywords in (out, {"time": "last"}), (out, {"time": 2}), (dated.isel(time=-1), {}):
        assert_same_state(run(case, **keywords), wanted)


def test_a_converted_case_keeps_its_duration(run: Run) -> None:
    case = wsm5.case("warm1")
    assert run(run(case, steps=0)).elapsed == run(case).elapsed == 3600


def test_concatenated_results_keep_their_own_parameters(storm: xr.Dataset, run: Run) -> None:
    settings = [{"xncr": 5e7}, {}, {"xncr": 1e9, "n0r": 1e6}]
    results = [run(storm, parameters=each) if each else run(storm) for each in settings]
    joined = xr.concat(results, "member", data_vars="all", coords="minimal", compat="override")
    together = wsm5.run(joined)
    for n, parameters in enumerate(settings):
        wanted = wsm5.run(storm, steps=2, parameters=parameters)
        assert_same_state(together.isel(member=n), wanted)
        assert_same_state(run(joined.isel(member=n, drop=True)), wanted)
        assert_same_state(run(xr.Dataset(results[n].data_vars), dt=12), wanted)
        assert_same_state(run(results[n][[*storm.data_vars]]), wanted)


def test_a_member_does_not_hand_its_parameter_to_the_results_that_it_joins(run: Run) -> None:
    case, values = wsm5.case("warm1"), [5e7, 1e9]
    plain = wsm5.run(case, steps=900, history=0)
    for dim in "m", "xncr":
        ensemble = wsm5.run(case, steps=900, parameters={"xncr": xr.DataArray(values, dims=dim)})
        for results in [ensemble.isel({dim: 0}), plain], [plain, ensemble.isel({dim: 0})]:
            joined = xr.concat(results, "n", data_vars="all", coords="minimal", compat="override")
            together = wsm5.run(joined, steps=300)
            for n, result in enumerate(results):
                wanted = wsm5.run(result, steps=300)
                assert_same_state(together.isel(n=n), wanted)
                assert_same_state(run(joined.isel(n=n), steps=300), wanted)
    with pytest.raises(ValueError, match="joins an ensemble over xncr"):
        wsm5.run(xr.concat([ensemble, plain], "n", data_vars="all", coords="minimal", compat="override"))


def test_a_parameter_may_differ_from_column_to_column(storm: xr.Dataset, run: Run) -> None:
    is_sea = (storm.rain.i + storm.rain.j) % 3 == 0
    out = run(run(storm.assign(xncr=xr.where(is_sea, 5e7, 1e9))))
    for xncr, columns in (5e7, is_sea), (1e9, ~is_sea):
        wanted = wsm5.run(storm, steps=2, parameters={"xncr": xncr})
        assert (out.qr == wanted.qr).all("k").where(columns, True).all()
    assert (out.qr != wanted.qr).any()
    for bad in 3.0, np.nan:
        with pytest.raises(ValueError, match=r"xncr = (3|NaN) is outside.* at "):
            run(storm.assign(xncr=xr.where(is_sea, bad, 1e9)))


def test_a_time_is_found_in_an_xtime_of_single_precision(wrfout: xr.Dataset, run: Run) -> None:
    for start, wanted in ("2005-08-27", "2005-08-28_10:20:00"), ("2003-08-27", "2005-08-28_10:20:00"):
        minutes = (np.datetime64("2005-08-28T10:20") - np.datetime64(start)).astype(float) + np.array([-60, 0, 60])
        minutes = np.nextafter(minutes.astype(np.float32), np.float32(0))
        xtime = "Time", minutes, {"units": f"minutes since {start} 00:00:00"}
        dated = xr.decode_cf(wrfout.drop_vars("Times").assign_coords(XTIME=xtime))
        assert_same_state(run(dated, time=wanted), run(wrfout, time=1))


def test_two_dimensions_of_time(wrfout: xr.Dataset, run: Run) -> None:
    doubled = wrfout.drop_vars("Times").rename(Time="XTIME").expand_dims("Time", 1)
    assert_same_state(run(doubled, time=1), run(wrfout, time=1))


def test_a_history_has_the_reflectivity_of_each_time(storm: xr.Dataset, run: Run) -> None:
    out = run(storm, steps=3, history=2)
    for record, steps in enumerate([0, 2, 3]):
        np.testing.assert_array_equal(out.refl_10cm_history.isel(time=record), run(storm, steps=steps).refl_10cm)
    assert out.refl_10cm_history.max() > 40


@pytest.mark.filterwarnings("ignore:input. T and THM")
def test_both_front_ends_give_the_same_notes(wrf: xr.Dataset, run: Run) -> None:
    odd = wrf.assign(THM=wrf["T"] + 2).assign_attrs(USE_THETA_M=0, WSM_PARAMETERS="xncr=1e8")
    out = run(odd, rates=True)
    assert_same_bits(wsm5.run(odd, rates=True), out)
    for phrase in "THM", "from the attribute DT", "WSM_PARAMETERS", "used its updraft":
        assert phrase in out.comment
