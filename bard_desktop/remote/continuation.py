"""The loop that proposes, checks and repairs the missing lines of a poem."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from bard_desktop.common.errors import BardError
from bard_desktop.generation.chat_prompts import describe_rhyme, format_list, format_poem_prompt
from bard_desktop.generation.constraints.line_context import LineContext
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.request_context import RequestContext
from bard_desktop.generation.requests import ContinueRequest, GeneratedLine, InfeasibleRequestError
from bard_desktop.generation.tasks.continuation import (
    build_fragment_specs,
    build_generated_line,
    find_copy_source,
    format_refrain,
    plan_lines,
)
from bard_desktop.prosody.tokenizer import extract_normalized_words
from bard_desktop.remote.checker import CheckResult, LineChecker
from bard_desktop.remote.session import ServerSession
from bard_desktop.remote.suggestion import describe_failure

MAX_ROUND_COUNT = 6
_MAX_VERSION_COUNT = 6
_MAX_REQUESTED_COUNT = 24
_MAX_FEEDBACK_COUNT = 2
"""Per line."""


class PoemLoop:
    """Requests all missing lines at once, and then several versions of each line that is still missing."""

    def __init__(self, request_context: RequestContext, request: ContinueRequest) -> None:
        """Raises `BardError` if `request` is invalid. Nothing is sent yet."""
        if request.paper:
            raise BardError("the Mechanical Bard's procedure needs a model that Bard runs itself, not a server's")
        self._request_context, self._request = request_context, request
        self._view, line_indices = plan_lines(request, request_context.pronouncer)
        self._unreported_indices = list(line_indices)
        self._rejections: dict[int, list[CheckResult]] = {index: [] for index in line_indices}
        """By the index of each missing line."""

    def generate_lines(self, session: ServerSession) -> Iterator[GeneratedLine]:
        """Yield each line when it and all earlier lines are valid. Raises `ServerError` or `InfeasibleRequestError`."""
        yield from self._yield_completed_lines()
        for round_index in range(MAX_ROUND_COUNT):
            if self._rejections:
                yield from self._run_round(session, is_first_draft=round_index == 0)
        while self._rejections:
            line_index = min(self._rejections)
            if not self._repair_line(session, line_index):
                rejections = self._rejections[line_index]
                raise InfeasibleRequestError(describe_failure(session, f"no line {line_index + 1}", rejections))
            yield from self._yield_completed_lines()

    def _is_repeated_refrain(self, line_index: int) -> bool:
        return find_copy_source(self._view, line_index, self._request) is not None and not self._view.texts[line_index]

    def _build_context_view(self, line_index: int) -> PoemView:
        """Return the view without the other unfinished lines, whose last words are not yet end words."""
        return self._view.replace_texts({index: "" for index in self._rejections if index != line_index})

    def _create_checker(self, line_index: int) -> LineChecker:
        """Return the checker with the strictest constraints that the typed words of the line can satisfy."""
        request_context, view = self._request_context, self._build_context_view(line_index)
        ends_poem = view.is_last_line(line_index) and (view.form.length is not None or self._request.extent != "line")
        must_end_sentence = ends_poem and bool(view.form.meters)
        specs = build_fragment_specs(view.texts[line_index], request_context.lexicon)
        checkers = (
            LineChecker(
                LineContext(request_context, view, line_index, must_end_sentence, is_rhymed),
                [replace(spec, is_exact_length=is_exact_length, lenient=lenient) for spec in specs],
                limits_free_verse_length=bool(view.form.syllable_counts),
            )
            for is_rhymed in (True, False)
            for is_exact_length, lenient in ((True, False), (False, False), (False, True))
        )
        strictest = next(checkers)
        if not view.texts[line_index] or any(map(strictest.line_context.is_feasible, strictest.specs)):
            return strictest
        return next((item for item in checkers if any(map(item.line_context.is_feasible, item.specs))), strictest)

    def _format_prompt(self, checkers: dict[int, LineChecker], version_count: int) -> str:
        rhyme_rules = [
            f"Line {index + 1} {describe_rhyme(checker.line_context)}"
            for index, checker in checkers.items()
            if checker.line_context.partners
        ]
        sections = [format_poem_prompt(self._request_context, self._view, list(self._rejections), rhyme_rules)]
        if feedback := [
            f"Line {index + 1}: {result.format_feedback()}"
            for index, results in self._rejections.items()
            for result in results[-_MAX_FEEDBACK_COUNT:]
        ]:
            sections.append(format_list("These attempts broke a rule, as the brackets say:", feedback))
        amount = f"{version_count} different versions, the best first, of" if version_count > 1 else "one row for"
        numbers = ", ".join(str(index + 1) for index in checkers)
        sections.append(
            f"Answer with {amount} each of these lines: {numbers}. Each row is the number of its line in the draft, "
            "a full stop and the whole line. Write nothing else."
        )
        return "\n\n".join(sections)

    def _run_round(self, session: ServerSession, is_first_draft: bool) -> Iterator[GeneratedLine]:
        indices = [index for index in self._rejections if not self._is_repeated_refrain(index)]
        indices = indices or list(self._rejections)
        version_count = min(max(1, _MAX_REQUESTED_COUNT // len(indices)), _MAX_VERSION_COUNT)
        if is_first_draft and len(indices) > 1:
            version_count = 1
        prompt = self._format_prompt({index: self._create_checker(index) for index in indices}, version_count)
        draft_wordings = {
            extract_normalized_words(text) for index, text in enumerate(self._view.texts) if index not in indices
        }
        unnumbered_count, max_count = 0, 2 * version_count * len(indices) + min(len(self._view.lines), 60)
        with closing(session.request_lines(prompt, max_count)) as lines:
            for line in lines:
                if extract_normalized_words(line.text) in draft_wordings:
                    continue
                if line.number is None or len(indices) == 1:
                    line_index = indices[min(unnumbered_count // version_count, len(indices) - 1)]
                    unnumbered_count += 1
                else:
                    line_index = line.number - 1
                if (
                    line_index in indices
                    and line_index in self._rejections
                    and self._accept_text(line_index, line.text)
                ):
                    yield from self._yield_completed_lines()
                if not self._rejections:
                    return

    def _accept_text(self, line_index: int, text: str) -> bool:
        result = self._create_checker(line_index).check_text(text)
        if result.candidate:
            self._set_line(line_index, result.candidate.text)
        else:
            self._rejections[line_index].append(result)
        return bool(result.candidate)

    def _set_line(self, line_index: int, text: str) -> None:
        self._view = self._view.replace_texts({line_index: text})
        del self._rejections[line_index]

    def _repair_line(self, session: ServerSession, line_index: int) -> bool:
        """Return whether the bundled model repaired one of the most recent rejected lines for `line_index`."""
        poem, view = self._request.poem, self._build_context_view(line_index)
        for row, text in zip(view.rows, view.texts, strict=True):
            if text != "".join(poem.texts[row : row + 1]):
                poem = GeneratedLine(row, text).apply_to_poem(poem)
        near_misses = [result.text for result in self._rejections[line_index] if result.is_near_miss]
        return any(
            self._accept_text(line_index, repair.text)
            for text in near_misses[-_MAX_FEEDBACK_COUNT:]
            for repair in session.repair_line(poem, view.rows[line_index], text)
        )

    def _yield_completed_lines(self) -> Iterator[GeneratedLine]:
        """Copy each refrain whose source line exists, and yield the valid lines up to the first missing one."""
        for index in list(filter(self._is_repeated_refrain, self._rejections)):
            source_index = find_copy_source(self._view, index, self._request)
            if (
                source_index is not None
                and source_index not in self._rejections
                and self._view.is_written(source_index)
            ):
                self._set_line(index, format_refrain(self._view, source_index, index, self._request_context))
        while self._unreported_indices and self._unreported_indices[0] not in self._rejections:
            index = self._unreported_indices.pop(0)
            yield build_generated_line(self._request_context, self._build_context_view(index), index)
