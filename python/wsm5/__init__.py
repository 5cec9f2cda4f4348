"""WRF's WSM5 and WSM6 cloud microphysics.

`from_wrf`, `from_profile`, `from_sounding` and `case` give a case, which is an xarray Dataset, and `run` steps one.
`processes` evaluates the scheme at single points. `Scheme` steps a model's own arrays in place.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._core import VERSION
from ._errors import BadValueError, InputWarning
from ._scheme import Scheme

if TYPE_CHECKING:
    from ._cases import case, from_sounding
    from ._processes import processes
    from ._profile import from_profile
    from ._run import run
    from ._wrf import from_wrf

__all__ = [
    "BadValueError",
    "InputWarning",
    "Scheme",
    "case",
    "from_profile",
    "from_sounding",
    "from_wrf",
    "processes",
    "run",
]
__version__ = VERSION

# A model that uses only `Scheme` need not wait for xarray to load.
_ON_XARRAY = {
    "case": "._cases",
    "from_profile": "._profile",
    "from_sounding": "._cases",
    "from_wrf": "._wrf",
    "processes": "._processes",
    "run": "._run",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_XARRAY:
        raise AttributeError(f"module 'wsm5' has no attribute {name!r}")
    return getattr(import_module(_ON_XARRAY[name], __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
