"""What the real xwrf makes of a WRF file runs as the file does."""

import numpy as np
import pytest
import xarray as xr
import xwrf  # noqa: F401, it gives datasets their accessor
from conftest import ROOT

import wsm5


@pytest.fixture(scope="module")
def wrfout() -> xr.Dataset:
    """The tutorial's supercell, with a real date and what xwrf needs to know of the grid."""
    wrf = xr.load_dataset(ROOT / "data/tutorial/wrfout.nc", decode_times=False).drop_vars("XTIME")
    wrf["Times"] = "Time", np.array(["2005-08-28_15:00:00"], "S19")
    return wrf.assign_attrs(MAP_PROJ=0, DX=2000.0, DY=2000.0, CEN_LAT=0.0, CEN_LON=0.0)


@pytest.mark.parametrize("is_destaggered", [False, True])
def test_a_postprocessed_file(is_destaggered: bool, wrfout: xr.Dataset) -> None:
    dataset = wrfout.copy(deep=True).xwrf.postprocess()
    dataset = dataset.xwrf.destagger() if is_destaggered else dataset
    assert "T" not in dataset
    ours, wanted = wsm5.run(dataset, rates=True, time=dataset.Time[0]), wsm5.run(wrfout, rates=True, time=0)
    assert ours.conserve == wanted.conserve == 0
    for name in "precipitation", "heating":
        assert float(ours[name].sum()) == pytest.approx(float(wanted[name].sum()), rel=2e-3)
