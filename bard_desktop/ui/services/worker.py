"""A worker thread that runs jobs sequentially and delivers their results to the UI thread's event loop."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from bard_desktop.common.errors import BardError, JobCancelledError

logger = logging.getLogger(__name__)


def _ignore_value(value: Any) -> None:
    pass


@dataclass(eq=False)
class Job:
    """A unit of work. `work` runs on the worker thread, and callbacks on the UI thread unless it is `cancelled`."""

    work: Callable[[], Any]
    on_result: Callable[[Any], object] = _ignore_value
    on_progress: Callable[[Any], object] = _ignore_value
    on_error: Callable[[str], object] = _ignore_value
    cancelled: threading.Event = field(default_factory=threading.Event)


class Worker(QObject):
    changed = Signal()
    """Emitted when a job is submitted, cancelled or finished."""

    def __init__(self, name: str, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._loop = asyncio.get_event_loop()
        self._executor = ThreadPoolExecutor(1, thread_name_prefix=name)
        self._jobs: dict[Job, asyncio.Future[Callable[[], object]]] = {}
        self._current_job = Job(lambda: None)
        self._closed = False

    @property
    def is_idle(self) -> bool:
        """Whether every job has returned, including cancelled jobs."""
        return not self._jobs

    def is_active(self, job: Job | None) -> bool:
        """Return whether `job` is queued or running, and not cancelled."""
        return job is not None and job in self._jobs and not job.cancelled.is_set()

    def submit_job(self, job: Job) -> Job:
        if not self._closed:
            self._jobs[job] = self._loop.run_in_executor(self._executor, self._run_job, job)
            self._jobs[job].add_done_callback(partial(self._finish_job, job))
            self.changed.emit()
        return job

    def cancel_job(self, job: Job | None) -> None:
        if job and self.is_active(job):
            job.cancelled.set()
            self.changed.emit()

    def shut_down_thread(self) -> None:
        """Cancel all jobs without waiting. The running job ends at its next `raise_if_cancelled`."""
        self._closed = True
        for job, future in self._jobs.items():
            job.cancelled.set()
            future.cancel()
        self._executor.shutdown(wait=False, cancel_futures=True)

    def raise_if_cancelled(self) -> None:
        """Raise the cancellation error if the running job is cancelled. Jobs must call this frequently."""
        if self._current_job.cancelled.is_set():
            raise JobCancelledError

    def report_progress(self, value: object) -> None:
        """Pass `value` to the running job's `on_progress`. Call it only on the worker thread."""
        self.raise_if_cancelled()
        job = self._current_job
        self._loop.call_soon_threadsafe(lambda: job.cancelled.is_set() or job.on_progress(value))

    def _run_job(self, job: Job) -> Callable[[], object]:
        """Run `job` and return the callback for the UI thread.

        Errors are passed as strings, because a traceback would keep the model in memory.
        """
        self._current_job = job
        try:
            self.raise_if_cancelled()
            return partial(job.on_result, job.work())
        except JobCancelledError:
            return lambda: None
        except BardError as error:
            return partial(job.on_error, str(error))
        except MemoryError:
            return partial(job.on_error, "there is too little memory: close other programs, or choose a smaller model")
        except Exception as error:
            logger.exception("A job raised an unexpected exception")
            return partial(
                job.on_error, f"an unexpected error occurred, but your poem is safe ({type(error).__name__}: {error})"
            )

    def _finish_job(self, job: Job, future: asyncio.Future[Callable[[], object]]) -> None:
        del self._jobs[job]
        if not self._closed:
            if not job.cancelled.is_set():
                future.result()()
            self.changed.emit()
