"""Conversion of a `LineRequest` to an `EditPlan`: its edit kind and constraints. Needs no model."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from bard_desktop.generation.constraints.infeasibility import explain_infeasibility
from bard_desktop.generation.constraints.lexical import GAP, get_last_word, parse_keep_pattern
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.constraints.meter import count_syllables, get_base_pattern
from bard_desktop.generation.constraints.templates import Template
from bard_desktop.generation.constraints.validation import is_existing_line_valid, is_metrical
from bard_desktop.generation.editing.instructions import Instruction, parse_instruction
from bard_desktop.generation.poem_view import MAX_CONTEXT_LINE_LENGTH, PoemView, has_optional_capital
from bard_desktop.generation.punctuation import get_final_marks, has_sentence_end
from bard_desktop.generation.request_context import RequestContext, load_request_context
from bard_desktop.generation.requests import NEW_TEMPLATE, InfeasibleRequestError, LineRequest
from bard_desktop.prompts import EditNote, format_note
from bard_desktop.prosody.scansion.classification import Verdict
from bard_desktop.prosody.scansion.scanner import scan_line
from bard_desktop.prosody.tokenizer import extract_normalized_words, split_words
from bard_desktop.prosody.words.vocabulary import get_lemma

MAX_REQUIRED_WORDS = 4
MAX_REPAIR_WORD_COUNT = 24
_MAX_REPAIR_SYLLABLE_ERROR = 3
_SPACE_BEFORE_MARK = re.compile(r"(?<=\.\.\.) (?=[,.;:?!—])")


class EditKind(StrEnum):
    REPLACE = auto()
    """Change only a selected phrase."""
    FILL = auto()
    """Fill the gaps between kept words."""
    MEND = auto()
    """Make a nearly valid line scan and rhyme."""
    NOTE = auto()
    """Put a prose note into verse."""
    REWORD = auto()
    """Put a line in other words, or change it as instructed."""
    RESHAPE = auto()
    """Give a line another grammar."""
    SIMILAR = auto()
    """Keep a part of an earlier candidate."""
    COMPOSE = auto()
    """Write a line in an empty row."""
    PAIR = auto()
    """Rewrite a line together with its rhyme partner."""


@dataclass(frozen=True)
class EditPlan:
    request: LineRequest
    kind: EditKind
    line_context: LineContext
    spec: LineSpec
    """The constraints that every candidate satisfies."""
    source_text: str
    """The text to edit: `request.like`, or else the row's."""
    instruction: Instruction
    replace_span: tuple[int, int] = (0, 0)
    """For `EditKind.REPLACE`, the requested range extended to whole words."""

    @property
    def replaced_text(self) -> str:
        return self.source_text[slice(*self.replace_span)]

    def allows_text(self, text: str) -> bool:
        """Return whether no word of `text` is offensive, banned or excluded by the instruction."""
        excluded_lemmas = set(map(get_lemma, self.instruction.excluded_words))
        return all(
            self.line_context.request_context.is_allowed_word(word) and get_lemma(word) not in excluded_lemmas
            for word in extract_normalized_words(text)
        )

    @property
    def notes(self) -> str:
        """The prompt rows that describe this edit to a tuned model."""
        name, text = EditNote.SOURCE, self.source_text[:MAX_CONTEXT_LINE_LENGTH]
        if self.kind in (EditKind.REPLACE, EditKind.FILL):
            name, text = EditNote.PATTERN, " ".join(literal or "..." for literal in self.spec.pattern)
            text = _SPACE_BEFORE_MARK.sub("", text)
        elif self.kind in (EditKind.MEND, EditKind.NOTE) and not self.instruction.text:
            name = EditNote.FAULTY if self.kind is EditKind.MEND else EditNote.PROSE
        return format_note(name, text) + format_note(EditNote.INSTRUCTION, self.instruction.text)


def create_line_context(
    request_context: RequestContext, view: PoemView, line_index: int, allows_slant: bool = False
) -> LineContext:
    """Return the line's context, which requires a sentence end if the line ends a fixed form or the last stanza."""
    ends_stanza = view.is_stanza_start(line_index + 1) and not view.is_written(line_index + 1)
    must_end_sentence = bool(view.form.length) and (view.is_last_line(line_index) or ends_stanza)
    return LineContext(request_context, view, line_index, must_end_sentence, allows_slant=allows_slant)


def validate_line_request(request: LineRequest) -> None:
    """Raise `InfeasibleRequestError` if no line can satisfy `request`."""
    plan_edit(load_request_context(request.poem, request.options), request)


def plan_edit(request_context: RequestContext, request: LineRequest) -> EditPlan:
    """Return the plan for `request`. Raises `InfeasibleRequestError` if no line can satisfy it."""
    lines = request.poem.lines
    if request.row < len(lines) and not lines[request.row].is_verse:
        raise InfeasibleRequestError(f"this row's kind is “{lines[request.row].kind}”, and the model writes only verse")
    view = PoemView.from_poem(request.poem, request.row, request_context.pronouncer)
    line_index, spec = view.rows.index(request.row), _parse_line_spec(request)
    line_context = create_line_context(request_context, view, line_index)
    instruction, lexicon = parse_instruction(request.instruction), request_context.lexicon
    if excluded_symbols := lexicon.encode_words(" ".join(instruction.excluded_words)):
        spec = replace(spec, vocabulary=~lexicon.select_inflections(excluded_symbols))
    source_text = request.like or view.texts[line_index]
    kind = _classify_request(request, line_context, spec)
    if kind is EditKind.MEND and view.is_capitalized(line_index):
        source_text = source_text[:1].upper() + source_text[1:]
    plan = EditPlan(request, kind, line_context, spec, source_text if split_words(source_text) else "", instruction)
    if request.replace_span:
        return plan_replacement(plan, request.replace_span)
    if kind is EditKind.MEND and request.mend:
        _validate_repair_request(line_context, spec)
    if kind is EditKind.SIMILAR and request.end_word:
        raise InfeasibleRequestError("“more like this” cannot be combined with an end word: remove the end word")
    if kind is EditKind.PAIR:
        return plan
    spec = replace(spec, final_marks=_select_final_marks(plan))
    # Kept words whose own rhythm has an extra syllable are the user's choice.
    for variant in (replace(spec, is_exact_length=True), spec):
        if line_context.is_feasible(variant):
            return replace(plan, spec=variant)
    raise explain_infeasibility(line_context, spec)


def _select_final_marks(plan: EditPlan) -> tuple[str, ...]:
    """Return the final punctuation that the instruction or the following line requires, or () if unconstrained."""
    view, line_index = plan.line_context.view, plan.line_context.line_index
    if plan.spec.template:
        return ()
    if plan.instruction.final_mark:
        return (plan.instruction.final_mark,)
    if not view.is_written(line_index + 1) or plan.line_context.must_end_sentence:
        return ()
    ends_sentence = has_optional_capital(view.texts[line_index + 1]) if view.has_sentence_case(line_index) else None
    # A prose note has no meaningful final mark, and an instruction may specify another one.
    if ends_sentence is None and plan.source_text and plan.kind is not EditKind.NOTE and not plan.instruction.text:
        ends_sentence = has_sentence_end(plan.source_text)
    return () if ends_sentence is None else get_final_marks(ends_sentence)


def _classify_request(request: LineRequest, line_context: LineContext, spec: LineSpec) -> EditKind:
    view, line_index, meter = line_context.view, line_context.line_index, line_context.meter
    explicit_kinds = {
        EditKind.PAIR: request.pair,
        EditKind.REPLACE: request.replace_span,
        EditKind.MEND: request.mend,
        EditKind.SIMILAR: request.like,
        EditKind.FILL: request.keep.strip(),
        EditKind.RESHAPE: request.template.strip().lower() == NEW_TEMPLATE,
        EditKind.COMPOSE: not view.is_written(line_index),
    }
    if kind := next((kind for kind, applies in explicit_kinds.items() if applies), None):
        return kind
    text, pronouncer = view.texts[line_index][:MAX_CONTEXT_LINE_LENGTH], line_context.request_context.pronouncer
    if is_existing_line_valid(line_context):
        return EditKind.REWORD
    syllable_error = abs(count_syllables(text, pronouncer) - len(get_base_pattern(meter))) if meter else 0
    has_one_fault = is_metrical(view, line_index, pronouncer) or line_context.end_word_constraint.matches_text(text)
    is_plain_request = not (spec.template or spec.kept_texts or spec.required or request.instruction.strip())
    is_repairable = has_one_fault and syllable_error <= _MAX_REPAIR_SYLLABLE_ERROR
    return EditKind.MEND if is_plain_request and is_repairable and not request.seen else EditKind.NOTE


def _parse_line_spec(request: LineRequest) -> LineSpec:
    text_length = len(request.keep) + len(request.end_word) + len(request.like) + len("".join(request.required))
    if text_length > MAX_CONTEXT_LINE_LENGTH:
        raise InfeasibleRequestError(
            f"the kept and required words can have at most {MAX_CONTEXT_LINE_LENGTH} characters, not {text_length}"
        )
    required = tuple(dict.fromkeys(word.strip() for word in request.required if word.strip()))
    if len(required) > MAX_REQUIRED_WORDS:
        raise InfeasibleRequestError(
            f"required word count is {len(required)}, maximum {MAX_REQUIRED_WORDS}: give the rest as kept words"
        )
    for word in (*required, *filter(None, [request.end_word])):
        if not split_words(word):
            raise InfeasibleRequestError(f"“{word}” is not a word")
    banned_words = set(extract_normalized_words(" ".join(request.options.banned)))
    if conflicts := banned_words & set(extract_normalized_words(" ".join([*required, request.end_word]))):
        raise InfeasibleRequestError(f"“{min(conflicts)}” is both required and banned: remove one")
    pattern = parse_keep_pattern(request.keep)
    if end_word := request.end_word.strip():
        if pattern[-1] is GAP:
            pattern = (*pattern, end_word)
        elif get_last_word(pattern[-1]) != get_last_word(end_word):
            raise InfeasibleRequestError(
                f"the kept words end on “{get_last_word(pattern[-1])}”, not the end word “{end_word}”: remove one"
            )
    template_text = request.template.strip()
    template = Template(template_text) if template_text and template_text.lower() != NEW_TEMPLATE else None
    return LineSpec(template, pattern, required=required)


def _validate_repair_request(line_context: LineContext, spec: LineSpec) -> None:
    word_count = len(split_words(line_context.view.texts[line_context.line_index]))
    if not word_count:
        raise InfeasibleRequestError("this line is empty, so there is nothing to mend")
    if word_count > MAX_REPAIR_WORD_COUNT:
        raise InfeasibleRequestError(f"a line to mend can have at most {MAX_REPAIR_WORD_COUNT} words, not {word_count}")
    if spec.pattern[-1]:
        raise InfeasibleRequestError("mending cannot be combined with an end word: remove the end word")
    # A line that scans only with a variation may still be irregular to the user.
    line, pronouncer = line_context.view.lines[line_context.line_index], line_context.request_context.pronouncer
    is_varied = scan_line(line.text, line_context.meter, pronouncer, line.corrections).verdict is Verdict.VARIED
    if is_existing_line_valid(line_context) and not is_varied:
        raise InfeasibleRequestError("this line already scans and rhymes, so there is nothing to mend")


def plan_replacement(plan: EditPlan, span: tuple[int, int]) -> EditPlan:
    """Return `plan` restricted to changing the words that overlap `span`. Raises `InfeasibleRequestError`.

    A meter or rhyme violation that the replacement cannot repair is ignored, since it is in user-written text.
    """
    text, line_context = plan.source_text, plan.line_context
    request_context = line_context.request_context
    words = [word for word in split_words(text) if word.end > span[0] and word.start < span[1]]
    if not words:
        raise InfeasibleRequestError("the text to replace contains no word: select a word or a phrase")
    if len(text) > MAX_CONTEXT_LINE_LENGTH:
        raise InfeasibleRequestError(
            f"a line with a phrase to replace can have at most {MAX_CONTEXT_LINE_LENGTH} characters, not {len(text)}"
        )
    start, end = words[0].start, words[-1].end
    before, after = text[:start].strip(), text[end:].strip()
    keeps_end_word = bool(split_words(after))
    if end_word := plan.request.end_word.strip():
        raise InfeasibleRequestError(
            f"a phrase to replace cannot be combined with the end word “{end_word}”: remove one"
        )
    pattern = tuple(item for item in (before, GAP, after) if item != "")
    is_rhymed = not keeps_end_word or line_context.end_word_constraint.matches_text(text)
    line_context = LineContext(request_context, line_context.view, line_context.line_index, False, is_rhymed)
    spec = replace(plan.spec, pattern=pattern)
    same_length_spec = replace(spec, lenient=True, syllable_count=count_syllables(text, request_context.pronouncer))
    metrical_specs = (replace(spec, is_exact_length=True), spec) if line_context.meter else ()
    for variant in (*metrical_specs, same_length_spec):
        if line_context.is_feasible(variant):
            return replace(
                plan, kind=EditKind.REPLACE, line_context=line_context, spec=variant, replace_span=(start, end)
            )
    raise explain_infeasibility(line_context, spec)
