"""One step at a time, in place."""

from collections.abc import Callable, Mapping
from functools import partial
from numbers import Real
from typing import Any

from . import _arrays, _core
from ._errors import BadValueError, announce
from ._labelled import without_labels


class Scheme:
    """The microphysics, for a model written in Python.

    It may be pickled, used after a fork, and called from many threads on different arrays.

    Parameters
    ----------
    scheme
        "wsm5" or "wsm6".
    edition
        Whose answers WSM5 gives: "wrf4", the default, or "wrf3.0".
    conserve
        Use the variant of wrf4's fall that conserves water.
    parameters
        The scheme's numbers by WRF's names, such as ``{"xncr": 1e8}``.
    constants
        The model's physical constants where they differ from WRF's, such as ``{"cpd": 1005.7}``.
    backend, simd, threads, device
        The processor, which changes no bit: "auto", "cpu" or "gpu"; the instruction set; the number of threads;
        and the number of the GPU.
    """

    __module__ = "wsm5"

    def __init__(
        self,
        scheme: str = "wsm5",
        *,
        edition: str | None = None,
        conserve: bool = False,
        parameters: Mapping[str, float] | None = None,
        constants: Mapping[str, float] | None = None,
        backend: str = "auto",
        simd: str | None = None,
        threads: int = 1,
        device: int = 0,
    ) -> None:
        physics = {
            "scheme": scheme,
            "edition": edition,
            "conserve": bool(conserve),
            "parameters": {**(parameters or {})},
        }
        hardware = {"backend": backend, "simd": simd, "threads": threads, "device": device}
        self._settings: dict[str, Any] = {**physics, "constants": {**(constants or {})}, **hardware}
        self._stepper = _core.Stepper({**physics, "dt": None}, hardware, self._settings["constants"])
        # The pressure on the GPU that was last found to fall with height.
        self._upright: tuple[_arrays.OnGpu, int] | None = None
        announce(self._stepper.notes)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Scheme, **self._settings), ()

    def __repr__(self) -> str:
        return f"Scheme({', '.join(f'{name}={value!r}' for name, value in self._settings.items() if value)})"

    def step(self, dt: float, *, level_axis: int, parameters: Mapping[str, Any] | None = None, **arrays: Any) -> None:
        """Advances the arrays by `dt` seconds, in place.

        Parameters
        ----------
        dt
            The time step, s.
        level_axis
            Which axis of the volumes is the vertical, with level 0 at the ground. All others count columns.
        parameters
            Parameters that have a value in each column, such as ``{"xncr": array}``, shaped as `rain` and of the
            arrays' type and device. The others keep this scheme's values.
        **arrays
            Of NumPy, CuPy or PyTorch, all float32 or all float64. The volumes `th`, `q`, `qc`, `qi`, `qr`, `qs` and
            WSM6's `qg` are changed; `pii`, `den`, `p` and `delz` are read, and may be numbers. The rest are optional.
            Without the level axis: the totals `rain`, `snow` and `graupel`, and this step's `rainncv`, `snowncv`,
            `graupelncv` and `sr`. As volumes: `refl_10cm`, the radii `re_cloud`, `re_ice` and `re_snow`, and any rate,
            such as `praut`.

            A DataArray must be loaded, and its `units`, if it has any, must be the scheme's.

        Raises
        ------
        BadValueError
            If some columns cannot be computed. All the others have been stepped.
        """
        if parameters:
            if unknown := parameters.keys() - self._stepper.parameters:
                raise ValueError(f"{self._settings['scheme']} has no parameter {min(unknown)!r}")
            arrays.update(parameters)
        try:
            if not self._stepper.step(dt, level_axis, arrays):
                given = {name: array for name, array in arrays.items() if array is not None}
                arrays = without_labels(given, level_axis)
                self._step_any(dt, level_axis, _plain_arrays(arrays, level_axis))
        except _core.Fault as fault:
            message, index = fault.args
            raise BadValueError(message.replace("{place}", f"index {tuple(index)}")) from None

    def _step_any(self, dt: float, level_axis: int, arrays: dict[str, Any]) -> None:
        """For arrays that are not NumPy's, or whose layout may need copies."""
        on_gpu = [name for name, array in arrays.items() if _arrays.is_on_gpu(array)]
        if not on_gpu:
            return self._step_with(partial(self._stepper.step, is_upright=True), dt, level_axis, arrays)
        self._check_device(arrays, on_gpu)
        with _arrays.on_device_of(arrays[on_gpu[0]]):
            for name in _core.Stepper.needed_surfaces:
                if name not in arrays and "q" in arrays:
                    lowest = _lowest_level(arrays["q"], level_axis)
                    arrays[name] = _arrays.library(lowest).zeros_like(lowest)
            return self._step_with(self._step_on_gpu, dt, level_axis, arrays)

    def _step_with(self, step: Callable[..., bool], dt: float, level_axis: int, arrays: dict[str, Any]) -> None:
        if "p" in arrays:
            self._check_upright(arrays["p"], level_axis)
        if not step(dt, level_axis, arrays):
            _step_copies(partial(step, dt), level_axis, arrays)

    def _check_device(self, arrays: dict[str, Any], on_gpu: list[str]) -> None:
        for name, array in arrays.items():
            if name not in on_gpu:
                raise TypeError(f"{on_gpu[0]} is on a GPU, but {name} is not")
            device = array.__dlpack_device__()[1] if hasattr(array, "__dlpack_device__") else None
            if device not in (None, self._settings["device"]):
                raise ValueError(f"{name} is on GPU {device}, so it needs a Scheme with device={device}")

    def _check_upright(self, p: Any, level_axis: int) -> None:
        # On a GPU the check costs a wait, so an array is checked only once.
        key = (_arrays.on_gpu(p), level_axis) if _arrays.is_on_gpu(p) else None
        if (key and key == self._upright) or not hasattr(p, "swapaxes") or not -p.ndim <= level_axis < p.ndim:
            return
        levels = p.swapaxes(0, level_axis)
        if (levels[1:] >= levels[:-1]).all() and (levels[1:] > levels[:-1]).any():
            raise ValueError(
                "the levels are stored top down (p rises along level_axis), but level 0 must be at the ground; "
                "pass reversed views"
            )
        self._upright = key

    def _step_on_gpu(self, dt: float, level_axis: int, arrays: dict[str, Any]) -> bool:
        described = {name: _arrays.on_gpu(array) for name, array in arrays.items()}
        stream, *others = {array.stream for array in described.values()}
        if others:
            raise ValueError("the arrays belong to different CUDA streams")
        return self._stepper.step(dt, level_axis, described, stream)


def _plain_arrays(arguments: dict[str, Any], level_axis: int) -> dict[str, Any]:
    """Each argument as an array of NumPy or of a GPU. A number for one that is only read fills a new array."""
    numbers = {n: a for n, a in arguments.items() if n in _core.Stepper.read_only and isinstance(a, Real)}
    arrays = {name: _arrays.unwrapped(name, array) for name, array in arguments.items() if name not in numbers}
    if (q := arrays.get("q")) is not None:
        with _arrays.on_device_of(q):
            for name, number in numbers.items():
                like = _lowest_level(q, level_axis) if name in _core.Stepper.surfaces else q
                arrays[name] = _arrays.library(q).full_like(like, number)
    return arrays


def _lowest_level(volume: Any, level_axis: int) -> Any:
    return volume[(slice(None),) * (level_axis % volume.ndim) + (0, ...)]


def _step_copies(step: Callable[..., bool], level_axis: int, arrays: dict[str, Any]) -> None:
    """Steps packed copies of the arrays that need them, and copies the results back."""
    shape = tuple(arrays["q"].shape)
    level = level_axis % len(shape)
    # The library needs columns side by side, so the levels change places with the last of them if they lie innermost.
    outer = min(level, max((axis for axis, length in enumerate(shape) if length > 1 and axis != level), default=level))
    views = {n: a if n in _core.Stepper.surfaces else a.swapaxes(level, outer) for n, a in arrays.items()}
    copies = {name: _arrays.packed(view) for name, view in views.items()}
    try:
        if not step(outer, copies):
            raise ValueError("the arrays are not aligned")
    except _core.Fault as fault:
        index = fault.args[1]
        index[level], index[outer] = index[outer], index[level]
        raise
    finally:
        for name, view in views.items():
            if copies[name] is not view and name not in _core.Stepper.read_only:
                view[...] = copies[name]
