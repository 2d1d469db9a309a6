"""Uses the worker's idle time to precompute the most likely next request."""

from bard_desktop.generation.requests import LineRequest
from bard_desktop.ui.services.model_loader import ModelLoader
from bard_desktop.ui.services.worker import Job, Worker

# These steps cost about as much as the prompt's prefill. More would spend CPU time on requests that are never made.
_PREFETCH_STEP_COUNT = 4


class Prefetcher:
    """Runs two jobs per request: the prompt prefill, and then the first search steps."""

    def __init__(self, worker: Worker, loader: ModelLoader) -> None:
        self._worker, self._loader = worker, loader
        self._context_prefetch: tuple[tuple[object, ...], Job] | None = None
        self._search_prefetch: tuple[LineRequest, Job] | None = None

    def submit_jobs(self, request: LineRequest) -> None:
        """Submit the context and search jobs for `request` unless already submitted, and cancel unrelated jobs."""
        self.cancel_unrelated_jobs(request)
        if not self._context_prefetch:
            self._context_prefetch = _get_context_key(request), self._submit_job(request, 0)
        if not self._search_prefetch or self._search_prefetch[0] != request:
            self._search_prefetch = request, self._submit_job(request, _PREFETCH_STEP_COUNT)

    def cancel_unrelated_jobs(self, request: LineRequest) -> None:
        """Cancel the jobs whose results `request` cannot reuse."""
        if self._context_prefetch and self._context_prefetch[0] != _get_context_key(request):
            self.cancel_all_jobs()
        if self._search_prefetch and self._search_prefetch[0] != request:
            self.cancel_search_job()

    def cancel_search_job(self) -> None:
        """Cancel the search prefetch if it is unfinished. A finished one is kept, so that it is not repeated."""
        if self._search_prefetch and self._worker.is_active(self._search_prefetch[1]):
            (_, job), self._search_prefetch = self._search_prefetch, None
            self._worker.cancel_job(job)

    def cancel_all_jobs(self) -> None:
        self.cancel_search_job()
        context_prefetch, self._context_prefetch, self._search_prefetch = self._context_prefetch, None, None
        if context_prefetch:
            self._worker.cancel_job(context_prefetch[1])

    def _submit_job(self, request: LineRequest, step_count: int) -> Job:
        def prefetch_request() -> None:
            if writer := self._loader.writer:
                writer.prefetch_request(request, step_count)

        return self._worker.submit_job(Job(prefetch_request))


def _get_context_key(request: LineRequest) -> tuple[object, ...]:
    """Return the values that determine the prompt before the row of `request`."""
    poem = request.poem
    return request.row, poem.texts[: request.row], poem.title, poem.form, poem.brief, request.options
