"""`from_profile`, against a sounding's column and against formulas."""

from pathlib import Path
from typing import Any

import dask
import numpy as np
import pint
import pytest
import xarray as xr

import wsm5

UNITS: Any = pint.UnitRegistry()


def quantity(values: Any, units: str) -> xr.DataArray:
    return (values if isinstance(values, xr.DataArray) else xr.DataArray(values, dims="level")).assign_attrs(
        units=units
    )


# Isothermal air of one mixing ratio has an exponential pressure.
Z = xr.DataArray(np.linspace(0, 6000, 25), dims="level")
Q, T = 1e-3, 280.0
P = 1e5 * np.exp(-9.81 * Z / (287 * T * (1 + 461.6 / 287 * Q) / (1 + Q)))
AIR = {"pressure": quantity(P / 100, "hPa"), "temperature": quantity(0 * Z + T - 273.15, "degC")}
MOIST = AIR | {"mixing_ratio": quantity(0 * Z + 1000 * Q, "g/kg")}


def test_each_level_gets_a_layer_around_it() -> None:
    case = wsm5.from_profile(**MOIST)
    np.testing.assert_allclose(case.delz, [125, *[250] * 23, 125], rtol=1e-4)
    np.testing.assert_allclose([case.p, case.th * case.pii, case.q], [P, 0 * P + T, 0 * P + Q], rtol=1e-12)
    assert float((9.81 * case.den * (1 + case.q) * case.delz).sum()) == pytest.approx(float(P[0] - P[-1]), rel=1e-3)
    xr.testing.assert_identical(wsm5.from_profile(**{name: each[::-1] for name, each in MOIST.items()}), case)
    for count in 2, 3, 4:
        assert (
            wsm5.run(wsm5.from_profile(**{n: each[:count] for n, each in MOIST.items()}), steps=1).sizes["k"] == count
        )


def test_equal_layers_and_defaults_are_a_soundings(tmp_path: Path) -> None:
    z, th, q = np.array([[0, 800, 3000, 9000], [299, 299, 309, 328], [14, 13.5, 6, 0.1]])
    (tmp_path / "sounding").write_text("1000 299 14\n800 299 13.5\n3000 309 6\n9000 328 0.1")
    wanted = wsm5.from_sounding(tmp_path / "sounding", levels=40, top=8000)
    fine = wsm5.from_sounding(tmp_path / "sounding", levels=1000)
    pii = np.poly1d(np.polyfit(fine.height, fine.pii, 8))(z)
    profile = {"pressure": quantity(1e5 * pii**3.5, "Pa"), "temperature": quantity(th * pii, "K")}
    for height in None, quantity(z + 350, "m"), quantity(9.81 * z, "m**2 s**-2"):
        case = wsm5.from_profile(**profile, mixing_ratio=quantity(q, "g kg-1"), height=height, levels=40, top=8000)
        xr.testing.assert_allclose(case, wanted, rtol=2e-4)
        assert case.attrs == wanted.attrs


def test_the_measures_of_humidity_agree() -> None:
    def bolton(celsius: Any) -> Any:
        return 611.2 * np.exp(17.67 * celsius / (celsius + 243.5))

    dewpoint = 5 - Z / 300
    e = bolton(dewpoint)
    q = 287 / 461.6 * e / (P - e)
    for name, given, tolerance in [
        ("dewpoint", quantity(dewpoint, "degC"), 3e-3),
        ("relative_humidity", quantity(100 * e / bolton(T - 273.15), "%"), 3e-3),
        ("relative_humidity", quantity(e / bolton(T - 273.15), "1"), 3e-3),
        ("specific_humidity", quantity(q / (1 + q), "kg kg**-1"), 1e-12),
    ]:
        np.testing.assert_allclose(wsm5.from_profile(**AIR, **{name: given}).q, q, rtol=tolerance)
    saturated = wsm5.from_profile(**AIR, relative_humidity=quantity(0 * Z + 100, "%"), qc=quantity(0 * Z + 1e-4, "1"))
    assert abs(wsm5.run(saturated, steps=1).qc - 1e-4).max() < 1e-12


def test_impossible_humidity_matters_only_below_the_top() -> None:
    air = {"pressure": quantity([1000, 850, 500, 1], "hPa"), "temperature": quantity([290, 280, 255, 270], "K")}
    air["relative_humidity"] = quantity([70] * 4, "%")
    assert wsm5.from_profile(**air, top=5000).sizes["k"] == 120
    with pytest.raises(ValueError, match="the humidity at 100 Pa is more than air can hold"):
        wsm5.from_profile(**air)


def test_condensate_and_wind() -> None:
    fraction = quantity(0 * Z + 2e-3, "kg/kg")
    case = wsm5.from_profile(**AIR, specific_humidity=fraction, qg=fraction, omega=quantity(0 * Z - 1, "Pa/s"))
    np.testing.assert_allclose([case.q, case.qg], 2e-3 / 0.996, rtol=1e-12)
    np.testing.assert_allclose(case.w, 1 / (9.81 * case.den * (1 + case.q)), rtol=1e-12)
    out = wsm5.run(case, steps=2)
    assert out.scheme == "wsm6"
    assert out.water_advected != 0
    lifted = wsm5.from_profile(**MOIST, qr=fraction, w=5 * UNITS("cm/s"), levels=10)
    np.testing.assert_allclose([lifted.qr / 2e-3, lifted.w / 0.05], 1, rtol=1e-12)


def test_pint_quantities() -> None:
    fahrenheit = UNITS.Quantity(np.full(25, T), "K").to("degF")
    vapour = xr.DataArray(UNITS.Quantity(np.full(25, 1.0), "g/kg"), dims="level")
    case = wsm5.from_profile(pressure=P.values * UNITS.Pa, temperature=fahrenheit, mixing_ratio=vapour)
    xr.testing.assert_allclose(case, wsm5.from_profile(**MOIST), rtol=1e-12)


SITES = xr.DataArray([0.0, 1, 2], coords={"site": ["a", "b", "c"]})


def test_missing_and_repeated_levels_are_skipped() -> None:
    gaps = MOIST | {"temperature": AIR["temperature"].where((Z > 0) & (Z != 3000))}
    kept = [*range(1, 12), *range(13, 25)]
    wanted = wsm5.from_profile(**{name: each[kept] for name, each in MOIST.items()})
    xr.testing.assert_identical(wsm5.from_profile(**gaps), wanted)
    xr.testing.assert_identical(wsm5.from_profile(**{name: each[[1, *kept]] for name, each in MOIST.items()}), wanted)

    hills = MOIST | {"temperature": AIR["temperature"].where(500 * SITES <= Z)}
    with pytest.raises(ValueError, match=r"give levels and top.*site=1"):
        wsm5.from_profile(**hills, dim="level")
    case = wsm5.from_profile(**hills, dim="level", levels=10, top=5000)
    np.testing.assert_allclose(case.p.isel(k=0), P[[1, 3, 5]], rtol=1e-5)


@pytest.mark.parametrize("grid", [{}, {"levels": 10, "top": 5000}])
def test_lazy_profiles_stay_lazy(grid: dict[str, Any]) -> None:
    warmer = quantity(AIR["temperature"] + SITES, "degC")
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("it was computed")):
        case = wsm5.from_profile(**MOIST | {"temperature": warmer.chunk(site=2, level=7)}, dim="level", **grid)
        out = wsm5.run(case, steps=1)
    one = wsm5.from_profile(**MOIST | {"temperature": warmer.sel(site="c")}, **grid)
    xr.testing.assert_identical(case.compute().sel(site="c"), one)
    np.testing.assert_array_equal(out.th.sel(site="c"), wsm5.run(one, steps=1).th)
    if not grid:
        with pytest.raises(ValueError, match="lazy profile needs levels and top"):
            wsm5.from_profile(**MOIST | {"temperature": warmer.where(Z > 0).chunk()}, dim="level").compute()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pressure": P}, "pressure has no units"),
        ({"pressure": P.values}, "pressure has no units"),
        ({"pressure": quantity(P, "K")}, 'pressure has the units "K"'),
        ({"pressure": P.values * UNITS.m}, "pressure has the units meter"),
        ({"pressure": quantity(P / 100, "Pa")}, "pressure is likely in hPa"),
        ({"pressure": quantity(P, "hPa")}, "pressure is 1.* Pa, outside"),
        ({"temperature": quantity(0 * Z + T, "degC")}, "temperature is 553.15 K"),
        ({"temperature": AIR["temperature"].where(Z != 500, -9999)}, "fill values.*level=2"),
        ({"temperature": AIR["temperature"].where(Z == 0)}, "fewer than two levels"),
        ({"mixing_ratio": quantity(0 * Z + 5, "kg/kg")}, "mixing_ratio is 5 "),
        ({"mixing_ratio": None}, "exactly one of"),
        ({"dewpoint": AIR["temperature"]}, "exactly one of"),
        ({"mixing_ratio": None, "dewpoint": quantity(0 * Z + 30, "degC")}, "far above the temperature"),
        ({"mixing_ratio": None, "relative_humidity": quantity(0 * Z + 0.8, "%")}, "likely a fraction"),
        ({"height": quantity(9.81 * Z, "m")}, "height is likely wrong"),
        ({"w": quantity(Z, "mm/s"), "omega": quantity(0 * Z, "Pa/s")}, "either w or omega"),
        ({"top": 7000}, "ends at 6000.* below the top"),
        ({"top": 5}, "top of 5 is likely in km"),
        ({"mixing_ratio": quantity(0 * Z + Q, "g/kg")}, "likely in kg/kg"),
        ({"levels": 5000}, "1 to 1024 levels"),
        ({"dim": "plev"}, "dim must name the vertical"),
    ],
)
def test_mistakes_are_named(change: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        wsm5.from_profile(**MOIST | change)
