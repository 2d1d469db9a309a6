"""Joining of the rows of a wrapped or stepped verse line."""

from collections.abc import Sequence

from bard_desktop.poem.io.structure.source_row import SourceRow, has_even_lengths, measure_median_length
from bard_desktop.poem.model import STEP_SEPARATOR

_MIN_WRAP_WIDTH = 30  # characters
_MIN_STEP_INDENT = 6


def join_wrapped_rows(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Append each lower-case continuation row to the row above, if the poem otherwise capitalizes its lines."""
    verse = [row for row in rows if row.is_verse]
    line_starts = [row for row in verse if not _is_lower_case(row)]
    if len(line_starts) in (0, len(verse)) or _is_lower_case(verse[0]):
        return list(rows)
    max_width, median_length = max(len(row.text) for row in verse), measure_median_length(line_starts)
    is_even = has_even_lengths(line_starts, min_share=0.6)

    def is_continuation(above: SourceRow, row: SourceRow) -> bool:
        if not (above.is_verse and row.is_verse):
            return False
        text, above_length = row.text.strip(), len(above.text.strip())
        is_indented = row.indent > above.indent or (_is_lower_case(above) and row.indent > 0)
        is_at_margin = len(above.text) + 1 + len(text.split()[0]) > max_width >= _MIN_WRAP_WIDTH
        completes_line = is_even and above_length + len(text) < 1.25 * median_length and len(text) < above_length
        return (is_at_margin and (is_indented or len(text) < 0.5 * above_length)) or (
            completes_line and not _is_line_step(above, row)
        )

    lower_case = [index for index, row in enumerate(rows) if row.is_verse and _is_lower_case(row)]
    continuations = {index for index in lower_case if is_continuation(rows[index - 1], rows[index])}
    # Any other lower-case row shows that the poet does not capitalize every line.
    if any(not _is_line_step(rows[index - 1], rows[index]) for index in set(lower_case) - continuations):
        return list(rows)
    joined_rows: list[SourceRow] = []
    for index, row in enumerate(rows):
        if index in continuations:
            start = len(row.text) - len(row.text.lstrip().removeprefix("[" * ("]" not in row.text)))
            joined_rows[-1] = joined_rows[-1].append_row(row.slice_text(start), " ")
        else:
            joined_rows.append(row)
    return joined_rows


def join_stepped_rows(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Join the steps of each dropped line with `STEP_SEPARATOR`, if their total length matches the other lines.

    One blank row may separate two steps, as at a paragraph break in blank verse.
    """
    if not any(row.text[:1].isspace() for row in rows) or not has_even_lengths(rows, min_share=0.6):
        return list(rows)
    median_length = measure_median_length(rows)
    joined_rows: list[SourceRow] = []
    above_index = joined_length = 0
    for index, row in enumerate(rows):
        length, gap = len(row.text.strip()), index - above_index - 1
        is_step = (
            row.is_verse
            and 0 <= gap <= 1
            and _is_line_step(rows[above_index], row)
            and joined_length < 0.9 * median_length
            and 0.5 * median_length < joined_length + length < 1.3 * median_length
            and (not gap or row.indent >= 0.7 * joined_length)
        )
        if is_step:
            del joined_rows[len(joined_rows) - gap :]
            joined_rows[-1] = joined_rows[-1].append_row(row, STEP_SEPARATOR * (gap + 1))
        else:
            joined_rows.append(row)
        if not row.is_blank:
            above_index, joined_length = index, joined_length * is_step + length
    return joined_rows


def _is_line_step(above: SourceRow, row: SourceRow) -> bool:
    """Return whether `row` starts near the column where `above` ends. Proportional fonts make this approximate."""
    offset = row.text[: row.indent].expandtabs().count(" ") - above.text[: above.indent].expandtabs().count(" ")
    return above.is_verse and offset >= max(_MIN_STEP_INDENT, 0.4 * len(above.text.strip()))


def _is_lower_case(row: SourceRow) -> bool:
    return row.text.lstrip().removeprefix("[")[:1].islower()
