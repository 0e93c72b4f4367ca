"""The errors and warnings that callers may want to tell apart."""

import importlib
from types import ModuleType


class DataError(ValueError):
    """The input is malformed, cut short or past a stated limit."""


class ColumnError(KeyError, ValueError):
    """A column does not exist, or a combination of columns is not tracked."""

    # KeyError would print the repr of the message.
    __str__ = ValueError.__str__


class DataWarning(UserWarning):
    """Part of the input was left out."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'this needs {error.name}; in the streament checkout, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
