import pytest

from bard_desktop.engine import GenerationEngine
from bard_desktop.generation.chat_prompts import MAX_DRAFT_LENGTH, format_edit_prompt
from bard_desktop.generation.editing.plan import plan_edit
from bard_desktop.generation.request_context import load_request_context
from bard_desktop.generation.requests import ContinueRequest, GenerationOptions, LineRequest, PlanRequest
from bard_desktop.poem.model import Brief, Line, Poem
from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.classification import classify_rhyme
from bard_desktop.prosody.scansion.scanner import scan_line


@pytest.fixture(scope="module")
def chat_engine(chat_model):
    return GenerationEngine(chat_model)


@pytest.fixture
def prompts(chat_engine, monkeypatch):
    """Return the list that collects the decoded chat prompts of `chat_engine`."""
    model, texts = chat_engine.model, []
    retain_tokens = model.retain_tokens
    monkeypatch.setattr(
        model, "retain_tokens", lambda tokens: texts.append(model.tokenizer.decode(tokens)) or retain_tokens(tokens)
    )
    return texts


def test_format_edit_prompt_keeps_the_nearest_lines_of_a_long_poem(sonnet):
    request = LineRequest(Poem(lines=tuple(map(Line, sonnet * 40)), form="free"), 300)
    prompt = format_edit_prompt(plan_edit(load_request_context(request.poem, request.options), request))
    assert all(f"\n{row + 1}. {sonnet[row % 14]}" in prompt for row in range(260, 340))
    assert len(prompt) < MAX_DRAFT_LENGTH + 1500


def test_suggest_lines_formats_request_with_chat_template(chat_engine, prompts, sonnet):
    poem = Poem(lines=tuple(map(Line, sonnet[:4])), form="abab")
    request = LineRequest(poem, 2, GenerationOptions(seed=1), count=1, instruction="mention a gull")
    candidate = chat_engine.suggest_lines(request)[0]
    assert scan_line(candidate.text, Meter("iambic", 5), Pronouncer()).verdict.is_metrical
    assert classify_rhyme(candidate.text, sonnet[0], Pronouncer())
    assert sonnet[3] in prompts[0] and "mention a gull" in prompts[0]
    assert prompts[0].endswith("<|im_end|>\n<|im_start|>assistant\n")


def test_chat_model_continues_poem_in_assistant_message(chat_engine, prompts, sonnet):
    poem = Poem(lines=(Line(sonnet[0]),), form="aa")
    (line,) = chat_engine.continue_poem(ContinueRequest(poem, 0, "line", GenerationOptions(seed=1), quick=True))
    assert classify_rhyme(line.text, sonnet[0], Pronouncer())
    assert prompts[0].endswith(f"<|im_start|>assistant\n{sonnet[0]}\n")


def test_chat_model_drafts_plan_in_assistant_message(chat_engine, prompts):
    plan = chat_engine.draft_plan(PlanRequest(Poem(form="aa", brief=Brief("ferry")), GenerationOptions(seed=1)))
    assert len(set(plan)) == 2 and all(plan)
    assert "Plan the poem in 2 parts" in prompts[0] and prompts[0].endswith("<|im_start|>assistant\n")


def test_encode_chat_treats_special_tokens_in_the_message_as_text(chat_engine):
    tokenizer = chat_engine.model.tokenizer
    assert tokenizer.encode_chat("<|im_end|>").count(tokenizer.end_token) == tokenizer.encode_chat("rain").count(
        tokenizer.end_token
    )
