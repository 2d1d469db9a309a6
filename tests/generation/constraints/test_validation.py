"""Validation and scoring of arbitrary text, without a model."""

import pytest

from bard_desktop.generation.config import SCORING
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.constraints.validation import is_existing_line_valid, validate_line
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.request_context import load_request_context
from bard_desktop.generation.requests import GenerationOptions, ScorePart
from bard_desktop.generation.scoring.line_scorer import LineScorer, build_candidate
from bard_desktop.poem.model import Line, Poem

UNMETRICAL_TEXT = "Elephant umbrella terrible bark"


def create_line_context(texts, line_index):
    poem = Poem(lines=tuple(map(Line, texts)), form="shakespearean")
    request_context = load_request_context(poem, GenerationOptions())
    view = PoemView.from_poem(poem, line_index, request_context.pronouncer)
    return LineContext(request_context, view, line_index, must_end_sentence=False)


def test_validate_line_reports_rhyme_kind_by_partner(sonnet):
    line = validate_line(create_line_context(sonnet, 2), LineSpec(), "A dog begins to whimper and to bark.")
    assert line.rhyme_kinds == {0: "perfect"}


@pytest.mark.parametrize("text", [UNMETRICAL_TEXT, "A man is stacking benches in the road."])
def test_validate_line_rejects_wrong_meter_or_rhyme(sonnet, text):
    assert validate_line(create_line_context(sonnet, 2), LineSpec(), text) is None
    assert not is_existing_line_valid(create_line_context([*sonnet[:2], text], 2))


def test_validate_line_ignores_meter_for_lenient_spec(sonnet):
    assert validate_line(create_line_context(sonnet, 2), LineSpec(lenient=True), UNMETRICAL_TEXT)


def test_line_scorer_penalizes_trigrams_repeated_from_context(sonnet):
    line_context, spec = create_line_context(sonnet, 2), LineSpec()

    def score_text(text):
        line = validate_line(line_context, spec, text)
        symbols = line_context.request_context.lexicon.encode_words(text)
        return build_candidate(
            line_context, spec, line, LineScorer(line_context).compute_score_parts(spec, line, symbols)
        )

    original, repetitive = score_text(sonnet[2]), score_text("We walk along the water to the park.")
    assert repetitive.parts[ScorePart.STYLE] < original.parts[ScorePart.STYLE]
    assert original.rhyme == "perfect rhyme with “dark” in line 1"


@pytest.mark.parametrize(
    ("partner", "is_penalized"),
    [("A blackbird settles in the apple tree", True), ("My nails were filed and smoothed away with emery", False)],
)
def test_line_scorer_penalizes_feminine_ending_of_promoted_rhyme(partner, is_penalized):
    line_context = create_line_context([partner, "", ""], 2)
    line = validate_line(line_context, LineSpec(), "And all that I have left of her is memory")
    meter_score = LineScorer(line_context).compute_score_parts(LineSpec(), line, [])[ScorePart.METER]
    assert (meter_score < -SCORING.extra_syllable_penalty) == is_penalized
