"""The examples of the manual run as they stand."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
import xarray as xr
from conftest import ROOT

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("number", range(len(EXAMPLES)))
def test_example(number: int, wrfout: xr.Dataset, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    for time in range(3):
        wrfout.isel(Time=[time]).to_netcdf(f"wrfout_d01_{time}")
    exec(EXAMPLES[number], {})
    for picture in re.findall(r'savefig\("(.*?)"', EXAMPLES[number]):
        assert plt.imread(picture).std() > 0
        assert all(xr.DataArray(line.get_xydata()).notnull().all() for line in plt.gca().lines)
    plt.close("all")
