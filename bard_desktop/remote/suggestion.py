"""The loop that proposes, checks and repairs candidates for a phrase, a line or a pair of lines."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from bard_desktop.generation.chat_prompts import format_edit_prompt, format_list, format_pair_prompt
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.editing.pairs import find_pair_partner
from bard_desktop.generation.editing.patterns import build_similar_patterns
from bard_desktop.generation.editing.plan import EditKind, EditPlan, create_line_context
from bard_desktop.generation.editing.selection import (
    describe_candidate,
    get_variant_key,
    has_consistent_ending,
    has_different_tag_sequence,
    restore_surrounding_text,
)
from bard_desktop.generation.requests import NEW_TEMPLATE, Candidate, InfeasibleRequestError, ScorePart
from bard_desktop.prosody.tokenizer import extract_normalized_words
from bard_desktop.remote.checker import CheckResult, LineChecker
from bard_desktop.remote.errors import ServerError
from bard_desktop.remote.session import ServerSession

MAX_ROUND_COUNT = 3
_SPARE_LINE_COUNT = 4
_MAX_REQUESTED_COUNT = 24
_MAX_FEEDBACK_COUNT = 12
_MAX_REPAIRED_COUNT = 3
_POSITION_PENALTY = 1.0
"""In nats. The model is asked for its best line first, and judges sense better than the model-free score parts."""
_PAIR_SEPARATOR = " / "


def _create_checker(plan: EditPlan) -> LineChecker:
    specs = [plan.spec]
    if plan.kind is EditKind.SIMILAR:
        specs = [replace(plan.spec, pattern=pattern) for pattern in build_similar_patterns(plan.source_text.strip())]
    return LineChecker(plan.line_context, specs or [plan.spec], plan.source_text, plan.instruction.excluded_words)


def _check_line(plan: EditPlan, text: str) -> CheckResult:
    """Check `text` against the constraints of the line, the edit kind and the instruction."""
    result = _create_checker(plan).check_text(text)
    if not result.candidate:
        return result
    is_new_template = plan.request.template.strip().lower() == NEW_TEMPLATE
    has_fixed_ending = bool(plan.spec.template) or plan.kind is EditKind.REPLACE
    missing_mark = "" if has_fixed_ending or plan.instruction.final_mark in result.text else plan.instruction.final_mark
    next_line = f"line {plan.line_context.line_index + 2}"
    faults = {
        "must be a question": missing_mark == "?",
        "must be an exclamation": missing_mark == "!",
        "its grammar is too like the draft's": is_new_template and not has_different_tag_sequence(plan, result.text),
        f"its last punctuation does not fit the start of {next_line}": not has_consistent_ending(plan, result.text),
    }
    if any(faults.values()):
        return CheckResult(result.text, tuple(fault for fault, applies in faults.items() if applies))
    if plan.kind is EditKind.REPLACE:
        return replace(result, candidate=restore_surrounding_text(plan, result.candidate))
    return result


def _check_pair(plan: EditPlan, partner_index: int, text: str) -> CheckResult:
    """Check `text`, which has both lines in the poem's order. The requested line is checked first."""
    request_context, line_index = plan.line_context.request_context, plan.line_context.line_index
    texts = text.split(_PAIR_SEPARATOR.strip())
    if len(texts) != 2:
        return CheckResult(text, (f"must be two lines, separated by “{_PAIR_SEPARATOR}”",))
    line_text, partner_text = texts if line_index < partner_index else texts[::-1]
    view = plan.line_context.view.replace_texts({line_index: "", partner_index: ""})
    line_context = LineContext(request_context, view, line_index, plan.line_context.must_end_sentence)
    result = _check_line(replace(plan, line_context=line_context), line_text)
    if not result.candidate:
        return CheckResult(text, tuple(f"line {line_index + 1}: {fault}" for fault in result.faults))
    view = view.replace_texts({line_index: result.text})
    partner_context = create_line_context(request_context, view, partner_index)
    partner_result = LineChecker(partner_context, [LineSpec()], "", plan.instruction.excluded_words).check_text(
        partner_text
    )
    if not (partner := partner_result.candidate):
        return CheckResult(text, tuple(f"line {partner_index + 1}: {fault}" for fault in partner_result.faults))
    candidate = replace(
        result.candidate,
        parts=result.candidate.parts | {ScorePart.PARTNER_LINE: partner.score},
        rhyme=partner.rhyme,
        partner=(view.rows[partner_index], partner.text),
    )
    return CheckResult(text, candidate=candidate)


class _SuggestionLoop:
    def __init__(self, session: ServerSession, plan: EditPlan) -> None:
        self._session, self._plan = session, plan
        self._partner_index = find_pair_partner(plan) if plan.kind is EditKind.PAIR else None
        request, line_context = plan.request, plan.line_context
        self._excluded = set(
            map(
                extract_normalized_words,
                (*request.seen, request.like, line_context.view.texts[line_context.line_index]),
            )
        )
        self._variant_keys: set[tuple[str, ...]] = set()
        self.accepted_texts: list[str] = []
        self.rejections: list[CheckResult] = []

    @property
    def missing_count(self) -> int:
        return self._plan.request.count - len(self.accepted_texts)

    def run_round(self) -> Iterator[Candidate]:
        requested_count = min(self.missing_count + _SPARE_LINE_COUNT, _MAX_REQUESTED_COUNT)
        # A model may first repeat the draft, or write more lines than requested.
        with closing(self._session.request_lines(self._format_prompt(requested_count), 3 * requested_count)) as lines:
            for line in lines:
                if candidate := self._accept_text(line.text):
                    yield candidate
                if not self.missing_count:
                    return

    def repair_rejected_lines(self) -> Iterator[Candidate]:
        request, line_context = self._plan.request, self._plan.line_context
        row = line_context.view.rows[line_context.line_index]
        near_misses = [result.text for result in self.rejections if result.is_near_miss]
        for text in near_misses[:_MAX_REPAIRED_COUNT] if self._plan.kind is not EditKind.REPLACE else ():
            for repair in self._session.repair_line(request.poem, row, text) if self.missing_count else ():
                if candidate := self._accept_text(repair.text, repair.is_weak):
                    yield replace(candidate, summary=f"{candidate.summary} Mended by Bard's own model.".strip())
                    break

    def _format_prompt(self, requested_count: int) -> str:
        plan = self._plan
        if self._partner_index is None:
            sections, unit = [format_edit_prompt(plan)], "the whole line"
        else:
            sections = [format_pair_prompt(plan, self._partner_index)]
            unit = f"both lines, in the poem's order, separated by “{_PAIR_SEPARATOR}”"
        if shown_texts := [*plan.request.seen[-_MAX_REQUESTED_COUNT:], *self.accepted_texts]:
            sections.append(format_list("The poet already has these, so write different ones:", shown_texts))
        if feedback := [result.format_feedback() for result in self.rejections[-_MAX_FEEDBACK_COUNT:]]:
            heading = "These attempts broke a rule, as the brackets say. Correct the good ones, and replace the rest:"
            sections.append(format_list(heading, feedback))
        sections.append(
            f"Answer with a list of {requested_count} different versions, the best first. Each is one row: “- ” and "
            f"then {unit}. No two may differ only in the last word, unless nothing else may change. Write nothing else."
        )
        return "\n\n".join(sections)

    def _accept_text(self, text: str, is_weak: bool = False) -> Candidate | None:
        """Return the candidate for `text`, or None if it violates a constraint or is a near-duplicate."""
        plan, partner_index = self._plan, self._partner_index
        result = _check_line(plan, text) if partner_index is None else _check_pair(plan, partner_index, text)
        if not (candidate := result.candidate):
            self.rejections += [result] * (result not in self.rejections)
            return None
        key = get_variant_key(plan, candidate.text)
        if key in self._variant_keys or extract_normalized_words(candidate.text) in self._excluded:
            return None
        parts = candidate.parts | {ScorePart.REQUEST: -_POSITION_PENALTY * len(self.accepted_texts)}
        self._variant_keys.add(key)
        self.accepted_texts.append(result.text)
        return describe_candidate(plan, replace(candidate, score=sum(parts.values()), parts=parts, is_weak=is_weak))


def suggest_lines(session: ServerSession, plan: EditPlan) -> Iterator[Candidate]:
    """Yield up to the requested number of valid candidates, each as soon as it is checked.

    Raises `ServerError` or `InfeasibleRequestError` if there is none. A later server error is only reported.
    """
    loop = _SuggestionLoop(session, plan)
    try:
        for _ in range(MAX_ROUND_COUNT):
            if loop.missing_count:
                yield from loop.run_round()
    except ServerError as error:
        if not loop.accepted_texts:
            raise
        session.notify_user(str(error))
    yield from loop.repair_rejected_lines()
    if not loop.accepted_texts:
        raise InfeasibleRequestError(describe_failure(session, "no new line", loop.rejections))


def describe_failure(session: ServerSession, outcome: str, rejections: Sequence[CheckResult]) -> str:
    """Return the message for a request whose attempts all failed. It includes a violation, but no invalid line."""
    fault = f" (last fault: {rejections[-1].faults[0]})" if rejections else ""
    return f"{session.model_name} wrote {outcome} that meets the constraints{fault}: try again, or relax one"
