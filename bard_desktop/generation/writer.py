"""The backend-independent interface through which the UI and the CLI request generated text."""

from collections.abc import Callable, Iterator
from typing import Protocol

from bard_desktop.generation.requests import (
    Candidate,
    ContinueRequest,
    GeneratedLine,
    InfeasibleRequestError,
    LineRequest,
    PlanRequest,
)


class Writer(Protocol):
    """Implemented by `GenerationEngine` and `ServerWriter`. Neither is thread-safe, and both raise `BardError`."""

    @property
    def model_name(self) -> str: ...

    def suggest_lines(
        self, request: LineRequest, on_candidates: Callable[[list[Candidate]], object] = ...
    ) -> list[Candidate]:
        """Return the candidates for `request`, best first. `on_candidates` receives each once, when it is final."""

    def continue_poem(self, request: ContinueRequest) -> Iterator[GeneratedLine]:
        """Yield each line for `request` as soon as it is final."""

    def draft_plan(self, request: PlanRequest) -> tuple[str, ...]:
        """Return the items of a new plan for the poem of `request`."""

    def prefetch_request(self, request: LineRequest, step_count: int = 0) -> None:
        """Optionally precompute part of `request` before the user submits it."""


def request_plan(writer: Writer, request: PlanRequest, is_optional: bool) -> tuple[str, ...]:
    """Return the plan that `writer` drafts. If `is_optional`, return () on `InfeasibleRequestError`."""
    try:
        return writer.draft_plan(request)
    except InfeasibleRequestError:
        if is_optional:
            return ()
        raise
