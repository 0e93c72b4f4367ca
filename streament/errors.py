"""The errors and warnings that callers may want to tell apart."""

import importlib
import os
import warnings
from collections.abc import Sequence
from types import ModuleType

_PACKAGE = os.path.dirname(__file__) + os.sep


class DataError(ValueError):
    """The input is malformed, cut short or past a stated limit."""


class ColumnError(KeyError, ValueError):
    """A column does not exist, or a combination of columns is not tracked."""

    def __init__(self, message: str, known: Sequence[object] = ()) -> None:
        super().__init__(message)
        self.known = known  # the columns that there are

    # KeyError would print the repr of the message.
    __str__ = ValueError.__str__


class UsageError(ValueError):
    """The options of a call do not go together, or not with its sources."""


class DataWarning(UserWarning):
    """Part of the input was left out."""


def warn(message: str) -> None:
    """Give a DataWarning, as coming from the line that called the library."""
    import inspect

    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(DataWarning(message), stacklevel=level)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'this needs {error.name}; in the streament checkout, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
