"""From WRF's variables to the scheme's."""

import xarray as xr

from . import _job
from ._input import with_levels


def from_wrf(dataset: xr.Dataset, *, scheme: str | None = None) -> xr.Dataset:
    """The case in a `wrfout`, `wrfinput` or `wrfrst` dataset, or in what xwrf makes of one.

    Parameters
    ----------
    dataset
        With any number of times, and its dimensions in any order. If it is lazy, so is the result.
    scheme
        The default is "wsm6" for a file with graupel or hail. Under "wsm5" those join the snow. With either, species
        that were cut from the file are taken as zero, and not refused.

    Returns
    -------
    The scheme's inputs in double precision, on the dataset's other dimensions and then `j`, `k` and `i`. `run` gives
    the same result for it as for the dataset itself. `w_wrf` is W at the middles of the layers, which lifts the air
    under ``rates=True`` or ``updraft="file"``. The attribute `comment` says what was assumed.
    """
    request = _job.NO_REQUEST | {"choices": _job.NO_CHOICES | {"scheme": scheme}, "converts_only": True}
    return _job.execute(with_levels(dataset), request)
