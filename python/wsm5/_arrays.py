"""Arrays of NumPy, CuPy and PyTorch, through what they have in common."""

import sys
from contextlib import AbstractContextManager, nullcontext
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

# The CUDA array interface's name for the default stream, which the driver also knows as 0.
_DEFAULT_STREAM = 1


class OnGpu(NamedTuple):
    """The address and layout of an array in a GPU's memory, as `_core` reads it."""

    start: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    size: int
    is_writable: bool
    is_native: bool
    dtype: np.dtype[Any]
    stream: int


def library(array: Any) -> ModuleType:
    """The package that an array belongs to."""
    packages = (cls.__module__.partition(".")[0] for cls in reversed(type(array).__mro__))
    return sys.modules[next((package for package in packages if package != "builtins"), "builtins")]


def is_on_gpu(array: Any) -> bool:
    return hasattr(array, "__cuda_array_interface__")


def on_device_of(array: Any) -> AbstractContextManager[object]:
    """A context in which new arrays are made on this one's GPU. CuPy would make them on the current one."""
    return array.device if library(array).__name__ == "cupy" else nullcontext()


def unwrapped(name: str, array: Any) -> Any:
    """The same memory as an array of NumPy or of a GPU."""
    if any(hasattr(array, attribute) for attribute in ("magnitude", "unit", "units")):
        raise TypeError(
            f"{name} is a {type(array).__name__}, but a step in place needs plain numbers; "
            "convert it to the scheme's units and pass its magnitude"
        )
    if isinstance(array, np.ndarray):
        return np.asarray(array)
    if getattr(array, "requires_grad", False):
        raise TypeError(f"{name} requires a gradient, but none passes through a step; pass {name}.detach()")
    if is_on_gpu(array):
        return array
    # Through DLPack, older releases of NumPy and of PyTorch give a read-only array.
    if library(array).__name__ == "torch":
        return array.numpy()
    if hasattr(array, "__dlpack__"):
        return np.from_dlpack(array)
    raise TypeError(f"{name} is a {type(array).__name__}, but a step in place needs an array in memory")


def on_gpu(array: Any) -> OnGpu:
    interface = array.__cuda_array_interface__
    (start, is_read_only), dtype = interface["data"], np.dtype(interface["typestr"])
    shape = tuple(interface["shape"])
    strides = interface.get("strides") or _packed_strides(shape, dtype.itemsize)
    stream = interface.get("stream")
    # PyTorch's interface does not name the stream.
    if stream is None and (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        stream = torch.cuda.current_stream(array.device).cuda_stream
    stream = 0 if stream in (None, _DEFAULT_STREAM) else stream
    size = dtype.itemsize if dtype.kind == "f" else 0
    return OnGpu(start, shape, tuple(strides), size, not is_read_only, dtype.isnative, dtype, stream)


def _packed_strides(shape: tuple[int, ...], size: int) -> list[int]:
    strides: list[int] = []
    for length in reversed(shape):
        strides.insert(0, size)
        size *= length
    return strides


def packed(array: Any) -> Any:
    """The array itself if it is packed in C's order, and otherwise such a copy on the same device."""
    if isinstance(array, np.ndarray):
        return np.require(array, array.dtype.newbyteorder("="), ["C_CONTIGUOUS", "ALIGNED"])
    return array.contiguous() if hasattr(array, "contiguous") else library(array).ascontiguousarray(array)


def shares_memory(*pair: Any) -> bool:
    """Whether two arrays have a byte in common. NumPy tells that from the addresses alone, so also on a GPU."""

    def addresses(array: OnGpu) -> Any:
        layout = {"shape": array.shape, "strides": array.strides, "typestr": array.dtype.str}
        return np.asarray(SimpleNamespace(__array_interface__={"data": (array.start, True), "version": 3, **layout}))

    return np.shares_memory(*(addresses(array) if isinstance(array, OnGpu) else array for array in pair))
