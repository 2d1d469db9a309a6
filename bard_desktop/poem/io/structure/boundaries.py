"""Find the rows at which the poems of a multi-poem file start."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from bard_desktop.poem.io.heading import (
    CREDIT_PATTERN,
    DATE_PATTERN,
    DEDICATION_PATTERN,
    LINE_COUNT_PATTERN,
    NUMBERED_TITLE_PATTERN,
    SONNET_LENGTH,
    UNTITLED,
    VERBATIM_RULE,
    is_paratext,
    is_person_name,
    is_title_case,
)
from bard_desktop.poem.io.structure.labels import is_numbered_heading, is_ornament, is_section_label
from bard_desktop.poem.io.structure.private_notes import is_notes_heading
from bard_desktop.poem.io.structure.source_row import BOLD_HEADING_LEVEL, SourceRow, measure_median_length

_EXPORT_GAP = 3
"""The number of blank rows between two poems in a text export."""

_MAX_TITLE_LENGTH = 80
_MIN_UNMARKED_POEM_LENGTH = 8  # lines in each poem, if nothing but a title separates the poems
_GENERIC_TITLE = re.compile(r"\W*(?:untitled|sonnet|haiku|song|poem|fragment)\W*", re.IGNORECASE)


def find_poem_starts(rows: Sequence[SourceRow]) -> list[int]:
    """Return the row index at which each poem starts, or [] for one poem. Rows before the first are a preamble."""
    if any(row.text == VERBATIM_RULE for row in rows):
        return _find_title_starts(rows, is_verbatim=True)
    return _find_heading_starts(rows) or _find_title_starts(rows) or _find_sonnet_starts(rows)


def _count_lines(rows: Sequence[SourceRow], starts: Sequence[int]) -> list[int]:
    """Return the number of rows with words in each section, excluding the section's first row and headings."""
    return [
        sum(row.is_verse and not (row.heading_level or is_ornament(row.text)) for row in rows[start + 1 : end])
        for start, end in pairwise([*starts, len(rows)])
    ]


def _are_poem_titles(texts: Sequence[str]) -> bool:
    """Return whether `texts` are poem titles, as opposed to section labels, speaker names or refrains."""
    counts = Counter(text.strip() for text in texts if not _GENERIC_TITLE.fullmatch(text))
    return len(counts) >= 0.8 * counts.total() and not any(text.endswith(":") for text in counts)


def _find_heading_starts(rows: Sequence[SourceRow]) -> list[int]:
    """Return the row indices of the headings at the highest level that has multiple titles."""
    for level in sorted({row.heading_level for row in rows} - {0}):
        starts = [index for index, row in enumerate(rows) if row.heading_level == level]
        has_parent = any(0 < row.heading_level < level for row in rows[: starts[0]])
        labels = {
            index
            for index in starts
            if is_section_label(rows[index].text) or (has_parent and is_numbered_heading(rows[index].text))
        }
        # Among top-level titles, a few labels such as "Bridge" or "Seven" are titles too.
        if has_parent or level == BOLD_HEADING_LEVEL or starts[0] in labels or 2 * len(labels) > len(starts):
            starts = [index for index in starts if index not in labels]
        # A heading with no lines before the next one is a collection title, or is followed by a byline.
        starts = [start for start, count in zip(starts, _count_lines(rows, starts), strict=True) if count]
        if len(starts) < 2 or not _are_poem_titles([rows[index].text for index in starts]):
            continue
        preamble_length = _count_lines([SourceRow(), *rows[: starts[0]]], [0])[0]
        if preamble_length <= 3:
            return starts
        if not has_parent and level != BOLD_HEADING_LEVEL:
            return [0, *starts]
    return []


def _find_title_starts(rows: Sequence[SourceRow], is_verbatim: bool = False) -> list[int]:
    """Return the indices of unformatted rows with the layout of the first title, and of Bard's export headers."""
    indices = [index for index, row in enumerate(rows) if not (row.is_blank or is_ornament(row.text))]
    if len(indices) < 4:
        return []
    texts = [rows[index].text.strip() for index in indices]
    gaps = [0, *(following - index - 1 for index, following in pairwise(indices)), 0]  # gaps[i] precedes texts[i]
    has_distinct_case = 2 * sum(map(is_title_case, texts)) < len(texts) + 2
    short_length = 0.7 * measure_median_length(rows)
    line_gap = min(gaps[1:-1])

    def has_header(position: int) -> bool:
        following = [row.text for row in rows[indices[position] + 1 : indices[position] + 3]]
        text = rows[indices[position]].text
        return VERBATIM_RULE in following or text == UNTITLED or bool(LINE_COUNT_PATTERN.fullmatch(text))

    def has_byline(position: int) -> bool:
        credit = position + 1 < len(texts) and CREDIT_PATTERN.fullmatch(texts[position + 1])
        return bool(credit and is_person_name(credit[1], min_word_count=2))

    def is_title(position: int, is_marked: bool) -> bool:
        text = texts[position]
        if len(text) > _MAX_TITLE_LENGTH or text[-1] in ",;:" or is_notes_heading(text) or is_section_label(text):
            return False
        row = rows[indices[position]]
        if row.heading_level or not row.is_verse or is_numbered_heading(text) or DATE_PATTERN.fullmatch(text):
            return False
        if NUMBERED_TITLE_PATTERN.fullmatch(text) or text.startswith("Title: ") or has_byline(position):
            return True
        is_isolated = gaps[position + 1] > line_gap
        if is_title_case(text) and has_distinct_case and text[0].isalnum() and text[-1] != ".":
            return is_isolated or is_marked or gaps[1] == line_gap
        is_short = len(text) < short_length and text[0].isalnum() and text[-1].isalnum()
        return is_marked and is_isolated and is_short and not DEDICATION_PATTERN.match(text)

    if not (has_header(0) or is_title(0, is_marked=True) or (gaps[1] > line_gap and _EXPORT_GAP in gaps)):
        return []
    # A collection's title, with or without a byline, may precede the first poem's title.
    first = 1 + has_byline(0)
    has_preamble = (
        gaps[first] > max(line_gap, gaps[first + 1] - 1)
        and not (is_verbatim or has_header(0) or is_paratext(texts[first]) or is_section_label(texts[0]))
        and is_title(first, is_marked=False)
        and (gaps[first] > gaps[first + 1] or first == 2 or not is_person_name(texts[first], min_word_count=2))
    )
    positions, unmarked_positions = [first if has_preamble else 0], set()
    for position in range(3, len(texts) - 1):
        gap = gaps[position]
        is_marked = rows[indices[position]].follows_break or (gap > line_gap + 1 and gap > gaps[position + 1])
        if position - positions[-1] < 3 or not (is_marked or gap > line_gap):
            continue
        if is_verbatim and not _follows_export_gap(rows, indices[position]):
            continue
        if (_follows_export_gap(rows, indices[position]) and has_header(position)) or (
            is_marked and is_title(position, is_marked)
        ):
            positions.append(position)
        elif is_title(position, is_marked) and texts[position].isupper() == texts[positions[0]].isupper():
            positions.append(position)
            if not has_byline(position):
                unmarked_positions.add(position)
    line_counts = [end - start - 1 for start, end in pairwise([*positions, len(texts)])]
    if min(line_counts) < _MIN_UNMARKED_POEM_LENGTH and (len(positions) < 3 or gaps[1] == line_gap):
        positions = [position for position in positions if position not in unmarked_positions]
    if len(positions) < 2 or not (has_header(0) or _are_poem_titles([texts[position] for position in positions])):
        return []
    return [indices[position] if position else 0 for position in positions]


def _follows_export_gap(rows: Sequence[SourceRow], index: int) -> bool:
    return index >= _EXPORT_GAP and all(row.is_blank for row in rows[index - _EXPORT_GAP : index])


def _find_sonnet_starts(rows: Sequence[SourceRow]) -> list[int]:
    """Return the start indices of 14-line sections delimited by numbers, ornaments, page breaks or blank rows."""
    starts = [
        index
        for index, row in enumerate(rows)
        if (row.is_verse and is_section_label(row.text))
        or (index and row.follows_break)
        or is_ornament(row.text)
        or (index > 2 and row.is_verse and rows[index - 1].is_blank and rows[index - 2].is_blank)
    ]
    boundaries = list(dict.fromkeys([0, *starts]))
    line_counts = [
        sum(row.is_verse and not (is_section_label(row.text) or is_ornament(row.text)) for row in rows[start:end])
        for start, end in (pairwise([*boundaries, len(rows)]) if starts else ())
    ]
    sections = [(start, count) for start, count in zip(boundaries, line_counts, strict=False) if count]
    if sections and sections[0][1] <= 2:
        del sections[0]  # the title and byline of the sequence
    is_sequence = len(sections) > 1 and all(count == SONNET_LENGTH for _, count in sections[1:])
    return [start for start, _ in sections] if is_sequence and 0 <= sections[0][1] - SONNET_LENGTH <= 2 else []
