"""The package gives the bits of the command."""

from pathlib import Path
from typing import Any

import pytest
import xarray as xr
from conftest import ROOT, Command, assert_same_bits, data, wrf_like

import wsm5

CASES = sorted(path.stem for path in (ROOT / "data").glob("*.nc") if "." not in path.stem)
SOUNDING = "1000 300 14\n0 300 14 0 0\n1500 303 11 0 0\n6000 320 1 0 0\n12000 345 0 0 0\n"


@pytest.mark.parametrize("name", CASES)
def test_the_files_in_data(name: str, command: Command) -> None:
    case = data(name)
    wanted = command("--steps 2 --rates", case)
    ours = wsm5.run(case, steps=2, rates=True)
    assert_same_bits(ours, wanted)
    for variable in wanted.data_vars:
        assert wanted[variable].attrs.items() <= ours[variable].attrs.items()
    turned = case.transpose("i", "j", "k", ...).chunk(k=11, j=23, i=20)
    assert_same_bits(wsm5.run(turned, steps=2, rates=True).compute(), wanted)


@pytest.mark.parametrize("scheme", ["wsm5", "wsm6"])
@pytest.mark.parametrize("name", ["warm1", "warm2", "warm3", "mixed1", "deep2"])
def test_kids_cases(name: str, scheme: str, command: Command) -> None:
    assert_same_bits(wsm5.run(wsm5.case(name), scheme=scheme), command(f"--case {name} --scheme {scheme}"))


def test_a_lazy_column(command: Command) -> None:
    lazy = wsm5.run(wsm5.case("warm1").chunk(k=50, forcing_time=200), duration=300, rates=True, precision="f64")
    assert lazy.qc.chunks
    assert_same_bits(lazy.compute(), command("--case warm1 --duration 300 --rates --precision f64"))


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--time 1 --precision f64 --conserve", {"time": 1, "precision": "f64", "conserve": True}),
        ("--time last --edition wrf3.0 --dt 200", {"time": "last", "edition": "wrf3.0", "dt": 200}),
        ("--time 1 --steps 0", {"time": "2005-08-28_01:00:00", "steps": 0}),
        ("--scheme wsm6 --set xncr=1e8,n0g=1e6", {"scheme": "wsm6", "parameters": {"xncr": 1e8, "n0g": 1e6}}),
        ("--updraft file --steps 3 --history 2", {"updraft": "file", "steps": 3, "history": 2}),
        ("--updraft 2,60 --duration 48 --rates", {"updraft": (2, 60), "duration": 48, "rates": True}),
        ("--hold-theta --window 3:9,1:2", {"hold_theta": True, "window": ((3, 9), (1, 2))}),
        ("--column 7,2 --steps 4", {"column": (7, 2), "steps": 4}),
        ("--at 30.21,-89.52", {"at": (30.21, -89.52)}),
    ],
)
def test_wrf_files_with_each_flag(flags: str, keywords: dict[str, Any], wrfout: xr.Dataset, command: Command) -> None:
    wanted = command(flags, wrfout)
    shuffled = wrfout.transpose("west_east", "Time", ...).chunk(Time=2, bottom_top=7, west_east=12)
    for given in wsm5.from_wrf(wrfout), wrfout, wsm5.from_wrf(shuffled):
        ours = wsm5.run(given, **{"time": 0, **keywords}).compute()
        assert_same_bits(ours, wanted)
        for name in "i", "j", "lat", "lon":
            assert (ours[name].squeeze() == wanted[name].squeeze()).all()


def test_all_times_at_once_with_graupel(command: Command) -> None:
    wrfout = wrf_like(data("storm6").isel(j=slice(18, 22)), 2)
    ours = wsm5.run(wsm5.from_wrf(wrfout), steps=2)
    assert ours.qg.dims == ("Time", "j", "k", "i")
    for time in range(2):
        assert_same_bits(ours.isel(Time=time), command(f"--steps 2 --time {time}", wrfout))


@pytest.mark.parametrize("decode", [True, False])
def test_packed_values_in_other_units(decode: bool, wrfout: xr.Dataset, command: Command, tmp_path: Path) -> None:
    wrfout["QRAIN"] = (wrfout.QRAIN * 1000).assign_attrs(units="g kg-1")
    wrfout.QSNOW.encoding = {"dtype": "i2", "scale_factor": 1e-7, "add_offset": 1.00003e-3, "_FillValue": -32768}
    wanted = command("--steps 2", wrfout)
    packed = xr.load_dataset(tmp_path / "in.nc", mask_and_scale=decode)
    assert_same_bits(wsm5.run(packed, steps=2, time=0), wanted)


def test_a_sounding(command: Command, tmp_path: Path) -> None:
    (tmp_path / "input_sounding").write_text(SOUNDING)
    ours = wsm5.run(wsm5.from_sounding(tmp_path / "input_sounding", levels=30, top=9000), updraft=(3, 900))
    assert ours.precipitation > 1
    assert_same_bits(ours, command("input_sounding --levels 30 --top 9000 --updraft 3,900"))


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_a_saved_result_is_a_case_here_and_for_the_command(precision: str, command: Command) -> None:
    keywords: dict[str, Any] = {"precision": precision, "parameters": {"xncr": 5e7}, "scheme": "wsm6"}
    half, whole = (wsm5.run(wsm5.case("warm1"), steps=steps, **keywords) for steps in (300, 600))
    ours = wsm5.run(half, steps=300)
    assert_same_bits(ours, command("--steps 300", half))
    assert (ours.qr == whole.qr).all()


def test_a_saved_wrf_result_and_a_saved_member_are_cases_too(wrfout: xr.Dataset, command: Command) -> None:
    result = wsm5.run(wsm5.from_wrf(wrfout), history=1)
    assert_same_bits(wsm5.run(result, time=2), command("--time 2", result))
    members = wsm5.run(wrfout, time=0, parameters={"n0r": xr.DataArray([1e6, 1e8], dims="member")})
    assert_same_bits(wsm5.run(members).isel(member=1), command("", members.isel(member=1)))
