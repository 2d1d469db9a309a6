"""The log file that a user can attach to a bug report.

The file must contain no verse, titles, names or user paths. Exception messages can quote all of these, so the formatter
writes only an exception's type and stack, and redacts every log argument that could be user text.
"""

import logging
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from enum import Enum
from numbers import Number
from pathlib import Path
from typing import Any
lazy import platform
lazy from importlib import metadata
lazy from logging.handlers import RotatingFileHandler

from bard_desktop.common.paths import get_user_directory

MAX_LOG_BYTES = 500_000
BACKUP_COUNT = 1

_PACKAGE_NAME = "bard_desktop"
# asyncio and qasync report uncaught exceptions in tasks and callbacks through their loggers.
_LOGGER_NAMES = (_PACKAGE_NAME, "asyncio", "qasync")
_MAX_STACK_DEPTH = 60
# Matches a device, an error code or a hub model name, but no phrase or absolute path.
_IDENTIFIER = re.compile(r"\w[\w.:+-]*(?:/[\w.+-]+)?", re.ASCII)

logger = logging.getLogger(__name__)


def get_log_path() -> Path:
    return get_user_directory() / "logs" / "bard.log"


@contextmanager
def capture_logs() -> Iterator[None]:
    """Write records of level INFO and above, and uncaught exceptions on any thread, to `get_log_path()`.

    Warnings and errors also go unredacted to standard error. No file is created until there is a record to write.
    """
    stderr_handler = logging.StreamHandler()
    stderr_handler.setLevel(logging.WARNING)
    # The interpreter prints uncaught exceptions itself.
    stderr_handler.addFilter(lambda record: record.name != __name__)
    with ExitStack() as cleanup:
        for handler in (_LogFileHandler(get_log_path()), stderr_handler):
            for source in map(logging.getLogger, _LOGGER_NAMES):
                source.addHandler(handler)
                cleanup.callback(source.removeHandler, handler)
        package_logger = logging.getLogger(_PACKAGE_NAME)
        cleanup.callback(package_logger.setLevel, package_logger.level)
        package_logger.setLevel(logging.INFO)
        # Qt passes an exception in a slot to `sys.excepthook`, and continues.
        _wrap_hook(cleanup, sys, "excepthook", lambda _type, error, _traceback: error)
        _wrap_hook(cleanup, sys, "unraisablehook", lambda arguments: arguments.exc_value)
        _wrap_hook(cleanup, threading, "excepthook", lambda arguments: arguments.exc_value)
        try:
            yield
        except Exception:
            logger.exception("Uncaught exception")
            raise


def _wrap_hook(cleanup: ExitStack, owner: object, name: str, get_error: Callable[..., BaseException | None]) -> None:
    """Wrap the exception hook `name` of `owner` to log each exception. `cleanup` restores the original hook."""
    previous_hook = getattr(owner, name)

    def log_exception(*arguments: Any) -> None:
        logger.error("Uncaught exception", exc_info=get_error(*arguments))
        previous_hook(*arguments)

    setattr(owner, name, log_exception)
    cleanup.callback(setattr, owner, name, previous_hook)


class _LogFileHandler(logging.Handler):
    """A handler that reopens the file per record, because multiple processes can write to it and rotate it."""

    def __init__(self, path: Path) -> None:
        super().__init__(logging.INFO)
        self._path = path
        self._has_written = False

    def emit(self, record: logging.LogRecord) -> None:
        # Neither an unwritable log nor a malformed log call may fail the operation that is logged.
        with suppress(OSError, TypeError, ValueError):
            text = _format_record(record)
            if not self._has_written:
                text = f"{_describe_environment()}\n{text}"
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(RotatingFileHandler(self._path, "a", MAX_LOG_BYTES, BACKUP_COUNT, "utf-8")) as file_handler:
                file_handler.handleError = lambda record: None  # type: ignore[method-assign]
                file_handler.emit(logging.makeLogRecord({"msg": text}))
            self._has_written = True


def _describe_environment() -> str:
    version = next((distribution.version for distribution in metadata.distributions(name=_PACKAGE_NAME)), "(source)")
    system = f"{platform.system()} {platform.release()} {platform.machine()}"
    return f"Bard {version}, Python {platform.python_version()}, {system}"


def _format_record(record: logging.LogRecord) -> str:
    # Other libraries interpolate the repr of callback arguments into their messages.
    if record.name.partition(".")[0] != _PACKAGE_NAME or not isinstance(record.msg, str):
        message = "<redacted>"
    elif isinstance(record.args, Mapping):
        message = record.msg
    else:
        message = record.msg % tuple(map(_redact_argument, record.args)) if record.args else record.msg
    header = f"{logging.Formatter().formatTime(record)} {record.process} {record.levelname} {record.name}: {message}"
    error = record.exc_info[1] if record.exc_info else None
    return "\n".join([header, *_format_exception(error, visited=set())])


def _redact_argument(value: object) -> object:
    """Return `value` if it is a number, an enum member or an identifier, otherwise its type name."""
    if value is None or isinstance(value, Number | Enum) or (isinstance(value, str) and _IDENTIFIER.fullmatch(value)):
        return value
    return f"<{type(value).__name__}>"


def _format_exception(error: BaseException | None, visited: set[int]) -> Iterator[str]:
    """Yield the type and stack of `error` and of its causes. Frames omit paths, which contain the user name."""
    if error is None or id(error) in visited:
        return
    visited.add(id(error))
    error_number = f" (errno {error.errno})" if isinstance(error, OSError) and isinstance(error.errno, int) else ""
    yield f"  {type(error).__module__}.{type(error).__qualname__}{error_number}"
    for frame, line_number in list(traceback.walk_tb(error.__traceback__))[-_MAX_STACK_DEPTH:]:
        yield f"    {frame.f_globals.get('__name__')}:{line_number} in {frame.f_code.co_qualname}"
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for related_error in (*members, error.__cause__ or error.__context__):
        yield from _format_exception(related_error, visited)
