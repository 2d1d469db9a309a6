from dataclasses import replace

import pytest

from bard_desktop.common.errors import JobCancelledError
from bard_desktop.generation.config import PLANNING
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.request_context import load_request_context
from bard_desktop.generation.requests import ContinueRequest, GenerationOptions, InfeasibleRequestError, PlanRequest
from bard_desktop.generation.tasks import free_verse, planning
from bard_desktop.generation.writer import request_plan
from bard_desktop.poem.model import Brief, Line, Person, Poem
from bard_desktop.poem.stanzas import split_stanzas
from bard_desktop.prosody.tokenizer import extract_normalized_words

BRIEF = Brief("ferry", "The last boat leaves the island.", person=Person.THIRD, tone="wry")
POEM = Poem(form="aa", brief=BRIEF)
OPTIONS = GenerationOptions(seed=1)


@pytest.fixture
def record_prompts(monkeypatch):
    """Return a function that patches an engine to record its prompts, and returns the list of recorded prompts."""

    def install_recorder(engine):
        prompts, retain_contexts = [], engine.model.retain_contexts
        monkeypatch.setattr(
            engine.model, "retain_contexts", lambda texts: prompts.extend(texts) or retain_contexts(texts)
        )
        return prompts

    return install_recorder


@pytest.mark.parametrize(
    ("text", "expected_item"),
    [
        (" turn: she’s  relieved.", "turn: she's relieved"),
        ("Lines 5–8: gulls on the rail", "gulls on the rail"),
        ("", ""),
        ("gulls", ""),
        ("Here are the parts:", ""),
        ("gulls and " * 30, ""),
        ("He coils a rope, again", ""),
        ("the last boat leaves the island", ""),
        ("an old man finds his doorstep", ""),
        ("my ticket blows away", ""),
        ("two hearts break", ""),
        ("the fucking gulls", ""),
        ("<b>gulls</b> on the rail", ""),
    ],
)
def test_parse_item_normalizes_or_rejects_text(text, expected_item):
    draft = planning.PlanDraft(load_request_context(POEM, GenerationOptions(banned=("heart",))))
    draft.items.append("he coils a rope")
    assert draft.parse_item(text) == expected_item


@pytest.mark.parametrize(
    ("better_item", "worse_item"),
    [
        ("gulls follow the wake", "it is going wrong"),
        ("she lifts the anchor", "he coils the anchor"),
        ("the kiosk closes", "the deck closes"),
    ],
)
def test_score_item_prefers_concrete_new_and_written_words(better_item, worse_item):
    poem = replace(POEM, lines=(Line(), Line("The woman at the kiosk pulls it down")))
    draft = planning.PlanDraft(load_request_context(poem, OPTIONS))
    draft.items.append("he coils a rope")
    assert draft.score_item(better_item) > draft.score_item(worse_item)


def test_draft_plan_depends_only_on_seed_brief_and_lines(engine, record_prompts, sonnet):
    poem, prompts = replace(POEM, lines=(Line(sonnet[0]),)), record_prompts(engine)
    plan = engine.draft_plan(PlanRequest(poem, OPTIONS))
    assert len(set(plan)) == 2 and all(plan)
    assert prompts[0].endswith(f"island. {sonnet[0]}\nPerson: third\nTone: wry\nPlan:\n")
    planned_poem = replace(poem, brief=replace(BRIEF, plan=plan, author="keats"))
    assert engine.draft_plan(PlanRequest(planned_poem, OPTIONS)) == plan
    assert engine.draft_plan(PlanRequest(poem, GenerationOptions(seed=2))) != plan


def test_draft_plan_is_cancellable(engine, monkeypatch):
    def raise_cancellation():
        raise JobCancelledError

    monkeypatch.setattr(engine.model, "raise_if_cancelled", raise_cancellation)
    with pytest.raises(JobCancelledError):
        engine.draft_plan(PlanRequest(POEM))


def test_request_plan_fails_on_overlong_samples_unless_optional(engine, monkeypatch):
    monkeypatch.setattr(planning, "PLANNING", replace(PLANNING, max_token_count=1))
    with pytest.raises(InfeasibleRequestError, match="135M drafted no usable plan item 1"):
        request_plan(engine, PlanRequest(POEM), is_optional=False)
    assert request_plan(engine, PlanRequest(POEM), is_optional=True) == ()


@pytest.mark.parametrize(
    ("is_tuned", "expected_ending"),
    [
        (True, "island.\nPerson: third\nTone: wry\nPoem:\n(plan: the quay)\n"),
        (False, "island. the quay; the wake\nPerson: third\nTone: wry\nPoem:\n"),
    ],
)
def test_build_prefix_includes_person_tone_and_plan(engine, record_prompts, monkeypatch, is_tuned, expected_ending):
    monkeypatch.setattr(engine.model, "tuned", is_tuned)
    poem, prompts = replace(POEM, brief=replace(BRIEF, plan=("the quay", "the wake"))), record_prompts(engine)
    context = engine.create_context(poem, OPTIONS)
    context.prompt_builder.build_prefix(PoemView.from_poem(poem, 0, context.request_context.pronouncer), 0)
    assert prompts[0].endswith(expected_ending)


def test_continue_poem_follows_plan_and_person_in_free_verse(engine, monkeypatch):
    notes = []
    format_plan_note = free_verse.format_plan_note
    monkeypatch.setattr(engine.model, "tuned", True)
    monkeypatch.setattr(free_verse, "format_plan_note", lambda item: notes.append(item) or format_plan_note(item))
    monkeypatch.setattr(free_verse, "FREE_VERSE", replace(free_verse.FREE_VERSE, max_word_count=20))
    brief = Brief(summary="I miss my mother, and I tell her so.", person=Person.THIRD, plan=("tea", "rain", "a bus"))
    poem = Poem(form="free", brief=brief)
    for line in engine.continue_poem(ContinueRequest(poem, options=OPTIONS)):
        poem = line.apply_to_poem(poem)
    assert notes == ["rain", "a bus"] and len(split_stanzas(poem)) == 3
    assert {"i", "me", "my", "we"}.isdisjoint(extract_normalized_words(" ".join(poem.texts)))
