"""Completion of the empty and unfinished lines of a poem, stanza by stanza."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from math import ceil

from bard_desktop.generation.chat_prompts import format_poem_prompt
from bard_desktop.generation.config import (
    CONTINUATION,
    DEFAULT_BUDGET,
    QUICK_BUDGET,
    REVISION_BUDGET,
    THEME,
    SearchBudget,
)
from bard_desktop.generation.constraints.lexical import GAP
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.constraints.meter import count_syllables, get_base_pattern
from bard_desktop.generation.constraints.template_sampling import sample_templates
from bard_desktop.generation.constraints.validation import is_metrical
from bard_desktop.generation.context import GenerationContext
from bard_desktop.generation.editing.draft_revision import revise_draft
from bard_desktop.generation.lexicon import Lexicon
from bard_desktop.generation.poem_view import MAX_CONTEXT_LINE_LENGTH, PoemView
from bard_desktop.generation.punctuation import has_sentence_end
from bard_desktop.generation.request_context import RequestContext, load_request_context
from bard_desktop.generation.requests import (
    Candidate,
    ContinueRequest,
    GeneratedLine,
    InfeasibleRequestError,
    PaperProcedure,
    ScorePart,
)
from bard_desktop.generation.scoring.theme import select_theme_words
from bard_desktop.generation.tasks.free_verse import continue_free_verse
from bard_desktop.generation.tasks.revision import find_revisable_pair, has_low_sense, revise_pair
from bard_desktop.generation.tasks.stanza_search import StanzaHypothesis, extend_hypotheses
from bard_desktop.poem.analysis.syllabics import compute_syllable_excess
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.tokenizer import normalize_word, split_words

logger = logging.getLogger(__name__)

MAX_GENERATED_LINES = 60
_RENTREMENT_SYLLABLE_COUNT = 4


def _is_line_incomplete(view: PoemView, line_index: int, pronouncer: Pronouncer) -> bool:
    text, meter = view.texts[line_index], view.form.get_meter(line_index)
    if view.lines[line_index].locked or len(text) > MAX_CONTEXT_LINE_LENGTH:
        return False
    if text and (syllable_count := view.form.get_syllable_count(line_index)):
        return compute_syllable_excess(text, syllable_count, pronouncer) < 0
    if text and line_index + 1 in view.form.rentrements:
        return False
    if not text or not meter:
        return not text or (view.is_last_line(line_index) and (text[-1].isalnum() or text[-1].isspace()))
    is_short = count_syllables(text, pronouncer) < len(get_base_pattern(meter))
    return is_short and not is_metrical(view, line_index, pronouncer)


def plan_lines(request: ContinueRequest, pronouncer: Pronouncer) -> tuple[PoemView, list[int]]:
    """Return the poem view, padded with any new lines, and the indices of the lines to generate."""
    view = PoemView.from_poem(request.poem, request.row, pronouncer)
    form, start = view.form, view.get_line_index(request.row)
    if request.rewrite:
        view = view.replace_texts({index: "" for index, line in enumerate(view.lines) if not line.locked})
        start = 0
    elif form.length is None and not any(view.texts[start + 1 :]):
        line_count = len(view.lines) + (not _is_line_incomplete(view, len(view.lines) - 1, pronouncer))
        if request.extent == "poem":
            line_count = max(line_count, CONTINUATION.open_form_line_count, view.planned_line_count)
        period = form.period if form.period > 1 else CONTINUATION.default_stanza_length
        offset = _find_block_offset(view, len(view.lines) - 1)
        block_end = offset + ceil((line_count - offset) / period) * period
        view = view.pad_lines(line_count if request.extent == "line" else block_end)
    indices = [index for index in range(start, len(view.lines)) if _is_line_incomplete(view, index, pronouncer)]
    if not indices:
        raise InfeasibleRequestError(
            "every line is locked" if request.rewrite else "every line from here on is already written"
        )
    if len(indices) > MAX_GENERATED_LINES:
        raise InfeasibleRequestError(f"a request can generate at most {MAX_GENERATED_LINES} lines, not {len(indices)}")
    if request.extent == "poem":
        return view, indices
    return view, indices[:1] if request.extent == "line" else _group_by_stanza(view, indices)[0]


def _find_block_offset(view: PoemView, line_index: int) -> int:
    """Return the index from which blocks of lines are counted: the last stanza start if the scheme has one line."""
    return next(filter(view.is_stanza_start, range(line_index, 0, -1)), 0) if view.form.period == 1 else 0


def _group_by_stanza(view: PoemView, line_indices: list[int]) -> list[list[int]]:
    def get_stanza_key(line_index: int) -> tuple[int, int]:
        break_count = sum(map(view.is_stanza_start, range(line_index + 1)))
        # A form without stanzas is still searched in blocks.
        block_index = (line_index - _find_block_offset(view, line_index)) // CONTINUATION.default_stanza_length
        return break_count, block_index if view.form.period <= 2 else 0

    return [list(group) for _, group in groupby(line_indices, get_stanza_key)]


def _uses_free_sampling(request: ContinueRequest) -> bool:
    """Return whether `request` is for free verse and uses no option that needs the lexicon and beam search."""
    options = request.options
    needs_lexicon = options.alliteration or options.internal_rhyme or options.theme_strength == 1
    return request.poem.form == "free" and not (needs_lexicon or request.rewrite or request.paper)


def validate_continue_request(request: ContinueRequest) -> None:
    """Raise `InfeasibleRequestError` if `request` has no line, or too many lines, to generate. Needs no model."""
    request_context = load_request_context(request.poem, request.options)
    if not _uses_free_sampling(request):
        plan_lines(request, request_context.pronouncer)


def continue_poem(context: GenerationContext, request: ContinueRequest) -> Iterator[GeneratedLine]:
    """Yield the lines for `request` in order, as soon as each is chosen, and then any revisions of them.

    Raises `InfeasibleRequestError`.
    """
    pronouncer = context.request_context.pronouncer
    if _uses_free_sampling(request):
        view = PoemView.from_poem(request.poem, request.row, pronouncer)
        open_view, open_indices = view.pad_lines(len(view.lines) + 1), [len(view.lines)]
        context = context.use_chat_prompt(lambda: format_poem_prompt(context.request_context, open_view, open_indices))
        yield from continue_free_verse(context, view, view.get_line_index(request.row), request.extent)
        return
    view, line_indices = plan_lines(request, pronouncer)
    context = context.use_chat_prompt(partial(format_poem_prompt, context.request_context, view, line_indices))
    budget = QUICK_BUDGET if request.quick else DEFAULT_BUDGET
    is_revised = context.has_critic and not request.quick
    remaining_revisions = CONTINUATION.max_revision_count * is_revised
    revisable: dict[int, Candidate] = {}
    for stanza in _group_by_stanza(view, line_indices):
        hypotheses, yielded_count = [StanzaHypothesis(view)], 0
        pair = find_revisable_pair(view, stanza) if remaining_revisions else []
        for line_index in stanza:
            hypotheses = _generate_line(context, request, budget, hypotheses, line_index)
            if line_index == stanza[-1]:
                best = max(hypotheses, key=lambda hypothesis: hypothesis.score)
                if pair and has_low_sense(best, pair):
                    logger.debug("Revising line indices %s", pair)
                    best = revise_pair(context, best, pair, partial(_generate_line, context, request, REVISION_BUDGET))
                    remaining_revisions -= 1
                hypotheses, pair = [best], []
            # A line is final when all hypotheses agree on it, unless it can still be revised.
            for index in stanza[yielded_count : stanza.index(line_index) + 1]:
                if index in pair or len({hypothesis.view.texts[index] for hypothesis in hypotheses}) > 1:
                    break
                yield build_generated_line(context.request_context, hypotheses[0].view, index)
                yielded_count += 1
        revisable |= {index: line for index, line in hypotheses[0].candidates.items() if not view.texts[index]}
        view = hypotheses[0].view
    if is_revised and request.extent == "poem":
        for line_index, text in revise_draft(context, view, revisable):
            yield GeneratedLine(view.rows[line_index], text, is_revision=True)


def build_generated_line(request_context: RequestContext, view: PoemView, line_index: int) -> GeneratedLine:
    """Return line `line_index` of `view`, with a note for each constraint that had to be relaxed."""
    text, meter = view.texts[line_index], view.form.get_meter(line_index)
    notes = []
    if meter and not is_metrical(view, line_index, request_context.pronouncer):
        notes.append(f"Line {line_index + 1} is finished, but its typed words do not keep to {meter.name}.")
    elif not is_metrical(view, line_index, request_context.pronouncer):
        notes.append(f"Line {line_index + 1} does not have {view.form.describe_requirement(line_index)}.")
    constraint, _ = request_context.end_word_builder.build_constraint(
        view, line_index, request_context.options.slant_rhymes
    )
    if not constraint.matches_text(text):
        notes.append(f"Line {line_index + 1} does not rhyme: no line was found with {constraint.name}.")
    return GeneratedLine(view.rows[line_index], text, " ".join(notes))


def build_fragment_specs(text: str, lexicon: Lexicon) -> list[LineSpec]:
    """Return specs that continue the typed `text`, including completions of a partly typed last word."""
    if not text:
        return [LineSpec()]
    words = split_words(text)
    partial_word = words[-1].text if words and words[-1].end == len(text) else ""
    completions = []
    if partial_word.islower() and partial_word not in lexicon.symbol_ids:
        completions = [key.removeprefix(partial_word) for key in lexicon.keys if key.startswith(partial_word)]
    completed_specs = [
        LineSpec(pattern=(text + completion, GAP), allows_empty_gaps=True)
        for completion in completions[: CONTINUATION.max_completion_count]
    ]
    return [*completed_specs, LineSpec(pattern=(text, GAP))]


def _generate_line(
    context: GenerationContext,
    request: ContinueRequest,
    budget: SearchBudget,
    hypotheses: list[StanzaHypothesis],
    line_index: int,
) -> list[StanzaHypothesis]:
    """Return the top extensions of `hypotheses` by line `line_index`. Raises `InfeasibleRequestError` if none."""
    view, request_context = hypotheses[0].view, context.request_context
    source_index = find_copy_source(view, line_index, request)
    if source_index is not None and not view.texts[line_index] and view.is_written(source_index):
        return [
            hypothesis.add_line(
                line_index, Candidate(format_refrain(hypothesis.view, source_index, line_index, request_context), 0.0)
            )
            for hypothesis in hypotheses
        ]
    ends_stanza = view.is_stanza_start(line_index + 1) and not view.form.chained and not view.is_written(line_index + 1)
    ends_poem = view.is_last_line(line_index) and (view.form.length is not None or request.extent != "line")
    strict_specs = build_fragment_specs(view.texts[line_index], request_context.lexicon)
    # The search can generate only lexicon words, so any other end word is supplied as literal text.
    end_word = view.get_required_end_word(line_index)
    if end_word and end_word not in request_context.lexicon.symbol_ids:
        literal = split_words(view.texts[view.form.get_end_word_source(line_index) or 0])[-1].text
        strict_specs = [
            replace(spec, pattern=(*spec.pattern, literal), has_end_word_hint=True) for spec in strict_specs
        ]
    lenient_specs = [replace(spec, lenient=True) for spec in strict_specs if spec.kept_texts]
    failure = InfeasibleRequestError(f"no candidate for line {line_index + 1} passed validation: relax a constraint")
    # Typed words cannot change, so if they make the line infeasible, the meter and then the rhyme are relaxed.
    for specs, is_rhymed in (
        (strict_specs, True),
        (lenient_specs, True),
        (strict_specs, False),
        (lenient_specs, False),
    ):
        if not specs:
            continue
        try:
            line_contexts = [
                LineContext(request_context, hypothesis.view, line_index, ends_stanza or ends_poem, is_rhymed)
                for hypothesis in hypotheses
            ]
            if request.paper:
                return [_run_paper_procedure(context, request.paper, hypotheses[0], line_contexts[0], specs[0])]
            if extensions := extend_hypotheses(context, hypotheses, line_contexts, specs, budget):
                return extensions
        except InfeasibleRequestError as error:
            failure = error if specs is strict_specs and is_rhymed else failure
    raise failure


def find_copy_source(view: PoemView, line_index: int, request: ContinueRequest) -> int | None:
    """Return the index of the line that line `line_index` copies, or None. A closing stanza needs a whole poem."""
    return view.form.get_copy_source(line_index, len(view.lines) if request.extent == "poem" else None)


def _extract_rentrement(text: str, request_context: RequestContext) -> str:
    """Return the shortest prefix of `text` that has `_RENTREMENT_SYLLABLE_COUNT` syllables and can end a line."""
    lexicon = request_context.lexicon
    for word in split_words(text):
        is_dangling = lexicon.look_up_symbols([normalize_word(word.text)]) & lexicon.dangling
        if not is_dangling and count_syllables(text[: word.end], lexicon.pronouncer) >= _RENTREMENT_SYLLABLE_COUNT:
            return text[: word.end] + "."
    return text


def format_refrain(view: PoemView, source_index: int, line_index: int, request_context: RequestContext) -> str:
    """Return the text of `source_index` for its repetition at `line_index`. The poem's last line ends a sentence."""
    text = view.texts[source_index]
    if line_index + 1 in view.form.rentrements:
        return _extract_rentrement(text, request_context)
    return text.rstrip(" ,;:—") + "." if view.is_last_line(line_index) and not has_sentence_end(text) else text


def _run_paper_procedure(
    context: GenerationContext,
    procedure: PaperProcedure,
    hypothesis: StanzaHypothesis,
    line_context: LineContext,
    spec: LineSpec,
) -> StanzaHypothesis:
    """Extend `hypothesis` by searching random templates, and retry while the line is below `procedure.threshold`."""
    request_context = context.request_context
    similarities = request_context.theme_similarities
    if similarities is not None and not line_context.partners:
        end_words = select_theme_words(similarities, request_context.lexicon, THEME.min_end_word_count)
        thematic_spec = replace(spec, end_words=end_words)
        spec = thematic_spec if line_context.is_feasible(thematic_spec) else spec
    budget = SearchBudget(hypothesis_count=1, beam_count=procedure.template_count * procedure.beam_width)
    extensions: list[StanzaHypothesis] = []
    for _ in range(procedure.max_attempts):
        # A typed fragment cannot change and seldom matches a template, so it is searched without one.
        specs = [spec] if spec.kept_texts else sample_templates(line_context, spec, procedure.template_count)
        extensions += extend_hypotheses(context, [hypothesis], [line_context], specs, budget)
        if extensions:
            candidate = extensions[-1].candidates[line_context.line_index]
            syllable_count = count_syllables(candidate.text, request_context.pronouncer)
            if candidate.parts[ScorePart.FLUENCY] / syllable_count >= procedure.threshold:
                break
    if not extensions:
        raise InfeasibleRequestError(
            f"no template produced a valid line {line_context.line_index + 1}: increase the template count"
        )
    return max(extensions, key=lambda extension: extension.score)
