"""Lets Ctrl-C stop the chunks that dask's threads are computing.

Only the main thread gets the `KeyboardInterrupt`, and dask then leaves its workers running.
"""

import sys
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextvars import ContextVar
from functools import partial
from typing import Any

# How many of dask's computations Ctrl-C has ended, and how many it had when this thread's chunk began.
_interruptions = 0
_interruptions_before_chunk: ContextVar[int] = ContextVar("wsm5_interruptions_before_chunk")


def interruptible(compute_chunk: Callable[..., Any]) -> Callable[..., Any]:
    """The same function, for dask to call. A run inside it stops when Ctrl-C ends the computation."""
    from dask.callbacks import Callback

    Callback(finish=_count_interruption).register()
    return partial(_wsm5_chunk, compute_chunk)


def raise_if_interrupted() -> None:
    """`_core` calls this several times a second during a run."""
    if _interruptions_before_chunk.get(_interruptions) != _interruptions:
        raise CancelledError("Ctrl-C has ended the computation that needed this chunk")


def _count_interruption(*_: object) -> None:
    global _interruptions
    _interruptions += isinstance(sys.exception(), KeyboardInterrupt)


def _wsm5_chunk(compute_chunk: Callable[..., Any], *arrays: Any) -> Any:
    token = _interruptions_before_chunk.set(_interruptions)
    try:
        return compute_chunk(*arrays)
    finally:
        _interruptions_before_chunk.reset(token)
