"""Files as people have them give the right inputs or a refusal that names the cause, in the command and in Python."""

import subprocess
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pytest
import xarray as xr
from conftest import COMMAND, data, wrf_like

import wsm5

SPECIES = ["qc", "qi", "qr", "qs", "qg"]
AIR = ["th", "q", "pii", "den", "p", "delz"]


@dataclass
class FrontEnd:
    """Runs a dataset, a file or a sounding's text, by default for no steps. A refusal is a ValueError."""

    is_command: bool
    folder: Path
    said: str = ""

    def __call__(self, given: xr.Dataset | Path | str, **options: Any) -> xr.Dataset:
        path = given if isinstance(given, Path) else self.folder / "given"
        if isinstance(given, str):
            path.write_text(given)
        elif isinstance(given, xr.Dataset):
            given.to_netcdf(path)
        options = {"steps": 0, "precision": "f64"} | options
        out = self.command(path, options) if self.is_command else self.python(path, isinstance(given, str), options)
        return out.squeeze().transpose("k", ...)

    def command(self, path: Path, options: dict[str, Any]) -> xr.Dataset:
        flags = [f"--{name}={','.join(map(str, np.ravel(value)))}" for name, value in options.items()]
        done = subprocess.run([COMMAND, "run", path, "-o", self.folder / "out.nc", *flags], capture_output=True)
        self.said = done.stderr.decode()
        if done.returncode == 2:
            raise ValueError(self.said)
        done.check_returncode()
        return xr.load_dataset(self.folder / "out.nc", decode_times=False)

    def python(self, path: Path, is_sounding: bool, options: dict[str, Any]) -> xr.Dataset:
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always", wsm5.InputWarning)
            if is_sounding:
                case = wsm5.from_sounding(path, top=options.pop("top", None))
            elif "QVAPOR" in (case := xr.load_dataset(path)):
                case = wsm5.from_wrf(case, scheme=options.get("scheme"))
            out = wsm5.run(case, **options)
        self.said = "\n".join([out.attrs.get("comment", ""), *(str(each.message) for each in warned)])
        return out


@pytest.fixture(params=["command", "python"])
def read(request: pytest.FixtureRequest, tmp_path: Path) -> FrontEnd:
    return FrontEnd(request.param == "command", tmp_path)


CASE = data("storm").isel(j=slice(19, 21), i=slice(18, 21)).astype(float)
WRF = wrf_like(CASE, 1).isel(Time=0).drop_vars("Times")
WRF["HGT"] = WRF.RAINNC * 0


def assert_same_air(got: xr.Dataset, wanted: xr.Dataset, rtol: float = 1e-12) -> None:
    for name in AIR:
        np.testing.assert_allclose(got[name], wanted[name].transpose("k", ...), rtol=rtol, err_msg=name)


# Each of WRF's variables has a power of two, in mg/kg, so a sum shows which went into it.
AMOUNTS = {
    name: 2**n
    for n, name in enumerate(["CLOUD", "RAIN", "ICE", "SNOW", "GRAUP", "HAIL", "ICE2", "ICE3", "ICEC", "ICED", "ICEP"])
}

# The variables of each mp_physics in the Registry of WRF 4.7.1, by the species that they become: qc, qi, qr, qs, qg.
REGISTRY = {
    (0,): "||||",
    (1,): "CLOUD||RAIN||",
    (4, 11, 13, 14): "CLOUD|ICE|RAIN|SNOW|",
    (2, 6, 8, 10, 16, 18, 28, 29, 30, 38, 40, 97, 106): "CLOUD|ICE|RAIN|SNOW|GRAUP",
    (7, 9, 24, 26, 27, 56): "CLOUD|ICE|RAIN|SNOW|GRAUP HAIL",
    (32,): "CLOUD|ICE ICEC ICED ICEP|RAIN|SNOW|GRAUP HAIL",
    (5, 15, 50, 51, 53): "CLOUD||RAIN|ICE|",
    (52,): "CLOUD||RAIN|ICE ICE2|",
    (55,): "CLOUD|ICE ICE2 ICE3|RAIN||",
    (95,): "CLOUD||RAIN|SNOW|",
    (96,): "CLOUD|ICE||SNOW|",
}


def made_by(mp_physics: int, variables: str, release: str = "4.7.1") -> xr.Dataset:
    species = {f"Q{name}": xr.full_like(WRF.QVAPOR, 1e-6 * AMOUNTS[name]) for name in variables.split()}
    wrf = WRF.drop_vars(["QCLOUD", "QRAIN", "QICE", "QSNOW"]).assign(species)
    return wrf.assign_attrs(MP_PHYSICS=mp_physics, TITLE=f" OUTPUT FROM WRF V{release} MODEL")


def amounts(out: xr.Dataset) -> list[int]:
    return [round(1e6 * float(out[name].mean())) for name in SPECIES if name in out]


@pytest.mark.parametrize("numbers", REGISTRY, ids=str)
def test_no_condensate_of_any_scheme_is_dropped(numbers: tuple[int, ...], read: FrontEnd) -> None:
    variables = REGISTRY[numbers].replace("|", " ")
    qc, qi, qr, qs, qg = (sum(AMOUNTS[name] for name in each.split()) for each in REGISTRY[numbers].split("|"))
    for number in numbers:
        assert amounts(read(made_by(number, variables))) == [qc, qi, qr, qs] + [qg] * bool(qg), number
        if variables.split():
            *kept, cut = variables.split()
            with pytest.raises(ValueError, match=f"MP_PHYSICS = {number}.*missing its Q{cut};.*scheme"):
                read(made_by(number, " ".join(kept)))
    assert amounts(read(made_by(numbers[0], variables), scheme="wsm5")) == [qc, qi, qr, qs + qg]


def test_files_with_fewer_species_that_still_run(read: FrontEnd) -> None:
    assert amounts(read(made_by(8, "CLOUD RAIN"), scheme="wsm6")) == [1, 0, 2, 0, 0]
    assert "took the missing QICE, QSNOW, QGRAUP as zero" in read.said
    assert amounts(read(made_by(8, ""))) == [0, 0, 0, 0]
    assert amounts(read(made_by(77, "CLOUD HAIL"))) == [1, 0, 0, 0, 32]
    assert amounts(read(made_by(7, "CLOUD RAIN ICE SNOW GRAUP", "3.9.1"))) == [1, 4, 2, 8, 16]
    assert amounts(read(made_by(5, "CLOUD RAIN SNOW", "3.3.1"))) == [1, 0, 2, 8]


def test_a_cases_graupel_joins_its_snow_under_wsm5(read: FrontEnd) -> None:
    out = read(CASE.assign(qg=CASE.qr), scheme="wsm5")
    np.testing.assert_array_equal(out.qs, (CASE.qs + CASE.qr).transpose("k", ...))


@pytest.mark.parametrize("is_moist", [0, 1])
def test_thm_is_taken_where_t_is_stale(is_moist: int, read: FrontEnd) -> None:
    thm = (WRF["T"].astype(float) + 300) * (1 + is_moist * 461.6 / 287 * WRF.QVAPOR.astype(float)) - 300
    under_nest = WRF.west_east == 1
    stale = WRF.assign(THM=thm, T=WRF["T"] + 1.5 * under_nest).assign_attrs(USE_THETA_M=is_moist)
    clean = read(WRF)
    assert_same_air(read(stale), clean)
    assert "disagree by up to 1.500 K" in read.said
    assert "dropping THM selects T" in read.said
    np.testing.assert_allclose((read(stale.drop_vars("THM")).th - clean.th).mean(["k", "j"]), [0, 1.5, 0], atol=1e-5)
    assert_same_air(read(WRF.assign(THM=0 * thm).assign_attrs(USE_THETA_M=is_moist)), clean)


def test_numbers_in_attributes_may_be_text(read: FrontEnd) -> None:
    wrf = made_by(6, "").assign_attrs(BUCKET_MM=-1.0, USE_THETA_M=1)
    got = read(wrf.assign_attrs({name: str(value) for name, value in wrf.attrs.items()}), steps=1)
    assert (got.scheme, got.delt) == ("wsm6", 12)
    assert_same_air(got, read(wrf, steps=1))
    with pytest.raises(ValueError, match="MP_PHYSICS is not one number"):
        read(wrf.assign_attrs(MP_PHYSICS="six"))


def test_a_name_that_was_shortened_in_a_classic_file(read: FrontEnd, tmp_path: Path) -> None:
    WRF.rename(QRAIN="QRAIN_OLD").to_netcdf(tmp_path / "classic.nc", format="NETCDF3_CLASSIC")
    # nc_rename_var keeps the name's length in the header, and pads with NUL.
    stored = (tmp_path / "classic.nc").read_bytes()
    (tmp_path / "classic.nc").write_bytes(stored.replace(b"QRAIN_OLD", b"QRAIN\0\0\0\0"))
    with netCDF4.Dataset(tmp_path / "classic.nc") as file:
        assert "QRAIN" in file.variables
    np.testing.assert_array_equal(read(tmp_path / "classic.nc").qr, WRF.QRAIN)


def test_geopotential_on_the_mass_levels(read: FrontEnd) -> None:
    def destaggered(faces: xr.DataArray) -> xr.Variable:
        return xr.Variable(WRF.P.dims, (faces.values[1:] + faces.values[:-1]) / 2)

    hill = WRF.assign(HGT=WRF.HGT + 700, PHB=WRF.PHB + 9.81 * 700).drop_vars("W")
    moved = hill.assign(PH=destaggered(hill.PH), PHB=destaggered(hill.PHB))
    assert_same_air(read(moved), read(hill), rtol=1e-4)
    with pytest.raises(ValueError, match="missing HGT"):
        read(moved.drop_vars("HGT"))
    with pytest.raises(ValueError, match="does not fit layers that start at HGT"):
        read(moved.isel(bottom_top=slice(1, None)))
    with pytest.raises(ValueError, match="20 interfaces for 20 levels"):
        read(hill.isel(bottom_top=slice(20), bottom_top_stag=slice(20)))


@pytest.mark.parametrize(("name", "units"), [("delz", "1000 m"), ("delz", "100 m"), ("qr", "10 g/kg"), ("p", 100)])
def test_a_multiple_of_a_unit_is_refused(name: str, units: str | int, read: FrontEnd) -> None:
    with pytest.raises(ValueError, match=f'{name} has the units "{units}"'):
        read(CASE.assign({name: CASE[name].assign_attrs(units=units)}))


def test_degrees_west_and_south(read: FrontEnd) -> None:
    place = {"XLAT": (-WRF.XLAT).assign_attrs(units="degrees_S"), "XLONG": (-WRF.XLONG).assign_attrs(units="degrees_W")}
    for out in read(WRF.assign_coords(place), at=(30.1, -89.8)), read(WRF, column=(2, 1)):
        np.testing.assert_allclose([out.lat, out.lon], [30.1, -89.8], rtol=1e-6)


def test_specific_humidity_is_converted(read: FrontEnd) -> None:
    specific = (CASE.q / (1 + CASE.q)).assign_attrs(standard_name="specific_humidity")
    assert_same_air(read(CASE.assign(q=specific)), CASE)
    water = 1 + CASE.q + CASE.qc
    cloud = (CASE.qc / water).assign_attrs(standard_name="mass_fraction_of_cloud_liquid_water_in_air")
    out = read(CASE.assign(q=specific.copy(data=CASE.q / water), qc=cloud))
    np.testing.assert_allclose([out.q, out.qc], [CASE[name].transpose("k", ...) for name in ("q", "qc")], rtol=1e-12)


def with_t(case: xr.Dataset) -> xr.Dataset:
    return case.assign(t=(case.th * case.pii).assign_attrs(units="K")).drop_vars(["th", "pii"])


def scaled(dataset: xr.Dataset, **factors: Any) -> xr.Dataset:
    return dataset.assign({name: (dataset[name] * factor).drop_attrs() for name, factor in factors.items()})


IMPOSSIBLE: dict[str, tuple[Callable[[], xr.Dataset], str]] = {
    "hPa beside t": (lambda: scaled(with_t(CASE), p=0.01), "p is likely in hPa"),
    "hPa in den too": (lambda: scaled(with_t(CASE), p=0.01, den=0.01), "p is likely in hPa"),
    "hPa in dry air": (lambda: scaled(with_t(CASE), p=0.01, q=0), "p is likely wrong"),
    "p": (lambda: scaled(CASE, p=1.4), "p is likely wrong"),
    "km": (lambda: scaled(CASE, delz=1e-3), "delz is likely wrong, perhaps in km"),
    "heights": (lambda: CASE.assign(delz=CASE.delz.cumsum("k")), "delz is likely wrong"),
    "thinned": (lambda: CASE.isel(k=slice(None, None, 2)), "delz is likely wrong, perhaps since levels were dropped"),
    "T as th": (lambda: scaled(CASE, th=CASE.pii), "th is likely the temperature"),
    "T as th, shallow": (lambda: scaled(CASE, th=CASE.pii).isel(k=slice(6)), "th is likely the temperature"),
    "T as th in den too": (lambda: scaled(CASE, th=CASE.pii, den=1 / CASE.pii), "th is likely the temperature"),
    "th as t": (lambda: scaled(with_t(CASE), t=1 / CASE.pii), " t is likely wrong|^t is likely wrong"),
    "den": (lambda: scaled(CASE, den=1.3), "den is likely wrong"),
    "WRF's heights": (lambda: scaled(WRF, PH=1 / 9.81, PHB=1 / 9.81), r"PH \+ PHB is likely wrong"),
    "WRF's whole θ": (lambda: WRF.assign(T=WRF["T"] + 300), r"T \(θ less 300 K\) is likely wrong"),
}


@pytest.mark.parametrize("mistake", IMPOSSIBLE)
def test_air_that_cannot_be_is_refused(mistake: str, read: FrontEnd) -> None:
    make, cause = IMPOSSIBLE[mistake]
    with pytest.raises(ValueError, match=cause):
        read(make())


def test_air_that_can_be_runs(read: FrontEnd) -> None:
    box = CASE.isel(k=[8] * 5)
    for case in box, with_t(box), scaled(CASE, delz=1.2), scaled(CASE, den=0.85), CASE.isel(k=slice(25, None)):
        assert read(case, steps=1).sizes["k"] == case.sizes["k"]


def test_impossible_air_can_still_be_compared_and_stepped_by_a_host(tmp_path: Path) -> None:
    thin = scaled(CASE, delz=0.5)
    thin.to_netcdf(tmp_path / "thin.nc")
    subprocess.run([COMMAND, "compare", "thin.nc", "thin.nc"], cwd=tmp_path, check=True, capture_output=True)
    arrays = {name: thin[name].values.copy() for name in AIR + SPECIES[:4]}
    wsm5.Scheme("wsm5").step(12, level_axis=1, **arrays)
    assert (arrays["qr"] != thin.qr).any()


def test_other_models_files_are_named(read: FrontEnd) -> None:
    mpas = xr.Dataset({name: (("Time", "nCells", "nVertLevels"), np.ones((1, 2, 3))) for name in ("theta", "qv", "qc")})
    with pytest.raises(ValueError, match=r"is an MPAS file.*WSM5_CAPTURE"):
        read(mpas)
    dephy = {"format_version": "DEPHY SCM format version 1"}
    with pytest.raises(ValueError, match=r"is a DEPHY case.*from_profile"):
        read(xr.Dataset({name: (("t0", "lev"), np.ones((1, 3))) for name in ("pa", "ta", "qv")}, attrs=dephy))
    assert_same_air(read(CASE.assign_attrs(dephy)), CASE)


WYOMING = """72357 OUN Norman Observations at 00Z 04 May 1999

-----------------------------------
   PRES   HGHT   TEMP   DWPT   RELH
    hPa     m      C      C      %
-----------------------------------
 1000.0     10
  959.0    345   22.2   19.0     82
"""

REFUSED_SOUNDINGS = {
    "1010 299 0.017\n600 299.5 0.016\n2000 307 0.009\n5000 320 0.002": "likely in kg/kg",
    "1005 300 15\n0.5 300.5 14\n2.5 309 7\n12 350 0": "likely in km",
    "1005 300 70\n500 300.5 80\n2500 309 65\n12000 350 20": "relative humidity",
    "950 315 15\n2000 316 25\n6000 325 30": "relative humidity",
    "1005 300.4 15\n500 296 14\n2500 284 7\n9000 238 0.2": "the temperature in place of the potential",
    "1005 288 5\n1500 278 4": "the temperature in place of the potential",
    "0 4 -2 291 9 99000\n300 5 -2 292.5 8.5": "line 1: the vapour is 9, outside .* kg/kg",
    WYOMING: "University of Wyoming.*from_profile",
    "pressure,height,temperature,dewpoint\n959,345,22.2,19\n931,610,20.2,17.5": "CSV.*from_profile",
    '"p";"T";"RH"\n959;22,2;80\n931;20,2;85': "CSV.*from_profile",
    "959,345,22.2,19\n931,610,20.2,17.5": "has 4 numbers.*from_profile",
    "\x0e\x03\x13\x01\0\0\0": "HDF4",
}


@pytest.mark.parametrize("text", REFUSED_SOUNDINGS, ids=REFUSED_SOUNDINGS.values())
def test_what_only_looks_like_a_sounding_is_named(text: str, read: FrontEnd) -> None:
    with pytest.raises(ValueError, match=REFUSED_SOUNDINGS[text]):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "1000 305 14\n25 300 10 0 0\n975 300 10 0 0\n2025 311 4 0 0",  # Heated ground.
        "1000 295 14\n25 290 10 0 0\n975 290 10 0 0\n2025 301 4 0 0",  # Supersaturated.
        "680 245 0.04\n500 255 0.045\n5000 290 0.002",  # The polar plateau.
        "1000 300 0.001\n10000 330 0.001",  # All but dry.
        "# PRES, HGHT, and so on, rewritten\n1000 300 14\n10000 330 0",
    ],
)
def test_unusual_soundings_run(text: str, read: FrontEnd) -> None:
    assert float(read(text, steps=1).delz.sum()) == pytest.approx(float(text.split("\n")[-1].split()[0]))


def test_slightly_negative_vapour_is_zero(read: FrontEnd) -> None:
    text = "1008 298.5 16\n8000 335 0.6\n16000 385 {}\n18000 430 0.00001"
    assert_same_air(read(text.format("-0.00002")), read(text.format("0")))


def test_the_default_top_is_below_air_that_is_too_cold(read: FrontEnd) -> None:
    text = "1000 285 0\n10000 315.6 0\n20000 349.5 0\n31000 391 0"
    out = read(text)
    assert 75 < float((out.th * out.pii).min()) < 77
    assert f"above {float(out.delz.sum()):.0f} m" in read.said
    assert read(text, steps=30, dt=30, updraft=(10, 900)).precipitation == 0
    with pytest.raises(ValueError, match=r"colder than 50 K.*lower top"):
        read(text, top=31000)


@pytest.mark.parametrize("terrain", [0, 250])
def test_the_sounding_of_wrfs_single_column_case(terrain: int, read: FrontEnd) -> None:
    out = read(f"{terrain} 4 -2 291 0.009 99000\n{terrain + 300} 5 -2 292.5 0.0085\n{terrain + 8000} 20 0 324 0.0002")
    assert_same_air(out, read("990 291 9\n300 292.5 8.5\n8000 324 0.2"))
    np.testing.assert_allclose([out.delz.sum(), out.th[0], out.q[0]], [8000, 291.167, 0.008944], rtol=1e-4)
