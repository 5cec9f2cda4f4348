"""How faults and doubts reach the user."""

import inspect
import warnings
from collections.abc import Iterable

# Whether it is a warning, and its text.
Note = tuple[bool, str]


class BadValueError(ValueError):
    """A value that the scheme cannot take. The message names the field and the place."""

    __module__ = "wsm5"


class InputWarning(UserWarning):
    """The input was used, but the answer may not be what is wanted."""

    __module__ = "wsm5"


def warn(text: str) -> None:
    """Warns at the line that called this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(f"input: {text}", InputWarning, stacklevel=level)


def announce(notes: Iterable[Note]) -> list[str]:
    """Raises those of the library's notes that are warnings, and returns the texts of all."""
    texts = []
    for is_warning, text in notes:
        if is_warning:
            warn(text)
        texts.append(text)
    return texts
