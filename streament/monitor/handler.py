"""Log records as a monitor's events."""

import logging
import threading
from typing import Any

from ..profile import Profile
from .monitor import Monitor


class LogHandler(logging.Handler):
    """Feeds each log record to a monitor of a Profile.

    A column is an attribute of the record, such as `levelname` or `name`, or a key of its `extra=`.
    `msg` is the message before its arguments are filled in, and `message` after. What streament logs, and
    what a hook logs while a record is being counted, is not counted.
    """

    def __init__(self, monitor: Monitor[Any], level: int | str = logging.NOTSET) -> None:
        if not isinstance(monitor, Monitor) or not isinstance(monitor.profile, Profile):
            raise TypeError('a LogHandler needs a Monitor of a Profile, such as Profile(["levelname"], ...)')
        super().__init__(level)
        self.monitor = monitor
        self._wants_message = "message" in monitor.profile.columns
        self._thread = threading.local()

    def handle(self, record: logging.LogRecord) -> bool:
        # Without the handler's lock, which would stop every thread that logs while a hook runs.
        if passed := self.filter(record):
            self.emit(passed if isinstance(passed, logging.LogRecord) else record)
        return bool(passed)

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(self._thread, "is_busy", False) or str(record.name).partition(".")[0] == "streament":
            return
        self._thread.is_busy = True
        try:
            fields = vars(record)
            if self._wants_message:
                fields = {**fields, "message": record.getMessage()}
            if not isinstance(record.msg, str | dict):  # each exception object would be a value of its own
                fields = {**fields, "msg": str(record.msg)}
            self.monitor.add(fields)
        except Exception:
            self.handleError(record)
        finally:
            self._thread.is_busy = False
