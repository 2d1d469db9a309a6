import pytest

from bard_desktop.generation.requests import ContinueRequest, InfeasibleRequestError, PlanRequest
from bard_desktop.poem.model import Brief, Person

PLAN = ("the ferry leaves: benches, kiosk", "they walk the dog", "turn: a question about snow", "wire on the gate")


def format_response(items):
    return "Here is a plan:\n" + "".join(f"{number}. **{item}**\n" for number, item in enumerate(items, 1))


def test_draft_plan_retries_after_invalid_response(start_server, create_writer, create_poem, sonnet):
    server = start_server(
        format_response([PLAN[0]] * 4), format_response(PLAN[:3]), format_response([*PLAN, "one more"])
    )
    poem = create_poem(brief=Brief(tone="wry", plan=("an earlier item",)))
    assert create_writer(server).draft_plan(PlanRequest(poem)) == PLAN
    assert len(server.prompts) == 3 and "an earlier item" not in server.prompts[0]
    assert all(text in server.prompts[0] for text in ("Tone: wry", "4 parts", "lines 13–14", sonnet[13]))


def test_draft_plan_reports_missing_item(start_server, create_writer, create_poem):
    with pytest.raises(InfeasibleRequestError, match="no usable plan item 3"):
        create_writer(start_server(format_response(PLAN[:2]))).draft_plan(PlanRequest(create_poem()))


def test_continue_poem_sends_plan_and_enforces_person(start_server, create_writer, create_poem, sonnet):
    third_person_line = sonnet[13].replace("I undo", "they undo")
    server = start_server(f"14. {sonnet[13]}", f"14. {third_person_line}")
    poem = create_poem({13: ""}, brief=Brief(person=Person.THIRD, plan=PLAN))
    assert [line.text for line in create_writer(server).continue_poem(ContinueRequest(poem, 13))] == [third_person_line]
    assert "Person: the third person" in server.prompts[0] and f"Lines 13–14: {PLAN[3]}" in server.prompts[0]
    assert "ruled out by the chosen person" in server.prompts[1]
