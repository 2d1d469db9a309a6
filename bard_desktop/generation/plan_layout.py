"""The assignment of the items of a poem's plan to its verse lines. Needs no model."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil
from typing import NamedTuple

from bard_desktop.generation.config import CONTINUATION, PLANNING
from bard_desktop.poem.forms import Form
from bard_desktop.poem.model import MAX_PLAN_ITEM_COUNT, Poem
from bard_desktop.prompts import find_plan_starts


class PlanSection(NamedTuple):
    item: str
    line_indices: range

    @property
    def label(self) -> str:
        """The 1-based line numbers, such as "Lines 5–8"."""
        first, last = self.line_indices.start + 1, self.line_indices.stop
        return f"Line {first}" if first == last else f"Lines {first}–{last}"


def _find_typed_stanza_starts(poem: Poem) -> list[int]:
    """Return 0 and the index of each line that follows a stanza-break row, even if that line is still empty."""
    starts, line_count = {0}, 0
    for text in [text for text in poem.verse_texts if text is not None][:-1]:
        if text.strip():
            line_count += 1
        else:
            starts.add(line_count)
    return sorted(starts)


def _find_stanzas(poem: Poem, form: Form, item_count: int) -> tuple[Sequence[int], int]:
    """Return the stanza starts and the line count of the finished poem.

    Without a fixed length, a poem that has stanzas is extended to at least `item_count` of them.
    """
    if form.length:
        return [0, *filter(form.is_stanza_start, range(form.length))], form.length
    written_count = len(poem.written_rows)
    line_count = max(written_count, CONTINUATION.open_form_line_count)
    if form.is_stanza_start(form.period):
        line_count = max(ceil(line_count / form.period), item_count) * form.period
        return range(0, line_count, form.period), line_count
    starts, stanza_length = _find_typed_stanza_starts(poem), CONTINUATION.default_stanza_length
    while 1 < len(starts) < item_count:
        starts.append(max(starts[-1] + stanza_length, written_count))
    return starts, max(line_count, starts[-1] + stanza_length)


def build_plan_sections(poem: Poem, form: Form, items: Sequence[str]) -> tuple[PlanSection, ...]:
    """Return a section for each of `items`. Sections overlap only if there are more items than lines."""
    if not items:
        return ()
    stanza_starts, line_count = _find_stanzas(poem, form, len(items))
    bounds = pairwise([*find_plan_starts(len(items), stanza_starts, line_count), line_count])
    return tuple(
        PlanSection(item, range(start, max(stop, start + 1))) for item, (start, stop) in zip(items, bounds, strict=True)
    )


def build_empty_plan_sections(poem: Poem, form: Form) -> tuple[PlanSection, ...]:
    """Return the sections of a new plan: one per stanza, or `PLANNING.default_item_count` if there are no stanzas."""
    stanza_starts, line_count = _find_stanzas(poem, form, PLANNING.default_item_count)
    item_count = len(stanza_starts) if len(stanza_starts) > 1 else min(PLANNING.default_item_count, line_count)
    return build_plan_sections(poem, form, [""] * min(item_count, MAX_PLAN_ITEM_COUNT))
