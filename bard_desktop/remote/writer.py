"""The `Writer` that generates with a server's model."""

from collections.abc import Callable, Iterator

from bard_desktop.generation.editing.plan import plan_edit
from bard_desktop.generation.editing.selection import sort_candidates
from bard_desktop.generation.request_context import load_request_context
from bard_desktop.generation.requests import (
    Candidate,
    ContinueRequest,
    GeneratedLine,
    GenerationOptions,
    LineRequest,
    PlanRequest,
)
from bard_desktop.generation.tasks.voice_forms import apply_voice_form
from bard_desktop.generation.writer import Writer
from bard_desktop.remote.client import ServerClient, select_model
from bard_desktop.remote.continuation import PoemLoop
from bard_desktop.remote.planning import draft_plan
from bard_desktop.remote.session import ServerSession
from bard_desktop.remote.suggestion import suggest_lines


class ServerWriter:
    def __init__(
        self,
        client: ServerClient,
        model_name: str,
        notify_user: Callable[[str], None] = lambda message: None,
        repair_writer: Writer | None = None,
    ) -> None:
        """Construction does not contact the server. `repair_writer` repairs lines that violate only meter or rhyme."""
        self.model_name = model_name
        self._client, self._notify_user, self._repair_writer = client, notify_user, repair_writer

    def _create_session(self, options: GenerationOptions) -> ServerSession:
        # Checked for every request, because a name can be reassigned to a cloud model while Bard is open.
        model_name = select_model(self._client, self.model_name)
        return ServerSession(self._client, model_name, options, self._notify_user, self._repair_writer)

    def suggest_lines(
        self, request: LineRequest, on_candidates: Callable[[list[Candidate]], object] = lambda candidates: None
    ) -> list[Candidate]:
        plan, candidates = plan_edit(load_request_context(request.poem, request.options), request), []
        for candidate in suggest_lines(self._create_session(request.options), plan):
            candidates.append(candidate)
            on_candidates([candidate])
        return sort_candidates(candidates)

    def continue_poem(self, request: ContinueRequest) -> Iterator[GeneratedLine]:
        request = apply_voice_form(request)
        loop = PoemLoop(load_request_context(request.poem, request.options), request)
        yield from loop.generate_lines(self._create_session(request.options))

    def draft_plan(self, request: PlanRequest) -> tuple[str, ...]:
        request = request.remove_unused_fields()
        request_context = load_request_context(request.poem, request.options)
        return draft_plan(self._create_session(request.options), request_context)

    def prefetch_request(self, request: LineRequest, step_count: int = 0) -> None:
        """Do nothing, because poem text is sent to the server only for an explicit request."""
