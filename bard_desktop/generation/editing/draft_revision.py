"""Revision of a generated draft: its least sensible lines are written again, now that both neighbours are known."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import inf

from bard_desktop.generation.config import CONTINUATION, CRITIC, LINE_SUGGESTION
from bard_desktop.generation.constraints.line_context import LineSpec
from bard_desktop.generation.context import GenerationContext
from bard_desktop.generation.editing.instructions import Instruction
from bard_desktop.generation.editing.plan import EditKind, EditPlan, create_line_context
from bard_desktop.generation.editing.rounds import generate_rounds
from bard_desktop.generation.editing.selection import build_literal_candidate, sort_candidates
from bard_desktop.generation.editing.suggestion import run_round
from bard_desktop.generation.lexicon import ALL_SYMBOLS, Lexicon
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.punctuation import get_final_marks, has_sentence_end
from bard_desktop.generation.requests import Candidate, LineRequest, ScorePart
from bard_desktop.generation.scoring.critic import CriticScores
from bard_desktop.prosody.tokenizer import extract_normalized_words

_MIN_SENSE_PART = CriticScores(sense=CRITIC.line_revision_threshold).parts[ScorePart.SENSE]


def select_weak_lines(view: PoemView, candidates: Mapping[int, Candidate]) -> list[int]:
    """Return the indices of the `candidates` with the lowest sense scores, worst first.

    A line that the form repeats, whole or by its end word, is excluded, since other lines would have to change with it.
    """
    form, line_count = view.form, len(view.lines)
    sources = {form.get_copy_source(index, line_count) for index in range(line_count)}
    sources |= {form.get_end_word_source(index) for index in range(line_count)}
    senses = {
        index: candidate.parts[ScorePart.SENSE]
        for index, candidate in candidates.items()
        if index not in sources and candidate.parts.get(ScorePart.SENSE, inf) < _MIN_SENSE_PART
    }
    return sorted(senses, key=senses.__getitem__)[: CONTINUATION.max_line_revision_count]


def build_revision_spec(view: PoemView, line_index: int, lexicon: Lexicon) -> LineSpec:
    """Return the spec of a line that connects to both neighbours as line `line_index` of `view` does."""
    text = view.texts[line_index]
    continues_clause = line_index > 0 and view.texts[line_index - 1].rstrip()[-1:].isalnum()
    first_word = lexicon.look_up_symbols(extract_normalized_words(text)[:1]) if continues_clause else 0
    return LineSpec(first_words=first_word or ALL_SYMBOLS, final_marks=get_final_marks(has_sentence_end(text)))


def revise_line(context: GenerationContext, view: PoemView, line_index: int) -> str | None:
    """Return a sound line that the ranker prefers to line `line_index` of `view`, or None."""
    request_context, text = context.request_context, view.texts[line_index]
    line_context = create_line_context(request_context, view.replace_texts({line_index: ""}), line_index)
    spec = build_revision_spec(view, line_index, request_context.lexicon)
    request = LineRequest(request_context.poem, view.rows[line_index], request_context.options)
    plan = EditPlan(request, EditKind.COMPOSE, line_context, spec, "", Instruction())
    if not (original := build_literal_candidate(plan, text)):
        return None
    context = replace(context, prompt_builder=replace(context.prompt_builder, uses_notes=True))
    search_round = next(generate_rounds(context, plan, LINE_SUGGESTION.beam_count))._replace(literals=[original])
    ranked = run_round(context, plan, search_round, LINE_SUGGESTION.beam_count)
    original = next(candidate for candidate in ranked if candidate.text == original.text)
    # The line below was written to follow the original, and stays.
    min_next_line_score = original.parts[ScorePart.NEXT_LINE] - CONTINUATION.max_next_line_loss
    best, *_ = sort_candidates(line for line in ranked if line.parts[ScorePart.NEXT_LINE] >= min_next_line_score)
    return best.text if not best.is_weak and best.score > original.score + CONTINUATION.revision_margin else None


def revise_draft(
    context: GenerationContext, view: PoemView, candidates: Mapping[int, Candidate]
) -> Iterator[tuple[int, str]]:
    """Yield the index and new text of each improved line. `candidates` are the lines of `view` that may change."""
    for line_index in select_weak_lines(view, candidates):
        if text := revise_line(context, view, line_index):
            view = view.replace_texts({line_index: text})
            yield line_index, text
