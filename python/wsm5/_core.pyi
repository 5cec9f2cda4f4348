from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from numpy.typing import NDArray

_Labels = list[tuple[str, str]]
_Notes = list[tuple[bool, str]]
Case = tuple[list[tuple[str, tuple[list[str], NDArray[Any], dict[str, Any]]]], dict[str, Any], _Notes]

GRAVITY: float
IS_SET: str
VERSION: str

class Fault(ValueError): ...

class Stepper:
    needed_surfaces: ClassVar[list[str]]
    surfaces: ClassVar[list[str]]
    read_only: ClassVar[list[str]]
    parameters: list[str]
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
    air: list[str]
    is_wrf: bool
    position: list[tuple[str, float]] | None
    time_dimension: str | None
    has_history: bool
    def __init__(
        self,
        variables: Sequence[Any],
        attributes: dict[str, Any],
        small: dict[str, list[Any]],
        choices: Mapping[str, Any],
    ) -> None: ...
    @staticmethod
    def is_small(name: str, length: int) -> bool: ...
    def time_index(self, choice: str) -> tuple[int, _Notes]: ...

class Job:
    inputs: list[str]
    notes: _Notes
    steps: int
    levels: int
    variables: list[tuple[str, bool, bool, bool, _Labels]]
    shared_parameters: list[tuple[str, float, _Labels]]
    by_column: list[str]
    time_bounds: list[list[float]]
    time_attributes: _Labels
    forcing_times: list[float]
    own_updraft: str | None
    pulse: NDArray[Any] | None
    def __init__(self, source: Source, request: Mapping[str, Any]) -> None: ...
    def attributes(self, notes: list[str]) -> dict[str, Any]: ...
    def run(
        self,
        arrays: dict[str, NDArray[Any]],
        axes: tuple[Sequence[int], Sequence[int]],
        hardware: Mapping[str, Any],
        progress: Callable[[int], object] | None,
    ) -> tuple[dict[str, NDArray[Any]], _Notes]: ...

def kid_case(name: str) -> Case: ...
def sounding(text: bytes, levels: int | None, top: float | None) -> Case: ...
def direction(dimension: str) -> str | None: ...
def attributes_of(name: str) -> _Labels: ...
def volume_names() -> list[str]: ...
def check_parameter(name: str, values: list[float]) -> None: ...
def parameter_labels(name: str) -> _Labels | None: ...
def nearest(lat: NDArray[Any], lon: NDArray[Any], place: Sequence[float]) -> list[int]: ...
def unit_conversion(name: str, given: str, ours: str) -> tuple[float, float]: ...
def profile_units() -> list[tuple[str, str]]: ...
def profile_outputs(
    arrays: dict[str, NDArray[Any]], levels: int | None, top: float | None
) -> tuple[list[tuple[str, _Labels]], int, dict[str, Any]]: ...
def profile_columns(arrays: dict[str, NDArray[Any]], levels: int | None, top: float | None) -> NDArray[Any]: ...
def process_units() -> list[tuple[str, str]]: ...
def process_outputs(scheme: str, dt: float, parameters: list[str]) -> tuple[list[list[str]], _Notes]: ...
def processes(
    scheme: str, dt: float, inputs: dict[str, NDArray[Any]], parameters: dict[str, NDArray[Any]]
) -> NDArray[Any]: ...
