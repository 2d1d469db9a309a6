"""The loop that requests a poem's plan from a server and checks its items."""

from contextlib import closing

from bard_desktop.generation.config import PLANNING
from bard_desktop.generation.request_context import RequestContext
from bard_desktop.generation.tasks.planning import PlanDraft
from bard_desktop.remote.session import ServerSession


def draft_plan(session: ServerSession, request_context: RequestContext) -> tuple[str, ...]:
    """Return the first response whose items are all valid. Raises `ServerError` or `InfeasibleRequestError`."""
    draft = PlanDraft(request_context)
    prompt = draft.format_chat_prompt()
    for _ in range(PLANNING.max_attempts):
        draft.items.clear()
        with closing(session.request_lines(prompt, len(draft.sections))) as lines:
            for line in lines:
                if not (item := draft.parse_item(line.text)):
                    break
                draft.items.append(item)
        if draft.is_complete:
            return tuple(draft.items)
    raise draft.create_item_error(session.model_name)
