"""`processes`, against the scheme's step and against formulas."""

import math
import runpy
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr
from conftest import ROOT, data

import wsm5

OWN = ("speed_", "slope_", "intercept_", "re_", "refl_")


@pytest.mark.parametrize(("scheme", "name"), [("wsm5", "mixed"), ("wsm6", "mixed6")])
def test_the_rates_are_those_of_a_step_in_which_hardly_anything_falls(scheme: str, name: str) -> None:
    case = data(name).astype(float).isel(j=0, i=slice(12))
    water = {name: case[name].clip(min=0) for name in ("q", "qc", "qi", "qr", "qs", "qg") if name in case}
    parameters = {"n0s": 4e6, "bvtr": 0.7, "scale_pracw": 2.0}
    out = wsm5.processes(t=case.th * case.pii, p=case.p, den=case.den, **water, dt=1e-3, parameters=parameters)
    assert out.scheme == scheme

    # Each cell becomes a box of its own, 100 km deep. The top two levels of a box lose their precipitation.
    cells = case.assign(water)[[*water, "th", "pii", "p", "den"]].rename(k="cell").expand_dims(k=6)
    stepped = wsm5.run(cells.assign(delz=1e5), dt=1e-3, rates=True, parameters=parameters, precision="f64").isel(k=1)
    rates = [name for name in out.data_vars if not str(name).startswith(OWN)]
    assert {"praut", "psdep", "pcond", "heating"} < set(rates)
    for rate in rates:
        wanted = stepped[rate].transpose("cell", "i")
        np.testing.assert_allclose(out[rate], wanted, rtol=1e-5, atol=1e-7 * abs(wanted).max().item(), err_msg=rate)


def test_sizes_and_speeds_follow_the_formulas() -> None:
    out = wsm5.processes(t=263.15, p=6e4, q=2e-3, qr=1e-3, qs=5e-4, qg=2e-3, qc=1e-3)
    den = 6e4 / (287 * 263.15 * (1 + 461.6 / 287 * 2e-3))
    species = {
        "qr": (1e-3, 1000, 8e6, 841.9, 0.8),
        "qs": (5e-4, 100, 2e6 * math.exp(1.2), 11.72, 0.41),
        "qg": (2e-3, 500, 4e6, 330, 0.8),
    }
    for name, (q, density, intercept, a, b) in species.items():
        slope = (math.pi * density * intercept / (den * q)) ** 0.25
        np.testing.assert_allclose([out[f"slope_{name}"], out[f"intercept_{name}"]], [slope, intercept], rtol=1e-9)
        # WRF's gamma function is 0.1 % low.
        speed = a * math.gamma(4 + b) / 6 * slope**-b * (1.28 / den) ** 0.5
        np.testing.assert_allclose(out[f"speed_{name}"], speed, rtol=2e-3)
    assert out.speed_qi == 0
    np.testing.assert_allclose(out.re_snow, 0.5 / out.slope_qs, rtol=1e-9)
    rain = wsm5.processes(t=290, p=9e4, qr=1e-3)
    np.testing.assert_allclose(rain.refl_10cm, 10 * np.log10(720e18 * 8e6 * rain.slope_qr**-7), atol=1e-3)


def test_no_rate_takes_more_than_there_is() -> None:
    for dt in 1, 100, 600:
        np.testing.assert_allclose(wsm5.processes(t=290, p=9e4, qc=1e-5, dt=dt).pcond, -1e-5 / dt, rtol=1e-12)


def test_inputs_and_parameters_are_broadcast_with_their_units() -> None:
    t = xr.DataArray([-20.0, -5.0], dims="t", attrs={"units": "degC"})
    n0s = xr.DataArray([1e6, 4e6, 4e6], dims="member")
    out = wsm5.processes(t=t, p=6e4, q=2e-3, qs=[1e-4, 1e-3], parameters={"n0s": n0s})
    assert out.psdep.sizes == {"t": 2, "qs": 2, "member": 3}
    assert (out.t.units, out.psdep.units, out.n0s[2]) == ("K", "kg kg-1 s-1", 4e6)
    one = wsm5.processes(t=268.15, p=6e4, q=2e-3, qs=1e-3, parameters={"n0s": 4e6})
    xr.testing.assert_allclose(out.isel(t=1, qs=1, member=2, drop=True), one, rtol=1e-12, atol=0)
    lazy = wsm5.processes(t=t.chunk(1), p=6e4, q=2e-3, qs=[1e-4, 1e-3], parameters={"n0s": n0s})
    assert lazy.psdep.chunks
    xr.testing.assert_identical(lazy.compute(), out)


def test_graupel_joins_snow_under_wsm5() -> None:
    joined = wsm5.processes(t=260, p=6e4, qs=1e-3, qg=1e-3, scheme="wsm5")
    xr.testing.assert_identical(joined, wsm5.processes(t=260, p=6e4, qs=2e-3))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"t": -10}, "t = -10 is outside 50 to 1000 K"),
        ({"qc": np.nan}, "qc = NaN is outside"),
        ({"dt": 0}, "dt = 0"),
        ({"scheme": "wsm7"}, "wsm7"),
        ({"parameters": {"ncr": 1}}, 'unknown parameter "ncr"'),
        ({"parameters": {"xncr": [1e8, 3]}}, "xncr = 3 is outside"),
    ],
)
def test_mistakes_are_named(change: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        wsm5.processes(**{"t": 270, "p": 8e4} | change)


def test_the_manuals_figure_is_drawn(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    figure = runpy.run_path(str(ROOT / "docs/processes.py"))["figure"]
    assert all(np.nanmax(line.get_ydata()) > 0 for panel in figure.axes for line in panel.lines)
    assert plt.imread("processes.png").shape == plt.imread(ROOT / "docs/processes.png").shape
    plt.close("all")


def test_hectopascals_are_refused_and_specific_humidity_is_converted() -> None:
    with pytest.raises(wsm5.BadValueError, match="p is likely in hPa"):
        wsm5.processes(t=260, p=600, q=2e-3)
    specific = xr.DataArray(0.02 / 1.02, attrs={"standard_name": "specific_humidity"})
    got, wanted = (wsm5.processes(t=295, p=9e4, q=q).pcond for q in (specific, 0.02))
    np.testing.assert_allclose(got, wanted, rtol=1e-10)
