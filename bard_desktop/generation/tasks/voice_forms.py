"""Selection of one of a voice's stanza forms for a request that has the form "free"."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bard_desktop.generation.poem_view import MAX_CONTEXT_LINE_LENGTH, PoemView
from bard_desktop.generation.request_context import load_request_context
from bard_desktop.generation.requests import ContinueRequest
from bard_desktop.poem.forms import Form, get_form, override_meters
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.classification import classify_rhyme
from bard_desktop.prosody.scansion.classification import Verdict
from bard_desktop.prosody.scansion.scanner import infer_meters, scan_line

_MAX_FAULTS_PER_LINE = 0.25
"""A form fits the written lines if they have at most this many faults of meter, rhyme or stanza break per line."""
_FALLBACK_FOOT_COUNTS = range(3, 8)


def apply_voice_form(request: ContinueRequest) -> ContinueRequest:
    """Return `request` in a stanza form of its voice, if its form is "free" and the voice has a form that fits.

    Otherwise return `request` unchanged. In a blend, the voice with the larger weight supplies the form. Ties are
    broken by sampling with `request.options.seed`, weighted by each form's frequency in the corpus.
    """
    if request.poem.form != "free":
        return request
    context = load_request_context(request.poem, request.options)
    voice = context.voices[int(np.argmax(request.options.voice_weights))]
    if not voice.stanza_counts:
        return request
    view = PoemView.from_poem(request.poem, request.row, context.pronouncer)
    forms = [get_form(name) for name, _ in voice.stanza_counts]
    poem_counts = np.array([count for _, count in voice.stanza_counts])
    matcher = _FormMatcher(view, view.get_line_index(request.row), request.extent == "line", context.pronouncer)
    if not (indices := matcher.find_best_indices(forms)):
        forms = matcher.apply_written_meter(forms)
        indices = matcher.find_best_indices(forms)
    if not indices:
        return request
    form = forms[context.rng.choice(indices, p=poem_counts[indices] / poem_counts[indices].sum())]
    return replace(request, poem=replace(request.poem, form=form.name))


class _FormMatcher:
    """Compares forms with the written lines of `view` around `start_index`, where the request starts."""

    def __init__(self, view: PoemView, start_index: int, is_line_request: bool, pronouncer: Pronouncer) -> None:
        self._view, self._start_index, self._is_line_request = view, start_index, is_line_request
        self._pronouncer = pronouncer
        self._line_indices = sorted([start_index, *view.get_context_lines(start_index)])
        self._written_indices = list(filter(view.is_written, self._line_indices))

    def find_best_indices(self, forms: Sequence[Form]) -> list[int]:
        """Return the indices of the `forms` with the lowest `_compute_cost`, or [] if no form is compatible."""
        if any(len(self._view.texts[index]) > MAX_CONTEXT_LINE_LENGTH for index in self._written_indices):
            return []
        costs = list(map(self._compute_cost, forms))
        max_fault_count = _MAX_FAULTS_PER_LINE * len(self._written_indices)
        return [index for index, cost in enumerate(costs) if cost == min(costs) and cost[0] <= max_fault_count]

    def apply_written_meter(self, forms: Sequence[Form]) -> list[Form]:
        """Return `forms` with the meter of the existing lines, or [] if it is unknown or has an invalid length."""
        texts = [self._view.texts[index][:MAX_CONTEXT_LINE_LENGTH] for index in self._written_indices]
        meter, _ = infer_meters(texts, self._pronouncer)
        if meter is None or meter.foot_count not in _FALLBACK_FOOT_COUNTS:
            return []
        return [override_meters(form, [meter]) for form in forms]

    def _compute_cost(self, form: Form) -> tuple[int, int]:
        """Return the number of violations of `form`, and the negated number of matches."""
        view, finished_indices = replace(self._view, form=form), []
        checks = [form.is_stanza_start(index) for index in self._line_indices if view.is_stanza_start(index)]
        for index in self._written_indices:
            line = view.lines[index]
            verdict = scan_line(line.text, form.get_meter(index), self._pronouncer, line.corrections).verdict
            if index == self._start_index and verdict == Verdict.UNFINISHED:
                # A request for one line is meant to extend it, and so prefers a form in which it is incomplete.
                checks += [True, True] * self._is_line_request
                continue
            checks.append(verdict.is_metrical)
            partners = [partner for partner in view.get_rhyme_partners(index) if partner in finished_indices]
            if partners:
                checks.append(bool(classify_rhyme(line.text, view.texts[partners[0]], self._pronouncer)))
            finished_indices.append(index)
        return checks.count(False), -checks.count(True)
