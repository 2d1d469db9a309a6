"""Removal of line numbers. A number that does not match the index of its line is preserved as verse."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from bard_desktop.poem.io.structure.source_row import SourceRow
from bard_desktop.poem.io.structure.spacing import dedent_rows

_LEADING_NUMBER = re.compile(r"(?P<mark>\s*[\[(]?(?P<number>\d{1,5})(?:[.):\]]|\s*\||(?=\s|$)))(?!\d)(?P<text>.*)")
_TRAILING_NUMBER = re.compile(r"(?P<text>.*\S)\s+[\[(]?(?P<number>\d{1,5})[\])]?")
_NUMBERING_STEPS = (1, 2, 3, 4, 5, 10)
_YEARS = range(1000, 2200)
_MARGIN_NUMBER = re.compile(
    r"^\s*[\[(]?(\d{1,4})[\])]?(?:\t|\s\s+)(?=\S)|(?<=\S)(?:\t|\s\s)\s*[\[(]?(\d{1,4})[\])]?$|\s[\[(](\d{1,4})[\])]$"
)
_INLINE_NUMBER = re.compile(r"^\s*(\d{1,4})\.? ?(?=[A-Z])|(?<=[.,;:!?]) ?(\d{1,4})$|(?<=[a-z]{2})(\d{1,4})$")


def strip_line_numbers(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Remove a numbering that has a regular step and covers all of `rows`, which may include a heading."""
    rows = list(rows)
    if not any(character.isdigit() for row in rows for character in row.text[:12] + row.text[-6:]):
        return rows
    for index, match in _find_line_numbers([row.text for row in rows], _TRAILING_NUMBER).items():
        rows[index] = rows[index].slice_text(0, match.end("text"))
    numbered = _find_line_numbers([row.text for row in rows], _LEADING_NUMBER)
    if not numbered:
        return rows
    # Numbers either displace their lines or occupy a margin. Select the interpretation with less indentation.
    displaced_rows, margin_rows = list(rows), list(rows)
    unnumbered_rows = dedent_rows([rows[index].slice_text(match.end("mark")) for index, match in numbered.items()])
    for (index, match), row in zip(numbered.items(), unnumbered_rows, strict=True):
        displaced_rows[index] = row
        margin_rows[index] = (
            rows[index].splice_text(0, match.end("mark"), " " * match.end("mark")).strip_trailing_whitespace()
        )
    margin_rows = [row.splice_text(0, row.indent, row.text[: row.indent].expandtabs()) for row in margin_rows]
    first = min(numbered)
    return min(
        displaced_rows,
        margin_rows,
        key=lambda candidate_rows: sum(row.indent for row in dedent_rows(candidate_rows[first:])),
    )


def strip_isolated_line_numbers(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Remove each number that equals the 1-based index of its line among the verse of classified `rows`.

    A number with no margin gap is removed only if it is a multiple of 5.
    """
    rows = list(rows)
    for number, index in enumerate([index for index, row in enumerate(rows) if row.is_verse], 1):
        text = rows[index].text
        if str(number) not in text:
            continue
        match = _MARGIN_NUMBER.search(text) or (_INLINE_NUMBER.search(text) if number % 5 == 0 else None)
        if match and int(match[match.lastindex or 0]) == number:
            indent = "" if match.start() else rows[index - 1].text[: rows[index - 1].indent]
            rows[index] = rows[index].splice_text(*match.span(), indent)
    return rows


def _find_line_numbers(rows: Sequence[str], pattern: re.Pattern[str]) -> dict[int, re.Match[str]]:
    """Return the matches of `pattern`, by row index, that form a line numbering. Numbers in the verse are excluded."""
    matches = {index: match for index, row in enumerate(rows) if (match := pattern.fullmatch(row))}
    best_run: dict[int, re.Match[str]] = {}
    # A numbering counts either all rows or only non-blank rows.
    for positions in (range(1, len(rows) + 1), list(accumulate(map(bool, rows)))):
        offsets = Counter(positions[index] - int(match["number"]) for index, match in matches.items())
        for offset, _ in offsets.most_common(1):
            run = {
                index: match for index, match in matches.items() if positions[index] - int(match["number"]) == offset
            }
            if len(run) > len(best_run) and _is_line_numbering(list(run.values()), offset, positions[-1]):
                best_run = run
    return best_run


def _is_line_numbering(run: Sequence[re.Match[str]], offset: int, line_count: int) -> bool:
    numbers = [int(match["number"]) for match in run]
    if len(numbers) == 1:
        return (
            numbers == [5]
            and 0 <= offset <= 2
            and line_count - offset < 10
            and bool(re.search(r"\s\s|\t", run[0][0].strip()))
        )
    step = numbers[-1] - numbers[-2]
    # Consecutive years are verse, as are consecutive numbers that follow a line's last word after one space.
    is_inline = all(match.re is _TRAILING_NUMBER and match[0] == f"{match['text']} {match['number']}" for match in run)
    if step == 1 and (all(number in _YEARS for number in numbers) or (is_inline and numbers[0] > 1)):
        return False
    covered_line_count = len(numbers) * step
    return (
        step in _NUMBERING_STEPS
        and covered_line_count + step + 2 >= line_count
        and covered_line_count * 2 > line_count - step
    )
