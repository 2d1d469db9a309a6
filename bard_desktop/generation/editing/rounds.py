"""The search rounds of each edit kind, with their beam groups and prompt notes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from bard_desktop.generation.config import LINE_SUGGESTION, SCORING
from bard_desktop.generation.constraints.lexical import GAP, get_last_word
from bard_desktop.generation.constraints.line_context import LineSpec
from bard_desktop.generation.context import GenerationContext
from bard_desktop.generation.editing.patterns import (
    build_similar_patterns,
    generate_repair_patterns,
    generate_substitutions,
    generate_word_edits,
    list_closing_modifiers,
)
from bard_desktop.generation.editing.plan import EditKind, EditPlan
from bard_desktop.generation.editing.selection import build_literal_edits
from bard_desktop.generation.editing.shortlists import (
    propose_word_replacements,
    rank_end_words,
    select_likely_openings,
    select_replaced_word,
    select_similar_words,
)
from bard_desktop.generation.lexicon import ALL_SYMBOLS, merge_symbol_sets
from bard_desktop.generation.poem_view import MAX_CONTEXT_LINE_LENGTH
from bard_desktop.generation.requests import Candidate
from bard_desktop.generation.scoring.candidates import SearchRequest
from bard_desktop.prompts import EditNote, format_note
from bard_desktop.prosody.tokenizer import extract_normalized_words, split_words


class SearchRound(NamedTuple):
    requests: Sequence[SearchRequest] = ()
    """The groups of one beam search. They need not be feasible."""
    literals: Sequence[Candidate] = ()
    """Complete lines that were found without a search."""


def _build_round(plan: EditPlan, specs: Sequence[LineSpec], beam_count: int) -> SearchRound:
    """Return a round in which `specs` compete for `beam_count` beams."""
    return SearchRound([SearchRequest(plan.line_context, specs, max(4, 3 * beam_count // (2 * len(specs) + 1)))])


def generate_rounds(context: GenerationContext, plan: EditPlan, beam_count: int) -> Iterator[SearchRound]:
    """Yield the rounds of `plan`, most productive first, each for one search of up to `beam_count` beams."""
    spec = build_prompted_spec(context, plan)
    match plan.kind:
        case EditKind.REPLACE:
            yield from _generate_replacement_rounds(context, plan, spec, beam_count)
        case EditKind.FILL:
            if spec.notes:
                yield _build_round(plan, [_prompt_with_source(plan, spec)], beam_count)
            yield _build_round(plan, [spec], beam_count)
        case EditKind.SIMILAR:
            yield _build_round(plan, _build_similar_specs(plan, spec), beam_count)
        case EditKind.MEND:
            literals = list(build_literal_edits(plan, generate_word_edits(plan.source_text.strip())))
            yield _build_round(plan, _build_closing_specs(context, plan, spec), beam_count)._replace(literals=literals)
            yield _build_round(plan, next(_generate_repair_specs(plan, spec)), beam_count)
            if spec.notes:
                # Asked to mend, the model copies so closely that it drops articles. A rewording is freer.
                spec = _prompt_with_source(plan, spec)
                yield _build_round(plan, [*_build_closing_specs(context, plan, spec), spec], beam_count)
        case _:
            yield from _generate_whole_line_rounds(context, plan, _constrain_first_word_tag(plan, spec), beam_count)


def _generate_whole_line_rounds(
    context: GenerationContext, plan: EditPlan, spec: LineSpec, beam_count: int
) -> Iterator[SearchRound]:
    """Yield two rounds that find different lines."""
    spec = replace(spec, has_end_word_hint=context.model.tuned and bool(spec.pattern[-1]))
    instructed_spec = _add_required_word(plan, spec)
    if spec.pattern[-1] or not (ending := _find_rhyming_ending(plan)):
        yield _build_round(plan, [spec], beam_count)
        first_words = spec.first_words & ~select_likely_openings(context, plan, instructed_spec)
        yield _build_round(plan, [replace(instructed_spec, first_words=first_words)], beam_count)
    elif _is_partial_edit(plan):
        literals = build_literal_edits(plan, generate_substitutions(plan.source_text.strip(), plan.instruction.phrases))
        specs = [
            variant
            for variant in _build_similar_specs(plan, instructed_spec)
            if plan.allows_text(" ".join(variant.kept_texts))
        ]
        yield _build_round(plan, specs, beam_count)._replace(literals=list(literals))
        yield SearchRound(_build_end_word_requests(context, plan, instructed_spec, ending, beam_count))
    else:
        yield SearchRound(_build_end_word_requests(context, plan, instructed_spec, ending, beam_count))
        yield _build_round(plan, [spec], beam_count)


def _is_partial_edit(plan: EditPlan) -> bool:
    """Return whether `plan` has an instruction that can be met by changing a part of a valid line."""
    is_instructed = plan.kind is EditKind.REWORD and bool(plan.instruction.text)
    needs_whole_line = plan.spec.template or plan.instruction.final_mark
    return is_instructed and not needs_whole_line and len(plan.source_text) <= MAX_CONTEXT_LINE_LENGTH


def generate_fallback_rounds(context: GenerationContext, plan: EditPlan, beam_count: int) -> Iterator[SearchRound]:
    """Yield fallback rounds, for a request whose first rounds found too few distinct lines."""
    spec = build_prompted_spec(context, plan)
    if plan.kind is EditKind.MEND:
        for specs in islice(_generate_repair_specs(plan, spec), 1, 4):
            yield SearchRound([SearchRequest(plan.line_context, specs, 6)])
    elif plan.kind is EditKind.SIMILAR:
        yield from generate_rounds(context, plan, beam_count)
    else:
        yield SearchRound([SearchRequest(plan.line_context, [spec], beam_count)])
        yield SearchRound([SearchRequest(plan.line_context, [replace(spec, notes="")], beam_count)])


def build_prompted_spec(context: GenerationContext, plan: EditPlan) -> LineSpec:
    """Return the spec of `plan` with its notes, if the model supports prompt notes."""
    return replace(plan.spec, notes=plan.notes if context.prompt_builder.uses_notes else "")


def _prompt_with_source(plan: EditPlan, spec: LineSpec) -> LineSpec:
    """Return `spec` with notes that show the source text, which tells the model what a gap meant.

    If `spec` keeps all of that text, or has no notes, the result describes no edit, and so gives other lines.
    """
    kept_words = extract_normalized_words(" ".join(spec.kept_texts))
    has_source = plan.kind is not EditKind.FILL or set(extract_normalized_words(plan.source_text)) - set(kept_words)
    notes = format_note(EditNote.SOURCE, plan.source_text[:MAX_CONTEXT_LINE_LENGTH] if has_source else "")
    return replace(spec, notes=spec.notes and notes + format_note(EditNote.INSTRUCTION, plan.instruction.text))


def _build_similar_specs(plan: EditPlan, spec: LineSpec) -> list[LineSpec]:
    return [replace(spec, pattern=pattern) for pattern in build_similar_patterns(plan.source_text.strip())]


def _constrain_first_word_tag(plan: EditPlan, spec: LineSpec) -> LineSpec:
    """For a new template, return `spec` constrained to a first-word POS tag that differs from the source text's."""
    if plan.kind is not EditKind.RESHAPE or not plan.source_text:
        return spec
    lexicon = plan.line_context.request_context.lexicon
    symbols = lexicon.encode_words(split_words(plan.source_text)[0].text)
    tags = lexicon.entries[symbols[0]].tags if symbols else {"NNP"}
    return replace(spec, first_words=~merge_symbol_sets(lexicon.by_tag.get(tag, 0) for tag in tags))


def _add_required_word(plan: EditPlan, spec: LineSpec) -> LineSpec:
    """Return `spec` with the instruction's last new content word, or "like" for a simile, as a required word."""
    source_words = extract_normalized_words(plan.source_text)
    words = [word for word in plan.instruction.content_words if word not in source_words]
    words += ["like"] * plan.instruction.is_simile
    if words and plan.line_context.request_context.is_allowed_word(words[-1]):
        variant = replace(spec, required=(*spec.required, words[-1]))
        if plan.line_context.is_feasible(variant):
            return variant
    return spec


def _find_rhyming_ending(plan: EditPlan) -> str:
    """Return the source text's last word if it may end the line, with its mark unless the plan selects one, or ""."""
    line_context, words = plan.line_context, split_words(plan.source_text)
    if not words or not plan.allows_text(words[-1].text):
        return ""
    ending = words[-1].text if plan.spec.final_marks else plan.source_text[words[-1].start :].rstrip()
    is_verse_ending = line_context.partners or plan.kind is not EditKind.NOTE
    return ending if is_verse_ending and line_context.end_word_constraint.matches_text(ending) else ""


def _fix_ending(context: GenerationContext, spec: LineSpec, ending: str) -> LineSpec:
    """Return `spec` with `ending` as its last text. The prompt of a tuned model names the word."""
    return replace(spec, pattern=(GAP, ending), has_end_word_hint=context.model.tuned)


def _build_closing_specs(context: GenerationContext, plan: EditPlan, spec: LineSpec) -> list[LineSpec]:
    """Return the feasible variants of `spec` that end as the source text does, or `spec` if there are none."""
    ending = _find_rhyming_ending(plan)
    modifiers = [*list_closing_modifiers(plan.source_text), ""] if ending else []
    variants = (_fix_ending(context, spec, modifier + ending) for modifier in modifiers if plan.allows_text(modifier))
    return list(filter(plan.line_context.is_feasible, variants)) or [spec]


def _build_end_word_requests(
    context: GenerationContext, plan: EditPlan, spec: LineSpec, source_ending: str, beam_count: int
) -> list[SearchRequest]:
    """Return a beam group for `source_ending`, and for each top-ranked other end word."""
    endings = rank_end_words(context, plan, spec) if context.model.tuned else {}
    # The existing end word already rhymes and connects to the following line, so it always has a group.
    others = {word: logprob for word, logprob in endings.items() if get_last_word(word) != get_last_word(source_ending)}
    endings = {source_ending: max(endings.values(), default=0.0)} | others
    # A note's last words are not verse yet, and so may need their article. Other edits are to differ from the source.
    source_specs = {source_ending: _build_closing_specs(context, plan, spec)} if plan.kind is EditKind.NOTE else {}
    return [
        SearchRequest(
            plan.line_context,
            source_specs.get(ending) or [_fix_ending(context, spec, ending)],
            beam_count // 2,
            logprob + SCORING.end_word_hint_penalty,
        )
        for ending, logprob in list(endings.items())[: LINE_SUGGESTION.end_word_count]
    ]


def _generate_repair_specs(plan: EditPlan, spec: LineSpec) -> Iterator[list[LineSpec]]:
    """Yield batches of feasible gap patterns, smallest first."""
    specs: list[LineSpec] = []
    for patterns in generate_repair_patterns(plan.source_text.strip()):
        variants = (replace(spec, pattern=pattern, allows_empty_gaps=True) for pattern in patterns)
        specs += filter(plan.line_context.is_feasible, variants)
        if len(specs) >= LINE_SUGGESTION.repair_pattern_count:
            yield specs
            specs = []
    yield specs


def _generate_replacement_rounds(
    context: GenerationContext, plan: EditPlan, spec: LineSpec, beam_count: int
) -> Iterator[SearchRound]:
    """Yield a round in which the model sees the replaced words, and a round in which it sees only a gap."""
    lexicon = context.request_context.lexicon
    spec = replace(spec, vocabulary=spec.vocabulary & ~select_replaced_word(plan))
    source_spec, near_words = _prompt_with_source(plan, spec), select_similar_words(plan)
    if len(split_words(plan.replaced_text)) > 1:
        # Without notes, only the vocabulary can keep the first round near in meaning.
        near_words = ALL_SYMBOLS if spec.notes else near_words | lexicon.pack_mask(lexicon.is_content == 0)
        yield _build_round(plan, [replace(source_spec, vocabulary=spec.vocabulary & near_words)], beam_count)
        yield _build_round(plan, [spec], beam_count)
        return
    is_content_word = all(lexicon.is_content[symbol] for symbol in lexicon.encode_words(plan.replaced_text))
    vocabulary = spec.vocabulary & (lexicon.pack_mask(lexicon.is_content > 0) if is_content_word else ALL_SYMBOLS)
    # One pass ranks every word, which is much cheaper than a search.
    for variant, words in ((source_spec, near_words), (source_spec, ~near_words), (spec, ~near_words)):
        variant = replace(variant, vocabulary=vocabulary & words)
        yield SearchRound(literals=propose_word_replacements(context, plan, variant, beam_count))
