"""Dimensions, ensembles, errors and manners of `run` and `from_wrf`."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import xarray as xr
from conftest import assert_same_bits, data

import wsm5


def test_the_input_is_left_alone_and_its_order_and_coordinates_are_kept(storm: xr.Dataset) -> None:
    case = storm.transpose("k", "i", "j").assign_coords(i=np.arange(20) * 2.5, name="cell")
    before = case.copy(deep=True)
    out = wsm5.run(case, steps=2)
    xr.testing.assert_identical(case, before)
    assert (out.qr.dims, out.rain.dims) == (("k", "i", "j"), ("i", "j"))
    assert (out.i == case.i).all()
    assert out.name == "cell"
    assert out.th.attrs["standard_name"] == "air_potential_temperature"
    assert not any(np.shares_memory(out[name], case[name]) for name in ("th", "p"))


def test_any_other_dimension_counts_as_columns(storm: xr.Dataset) -> None:
    wanted = wsm5.run(storm)
    assert_same_bits(wsm5.run(storm.stack(site=("j", "i"))).unstack("site"), wanted)
    assert_same_bits(wsm5.run(storm.isel(j=2, i=9), history=0), wanted.isel(j=2, i=9))
    wetter = wsm5.run(storm.assign(q=storm.q * xr.DataArray(np.float32([1.1, 1]), dims="factor")), threads=3)
    assert_same_bits(wetter.isel(factor=1), wanted)
    assert wetter.qc.isel(factor=0).sum() > wanted.qc.sum()
    assert wsm5.run(storm.isel(j=slice(0))).qr.shape == (0, 40, 20)


@pytest.mark.parametrize("lazy", [False, True])
def test_each_member_is_a_single_run(lazy: bool, storm: xr.Dataset) -> None:
    xncr = xr.DataArray([5e7, 3e8, 1e9], coords={"air": ["sea", "land", "city"]})
    n0r = xr.DataArray([1e6, 1e8], dims="n0r")
    case = storm.chunk(j=4) if lazy else storm
    out = wsm5.run(case, steps=2, parameters={"xncr": xncr, "n0r": n0r, "peaut": 0.3}).compute()
    assert out.rain.dims == ("air", "n0r", "j", "i")
    for air in xncr.air.values:
        for intercept in n0r.values:
            single = {"xncr": xncr.sel(air=air).item(), "n0r": intercept, "peaut": 0.3}
            member = out.sel(air=air, n0r=intercept)
            assert_same_bits(member, wsm5.run(storm, steps=2, parameters=single))
    assert len(np.unique(out.qr.sum(["j", "k", "i"]))) == 6
    carried_on = wsm5.run(out).sel(air="city", n0r=1e8)
    assert (carried_on.qr == wsm5.run(storm, steps=3, parameters=single).qr).all()


@pytest.mark.parametrize("chunks", [None, {"j": 2, "i": 7, "k": 9}])
def test_a_bad_value_is_named_and_placed(chunks: dict[str, int] | None, storm: xr.Dataset) -> None:
    case = storm.transpose("i", "k", "j").copy(deep=True)
    for value, message in (np.nan, "den holds a fill value or NaN at"), (-1, "den = -1.0 at"):
        case.den[15, 7, 3] = value
        with pytest.raises(wsm5.BadValueError, match=f"{message} i=15, j=3, k=7"):
            wsm5.run(case.chunk(chunks) if chunks else case).compute()


def test_levels_that_are_top_down_or_unnamed_are_refused(storm: xr.Dataset, wrfout: xr.Dataset) -> None:
    with pytest.raises(ValueError, match="rename that one to k"):
        wsm5.run(storm.rename(k="up"), edition="wrf3.0")
    down = slice(None, None, -1)
    with pytest.raises(ValueError, match="top down"):
        wsm5.run(storm.isel(k=down))
    with pytest.raises(ValueError, match="top down"):
        wsm5.from_wrf(wrfout.isel(bottom_top=down, bottom_top_stag=down))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"parameters": {"ncr": 1}}, 'unknown parameter "ncr"'),
        ({"parameters": {"xncr": xr.DataArray([1e8, 3.0])}}, "xncr = 3 is outside"),
        ({"parameters": {"xncr": xr.DataArray(np.full(40, 1e8), dims="k")}}, "same throughout a column"),
        ({"parameters": {"xncr": [1e8, 2e8]}}, "a DataArray"),
        ({"duration": 100}, "not a whole number of steps"),
        ({"duration": 12, "steps": 1}, "either steps or duration"),
        ({"steps": -1}, "steps = -1"),
        ({"precision": "half"}, "unknown precision"),
        ({"scheme": "wsm7"}, "wsm7"),
        ({"updraft": "file"}, "has no updraft"),
        ({"updraft": 2.0}, "not 'file', 'none' or"),
        ({"column": (20, 0)}, "i = 20 to 20 is out of range"),
        ({"time": "2001-01-01"}, "there is no time"),
    ],
)
def test_bad_keywords_are_refused_before_a_lazy_run(keywords: dict[str, Any], message: str, storm: xr.Dataset) -> None:
    with pytest.raises((ValueError, TypeError), match=message):
        wsm5.run(storm.chunk(), **keywords)


def test_the_librarys_checks_of_a_file_reach_the_user(storm: xr.Dataset, wrfout: xr.Dataset) -> None:
    with pytest.raises(ValueError, match=r"missing variables.*PB, PHB"):
        wsm5.from_wrf(wrfout.drop_vars(["PB", "PHB"]))
    with pytest.raises(ValueError, match="bottom_top_stag"):
        wsm5.from_wrf(wrfout.isel(bottom_top=slice(20)))
    with pytest.raises(ValueError, match='"furlong"'):
        wsm5.run(storm.assign(delz=storm.delz.assign_attrs(units="furlong")))
    with pytest.raises(ValueError, match="an updraft carries θ"):
        wsm5.run(storm.assign(t=storm.th * storm.pii).drop_vars(["th", "pii"]), updraft=(1, 60))
    with pytest.raises(ValueError, match="no time step"):
        wsm5.run(wsm5.from_wrf(wrfout.drop_attrs(deep=False)))
    with pytest.warns(wsm5.InputWarning, match="T and THM disagree") as warned:
        wsm5.from_wrf(wrfout.assign(THM=wrfout["T"] + 2).assign_attrs(USE_THETA_M=0))
    assert warned[0].filename == __file__
    with pytest.warns(wsm5.InputWarning, match="ignored the parameter n0g"):
        wsm5.run(storm, parameters={"n0g": xr.DataArray([1e6, 2e6])})
    assert "WSM3" in wsm5.run(wsm5.from_wrf(wrfout.assign_attrs(MP_PHYSICS=3))).comment


def test_another_thread_can_interrupt_a_long_run() -> None:
    # A shell starts a job in the background with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer runs only if the interpreter has been released.
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        wsm5.run(wsm5.case("warm1"), steps=2_000_000_000, history=0)


def test_progress_is_shown_only_on_request(storm: xr.Dataset, capsys: pytest.CaptureFixture[str]) -> None:
    wsm5.run(storm, steps=3)
    assert capsys.readouterr() == ("", "")
    wsm5.run(storm, steps=3, progress=True)
    assert "100%" in capsys.readouterr().err


def test_a_place_is_followed_in_a_moving_nest(wrfout: xr.Dataset) -> None:
    shift = xr.DataArray([0, 1, 2], dims="Time")
    moving = wrfout.assign_coords(XLAT=wrfout.XLAT + 0.1 * shift, XLONG=wrfout.XLONG + 0.2 * shift)
    for case in moving, wsm5.from_wrf(moving), moving.chunk(Time=1):
        out = wsm5.run(case, at=(30.3, -89.3), rates=True).compute()
        assert (out.i.values.tolist(), out.j.values.tolist()) == ([7, 5, 3], [3, 2, 1])
        for time, column in enumerate([(7, 3), (5, 2), (3, 1)]):
            assert_same_bits(out.isel(Time=time), wsm5.run(moving, time=time, column=column, rates=True, history=0))
    with pytest.raises(ValueError, match=r"at Time=2: .* outside the domain"):
        wsm5.run(moving, at=(30.1, -89.3))


def test_dates_spans_and_numbers_are_taken_as_people_give_them(wrfout: xr.Dataset, storm: xr.Dataset) -> None:
    wanted, hour = wsm5.run(wrfout, time=1, steps=5), datetime(2005, 8, 28, 1)
    elsewhere = (hour + timedelta(hours=2)).replace(tzinfo=timezone(timedelta(hours=2)))
    times: list[Any] = [hour, elsewhere, np.datetime64(hour, "ns"), wrfout.Times[1], np.int64(1)]
    for time in times:
        assert_same_bits(wsm5.run(wrfout, time=time, duration=timedelta(minutes=1)), wanted)
    assert_same_bits(wsm5.run(wrfout, time=1, duration=np.timedelta64(1, "m"), dt=timedelta(seconds=12)), wanted)

    column = wsm5.case("warm1").drop_dims("forcing_time")
    spread = column.assign(w=xr.full_like(column.q, 0.5).drop_attrs())
    assert_same_bits(wsm5.run(column.assign(delz=25, qc=0.0, w=0.5), steps=200), wsm5.run(spread, steps=200))
    with pytest.raises(ValueError, match="mismatched shapes"):
        wsm5.run(storm.assign(qc=storm.qc.rename(k="up")))


def test_an_ensemble_keeps_no_history_unless_asked() -> None:
    parameters = {"xncr": xr.DataArray([1e8, 1e9], dims="member")}
    assert "time" not in wsm5.run(wsm5.case("warm1"), steps=2, parameters=parameters).dims
    assert wsm5.run(wsm5.case("warm1"), steps=2, parameters=parameters, history=1).sizes["time"] == 3


def test_a_value_set_to_graupels_default_is_kept_for_members_with_hail() -> None:
    case, hail = data("storm6").isel(j=slice(18, 20)), xr.DataArray([0, 1], dims="member")
    out = wsm5.run(wsm5.run(case, parameters={"hail_opt": hail, "n0g": 4e6}))
    assert (out.qg.isel(member=1) == wsm5.run(case, steps=2, parameters={"hail_opt": 1, "n0g": 4e6}).qg).all()


def test_a_map_of_a_parameter_is_cut_with_a_wrf_file(wrfout: xr.Dataset) -> None:
    xncr = xr.DataArray(np.geomspace(2e7, 2e9, 20), dims="i")
    for given in xncr, xncr.rename(i="west_east"):
        out = wsm5.run(wrfout, time=0, window=((8, 9), (1, 2)), parameters={"xncr": given})
        wanted = wsm5.run(wrfout, time=0, window=((9, 9), (1, 2)), parameters={"xncr": xncr[9]})
        assert (out.qr.sel(i=[9]) == wanted.qr).all()


def test_a_map_on_wrfs_dimensions_fits_the_case_from_wrf(wrfout: xr.Dataset) -> None:
    parameters = {"xncr": xr.where(wrfout.XLAT > 30.25, 5e7, 1e9)}
    out = wsm5.run(wsm5.from_wrf(wrfout), parameters=parameters)
    assert out.rain.dims == ("Time", "j", "i")
    assert_same_bits(out, wsm5.run(wrfout, parameters=parameters))


def test_the_units_of_a_duration_and_an_updraft_count() -> None:
    case, minutes = wsm5.case("warm1"), xr.DataArray(2, attrs={"units": "min"})
    wanted = wsm5.run(case, duration=120, updraft=(2, 120))
    peak: Any = xr.DataArray(200, attrs={"units": "cm/s"})
    span: Any
    for span in minutes, xr.DataArray(np.timedelta64(2, "m")), wanted.time[-1]:
        assert_same_bits(wsm5.run(case, duration=span, updraft=(peak, span)), wanted)


def in_child(code: str) -> str:
    """What a fresh interpreter prints. `limit(n)` leaves it n more megabytes of address space."""
    preamble = """
import resource, numpy as np, xarray as xr, wsm5
wsm5.run(wsm5.case("warm1"), steps=1)
def limit(megabytes):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 2**20, resource.RLIM_INFINITY))
"""
    environment = os.environ | {"MALLOC_ARENA_MAX": "1"}
    return subprocess.check_output([sys.executable, "-c", preamble + code], text=True, env=environment).strip()


def test_an_updraft_is_not_copied_for_the_columns_that_share_it() -> None:
    code = """
case = wsm5.case("deep2")
many = case.assign(w=case.w * xr.DataArray([1, 0.5], dims="strength"), q=case.q * xr.DataArray(np.ones(500), dims="n"))
limit(100)
out = wsm5.run(many, steps=2, threads=2)
print([bool((out.q.isel(strength=n) == wsm5.run(case, steps=2).q).all()) for n in range(2)])
"""
    assert in_child(code) == "[True, False]"


def test_a_lack_of_memory_is_a_memory_error(wrfout: xr.Dataset, tmp_path: Path) -> None:
    wrfout.to_netcdf(tmp_path / "wrf.nc")
    code = f"""
wrf, seen = xr.load_dataset({str(tmp_path / "wrf.nc")!r}).expand_dims(copy=20), set()
for megabytes in 100, 50, 30, 26, 22, 18, 14, 10, 6:
    limit(megabytes)
    for function in wsm5.run, wsm5.from_wrf:
        try:
            function(wrf)
            seen.add("done")
        except MemoryError:
            seen.add("refused")
print(sorted(seen))
"""
    assert in_child(code) == "['done', 'refused']"


def test_a_forked_child_runs_too(storm: xr.Dataset) -> None:
    wanted = wsm5.run(storm, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same_bits(pool.apply_async(wsm5.run, (storm,), {"threads": 2}).get(60), wanted)
