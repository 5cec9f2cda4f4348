"""WRF's WSM5 and WSM6 cloud microphysics.

`from_wrf`, `case` and `from_sounding` give a case, which is an xarray Dataset, and `run` steps one.
`Scheme` steps a model's own arrays in place.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._core import VERSION
from ._errors import BadValueError, InputWarning
from ._scheme import Scheme

if TYPE_CHECKING:
    from ._cases import case, from_sounding
    from ._run import run
    from ._wrf import from_wrf

__all__ = ["BadValueError", "InputWarning", "Scheme", "case", "from_sounding", "from_wrf", "run"]
__version__ = VERSION

# A model that uses only `Scheme` need not wait for xarray to load.
_ON_XARRAY = {"case": "._cases", "from_sounding": "._cases", "from_wrf": "._wrf", "run": "._run"}


def __getattr__(name: str) -> Any:
    if name not in _ON_XARRAY:
        raise AttributeError(f"module 'wsm5' has no attribute {name!r}")
    return getattr(import_module(_ON_XARRAY[name], __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
