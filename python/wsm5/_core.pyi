from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, TypedDict

from numpy.typing import NDArray

_Labels = list[tuple[str, str]]
_Notes = list[tuple[bool, str]]
_Made = tuple[list[NDArray[Any]], _Notes]

class Column(TypedDict):
    fields: list[tuple[str, _Labels, list[float]]]
    updraft: tuple[list[float], NDArray[Any]] | None
    attributes: dict[str, Any]
    duration: float

VERSION: str

class Fault(ValueError): ...

class Stepper:
    needed_surfaces: ClassVar[list[str]]
    surfaces: ClassVar[list[str]]
    read_only: ClassVar[list[str]]
    notes: _Notes
    def __init__(
        self, choices: Mapping[str, Any], hardware: Mapping[str, Any], constants: dict[str, float]
    ) -> None: ...
    @staticmethod
    def check_units(name: str, units: str) -> None: ...
    def step(
        self, dt: float, level_axis: int, arrays: dict[str, Any], stream: int | None = None, is_upright: bool = False
    ) -> bool: ...

class Source:
    needed: list[str]
    notes: _Notes
    is_wrf: bool
    is_double: bool
    levels: int
    position: list[str] | None
    fields: list[tuple[str, bool, _Labels]]
    def __init__(self, variables: Sequence[Any], attributes: dict[str, Any], choices: Mapping[str, Any]) -> None: ...
    def wind_names(self) -> tuple[str, str | None] | None: ...
    def settings(self, choices: Mapping[str, Any]) -> tuple[dict[str, Any], _Notes]: ...
    def convert(self, arrays: list[NDArray[Any]], threads: int) -> _Made: ...
    def convert_wind(self, w: NDArray[Any]) -> _Made: ...

class Plan:
    steps: int
    variables: list[tuple[str, bool, bool, bool, _Labels]]
    attributes: dict[str, Any]
    time_bounds: list[list[float]]
    forcing_times: list[float]
    pulse: NDArray[Any] | None
    def __init__(self, source: Source, request: Mapping[str, Any]) -> None: ...
    def check(self, members: list[dict[str, float]]) -> None: ...
    def run(
        self,
        arrays: list[NDArray[Any]],
        members: list[dict[str, float]],
        hardware: Mapping[str, Any],
        progress: Callable[[int], object] | None,
    ) -> _Made: ...

def kid_case(name: str) -> Column: ...
def sounding(text: bytes, levels: int | None, top: float | None) -> Column: ...
def direction(dimension: str) -> str | None: ...
def attributes_of(name: str) -> _Labels: ...
def time_attributes() -> _Labels: ...
def nearest(lat: NDArray[Any], lon: NDArray[Any], place: Sequence[float]) -> list[int]: ...
