"""Draws the figure of physics.md, as processes.png in the current folder."""

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr

import wsm5


def saturation(t: xr.DataArray | float, p: float) -> xr.DataArray | float:
    """The mixing ratio at saturation over water, by Bolton's formula."""
    e = 611.2 * np.exp(17.67 * (t - 273.15) / (t - 29.65))
    return 0.622 * e / (p - e)


figure, (cold, warm, falling) = plt.subplots(1, 3, figsize=(13, 4.6), layout="constrained")

t = xr.DataArray(np.linspace(235, 283, 481), dims="t")
mixed = wsm5.processes(t=t, p=6e4, q=saturation(t, 6e4), qc=5e-4, qi=5e-5, qr=5e-4, qs=5e-4, qg=5e-4)
for name, meaning in {
    "pgfrz": "freezing of rain",
    "pihtf": "freezing of cloud water",
    "paacw": "riming of graupel",
    "psaci": "snow collects ice",
    "pidep": "deposition on ice",
    "psdep": "deposition on snow",
    "psmlt": "melting of snow",
    "pgmlt": "melting of graupel",
}.items():
    cold.semilogy(t - 273.15, 1000 * mixed[name].where(mixed[name] > 0), label=f"{name}: {meaning}")
cold.set(title="A mixed-phase cloud at 600 hPa", xlabel="temperature, °C", ylabel="rate, g/kg/s", ylim=(1e-9, 1))

amount = xr.DataArray(np.geomspace(1e-5, 5e-3, 300), dims="amount")
cloud = {"t": 285, "p": 8.5e4, "q": saturation(285, 8.5e4), "qc": amount}
for droplets in 5e7, 3e8:
    praut = wsm5.processes(**cloud, parameters={"xncr": droplets}).praut
    warm.loglog(1000 * amount, 1000 * praut.where(praut > 0), label=f"praut: {droplets / 1e6:.0f} droplets per cm³")
for rain in 1e-5, 1e-3:
    pracw = wsm5.processes(**cloud, qr=rain).pracw
    warm.loglog(1000 * amount, 1000 * pracw, "--", label=f"pracw: {1000 * rain:g} g/kg of rain")
warm.set(title="Warm rain at 850 hPa", xlabel="cloud water, g/kg", ylabel="rate, g/kg/s")

particles = wsm5.processes(t=263, p=6e4, qi=amount, qr=amount, qs=amount, qg=amount)
hail = wsm5.processes(t=263, p=6e4, qg=amount, parameters={"hail_opt": 1})
falling.loglog(1000 * amount, hail.speed_qg, label="hail")
for name, species in {"qr": "rain", "qg": "graupel", "qs": "snow", "qi": "cloud ice"}.items():
    falling.loglog(1000 * amount, particles[f"speed_{name}"], label=species)
falling.set(title="Fall speeds at 600 hPa and −10 °C", xlabel="mixing ratio, g/kg", ylabel="speed, m/s")

for panel in figure.axes:
    panel.grid(alpha=0.3)
    panel.legend(fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, frameon=False)
figure.savefig("processes.png", dpi=85)
