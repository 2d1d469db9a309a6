"""Runs the panels' generation requests on the worker thread, one at a time."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from bard_desktop.generation.requests import Candidate, ContinueRequest, GeneratedLine, LineRequest, PlanRequest
from bard_desktop.generation.writer import Writer, request_plan
from bard_desktop.ui.services.download_service import DownloadService
from bard_desktop.ui.services.model_loader import ModelLoader, ModelState
from bard_desktop.ui.services.model_messages import ModelMessages
from bard_desktop.ui.services.prefetcher import Prefetcher
from bard_desktop.ui.services.worker import Job, Worker
from bard_desktop.ui.settings import Settings


class ModelService(QObject):
    """Submits and cancels requests, and owns `loader`, `prefetcher`, `downloads` and `messages`."""

    changed = Signal()
    """Emitted when the model's state, a job or a download changes."""
    download_required = Signal()
    """Emitted when a request needs a model that is not downloaded."""

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker("model", self)
        self.messages = ModelMessages(self)
        self.downloads = DownloadService(settings, self)
        self.loader = ModelLoader(settings, self.worker, self.downloads, self.messages, self)
        self.prefetcher = Prefetcher(self.worker, self.loader)
        self._request: tuple[str, Job] | None = None
        self.worker.changed.connect(self.changed)
        self.downloads.changed.connect(self.changed)
        self.downloads.failed.connect(self.messages.report_error)
        self.loader.changed.connect(self._handle_loader_change)
        self.loader.unloading.connect(self.cancel_request)

    @property
    def task_label(self) -> str:
        """The label of the active request, or "" if there is none."""
        return self._request[0] if self._request and self.worker.is_active(self._request[1]) else ""

    def suggest_lines(
        self, task_label: str, request: LineRequest, on_candidates: Callable[[list[Candidate]], object]
    ) -> bool:
        """Submit `request`, replacing any active one, and pass each batch to `on_candidates`.

        Return False if no model is loading or loaded.
        """
        self.prefetcher.cancel_unrelated_jobs(request)
        return self._submit_request(
            task_label, lambda writer: writer.suggest_lines(request, self.worker.report_progress), on_candidates
        )

    def continue_poem(
        self,
        task_label: str,
        request: ContinueRequest,
        on_line: Callable[[GeneratedLine], object],
        on_finished: Callable[[], object],
    ) -> bool:
        """Submit `request` and pass each line to `on_line`. Return False if no model is loading or loaded."""

        def generate_lines(writer: Writer) -> None:
            for line in writer.continue_poem(request):
                self.worker.report_progress(line)

        self.prefetcher.cancel_all_jobs()
        return self._submit_request(task_label, generate_lines, on_line, on_finished)

    def draft_plan(
        self, task_label: str, request: PlanRequest, on_plan: Callable[[tuple[str, ...]], object], is_optional: bool
    ) -> bool:
        """Submit `request` and pass the result of `request_plan` to `on_plan`. Return False if there is no model."""
        self.prefetcher.cancel_all_jobs()
        return self._submit_request(
            task_label, lambda writer: self.worker.report_progress(request_plan(writer, request, is_optional)), on_plan
        )

    def prefetch_request(self, request: LineRequest) -> None:
        """Precompute part of `request`, if the model is loaded and no request is active."""
        if self.loader.state is ModelState.READY and not self.task_label:
            self.prefetcher.submit_jobs(request)

    def cancel_request(self) -> None:
        """Cancel the active request and any prefetch. Loading continues, because the next request needs the model."""
        self.prefetcher.cancel_all_jobs()
        if self._request:
            self.worker.cancel_job(self._request[1])

    def shut_down_workers(self) -> None:
        self.worker.shut_down_thread()
        self.downloads.worker.shut_down_thread()

    def _submit_request(
        self,
        task_label: str,
        work: Callable[[Writer], Any],
        on_output: Callable[[Any], object],
        on_finished: Callable[[], object] = lambda: None,
    ) -> bool:
        loader, messages = self.loader, self.messages
        if loader.state is ModelState.FAILED:
            loader.load_model()
        if loader.state is ModelState.ABSENT:
            self.download_required.emit()
        if loader.state not in (ModelState.LOADING, ModelState.READY):
            return False
        if self._request:
            self.worker.cancel_job(self._request[1])
        messages.report_status("")
        job = Job(
            lambda: loader.writer and work(loader.writer),
            lambda _: on_finished(),
            lambda update: messages.report_status(update) if isinstance(update, str) else on_output(update),
            messages.report_error,
        )
        self._request = task_label, job
        self.worker.submit_job(job)
        return True

    def _handle_loader_change(self) -> None:
        state, had_request = self.loader.state, bool(self.task_label)
        if state in (ModelState.ABSENT, ModelState.FAILED):
            self.cancel_request()
        self.changed.emit()
        if had_request and state is ModelState.ABSENT:
            self.download_required.emit()
