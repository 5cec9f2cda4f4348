"""Usage: use.py RELEASE

Runs the Python examples of the release whose sources are in RELEASE, and continues a file of each format.
python.txt is what it prints with that release's package.
"""

import re
import shutil
import sys
import zlib
from pathlib import Path

import matplotlib.pyplot as plt
import xarray as xr

import wsm5

release = Path(sys.argv[1])
plt.switch_backend("agg")
shutil.copy(release / "data/tutorial/wrfout.nc", "wrfout_d01_0")
for page in "README.md", "docs/python.md":
    for example in re.findall(r"```python\n(.*?)```", (release / page).read_text(), re.DOTALL):
        exec(example, {})
        plt.close("all")

for path in sorted(Path(__file__).parent.glob("format-*/*.nc")):
    out = wsm5.run(xr.load_dataset(path), steps=3, history=0)
    state = b"".join(out[name].values.tobytes() for name in ("th", "q", "qc", "qi", "qr", "qs", "rain"))
    print(path.name, out.th.dtype, zlib.crc32(state))
