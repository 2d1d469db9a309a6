"""Classify the dedications, epigraphs, dates and credits above and below the verse."""

import re
from collections.abc import Sequence
from itertools import takewhile

from bard_desktop.poem.contacts import classify_contact
from bard_desktop.poem.io.heading import (
    DATE_PATTERN,
    DEDICATION_PATTERN,
    SIGNATURE_PATTERN,
    SONNET_LENGTH,
    is_person_name,
    is_title_case,
)
from bard_desktop.poem.io.structure.source_row import SourceRow, group_stanzas, has_even_lengths, measure_median_length
from bard_desktop.poem.model import RowKind

_FORMAL_DEDICATION = re.compile(
    r"in (?:loving )?memory of |in memoriam\b|i\.m\.|dedicat(?:ed to |ion:)|with apologies to |in hono(?:u)?r of "
    r"|homage to |translated (?:from|by) |after (?:a|the) (?:painting|photograph|poem|line) ",
    re.IGNORECASE,
)
_QUOTATION = re.compile(r"[\"“‘'].*[\"”’'][.,]?", re.DOTALL)
_INLINE_ATTRIBUTION = re.compile(r"(?<=[\"”’'.!?])\s*(?:[—–―~]|--?)\s*(?P<source>[A-Z][^—–]{1,60})$")
_CITATION = re.compile(r"\(?(?:[1-3] )?[A-Z][a-z]+\.? \d+[:.]\d+(?:[–-]\d+)?\)?\.?")  # "Psalm 23:4"
_CREDIT = re.compile(
    r"©|\(c\) ?\d{4}|copyright (?:©|\(c\)|\d{4})|all rights reserved|(?:first|originally|previously) "
    r"(?:published|appeared|printed)\b|published in (?-i:[A-Z])|reprinted (?:from|by|with)\b|(?:source|notes?): "
    r"|(?-i:THE END|The End|FINIS|Finis)\W*$|\d+ (?:lines|words)\W*$|(?:draft|version) \d+\W*$",
    re.IGNORECASE,
)
_LAYOUT_NOTE = re.compile(
    r"[\[(](?:(?:no )?stanza break|continued?|cont['’]?d\.?)[^\])]*[\])]|page \d+( of \d+)?", re.I
)
_MAX_EPIGRAPH_ROWS = 8
_MAX_EDGE_BLOCKS = 6
_MAX_SURPLUS_ROWS = 3


def classify_paratext(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Set the kind of the rows that precede and follow the verse. At least two verse rows always remain."""
    rows = [row.replace_kind(RowKind.OTHER) if _LAYOUT_NOTE.fullmatch(row.text.strip()) else row for row in rows]
    for classify_edge in (_classify_leading_rows, _classify_trailing_rows):
        for _ in range(_MAX_EDGE_BLOCKS):
            blocks = [[index for index in stanza if rows[index].is_verse] for stanza in group_stanzas(rows)]
            blocks = [block for block in blocks if block]
            verse_count = sum(map(len, blocks))
            kinds = classify_edge(rows, blocks) if verse_count > 2 else {}
            if not kinds or verse_count - len(kinds) < 2:
                break
            for index, kind in kinds.items():
                rows[index] = rows[index].replace_kind(kind)
    return _classify_blocks_around_sonnet(rows)


def _classify_leading_rows(rows: Sequence[SourceRow], blocks: Sequence[Sequence[int]]) -> dict[int, RowKind]:
    """Return the kinds of the leading rows of `blocks` that are not verse, by row index."""
    block = blocks[0]
    first = rows[block[0]]
    text = first.text.strip().strip("()[]—– ")
    body = [rows[index] for indices in blocks for index in indices][1:]
    is_isolated = len(block) == 1
    is_short = len(text) < 0.7 * measure_median_length(body)
    is_formatted = _has_distinct_formatting([first], body[len(block) - 1 :] or body) and (
        is_isolated or not _has_distinct_formatting([rows[block[1]]], body[1:])
    )
    has_distinct_case = text[:1].islower() and not any(row.text.lstrip()[0].islower() for row in body[1:])
    if DATE_PATTERN.fullmatch(text) and (is_isolated or is_formatted or (is_short and len(block) == 2)):
        return {block[0]: RowKind.DATE}
    if _is_credit(text) and (is_isolated or len(block) < len(body)):
        return {block[0]: RowKind.OTHER}
    if (dedication := DEDICATION_PATTERN.match(text)) and not text.endswith((",", ";")):
        is_formal = bool(_FORMAL_DEDICATION.match(text))
        has_recipient = is_formal or bool(dedication["recipient"])
        is_enclosed = first.text.strip()[0] in "([—–" and (is_isolated or is_short)
        is_separate = is_isolated or (len(block) == 2 and len(blocks) > 1 and is_short)
        if (
            (is_formatted and (is_isolated or is_short or has_recipient))
            or (has_recipient and (is_enclosed or (is_separate and (is_short or is_formal))))
            or (has_distinct_case and (is_isolated or (is_short and has_recipient)))
            or (is_short and has_recipient and len(body) == SONNET_LENGTH)
        ):
            return {block[0]: RowKind.DEDICATION}
    return dict.fromkeys(_find_epigraph(rows, blocks), RowKind.EPIGRAPH)


def _find_epigraph(rows: Sequence[SourceRow], blocks: Sequence[Sequence[int]]) -> Sequence[int]:
    """Return the row indices of a leading quotation, which an attribution or its formatting identifies."""
    indices = [index for block in blocks for index in block]
    block = list(takewhile(lambda index: rows[index].is_quoted, blocks[0])) or blocks[0]
    dash_count = sum(bool(SIGNATURE_PATTERN.fullmatch(rows[index].text.strip())) for index in indices)
    for position, index in enumerate(indices[: min(_MAX_EPIGRAPH_ROWS, len(block) + 1)]):
        text = rows[index].text.strip()
        quotation = " ".join(rows[previous].text.strip() for previous in indices[:position])
        ends_block = index in (block[-1], *(blocks[1][-1:] if len(blocks) > 1 else ()))
        is_quotation = bool(_QUOTATION.fullmatch(quotation))
        if signature := SIGNATURE_PATTERN.fullmatch(text):
            # Dashes also introduce dialogue.
            is_attribution = _is_source_attribution(signature[1]) and dash_count <= 3 and (ends_block or is_quotation)
        else:
            is_attribution = ends_block and bool(
                _CITATION.fullmatch(text)
                or ((is_quotation or rows[block[0]].is_italic) and _is_source_attribution(text))
            )
        if position and is_attribution:
            return indices[: position + 1]
    block_rows, body = [rows[index] for index in block], [rows[index] for index in indices[len(block) :]]
    if len(block) > _MAX_EPIGRAPH_ROWS or len(body) <= len(block):
        return ()
    inline = _INLINE_ATTRIBUTION.search(block_rows[-1].text)
    if inline and _is_source_attribution(inline["source"]):
        return block
    # A quoted or formatted opening that is as long as the other stanzas is itself a stanza.
    next_length = len(blocks[1]) if len(blocks) > 1 else 0
    is_stanza = len(block) == next_length > 1
    is_quoted_row = len(block) == 1 < next_length and _QUOTATION.fullmatch(block_rows[0].text.strip())
    is_apart = _has_distinct_formatting(block_rows, body) and (block_rows[0].is_quoted or not is_stanza)
    return block if is_apart or (is_quoted_row and len(body) == SONNET_LENGTH) else ()


def _classify_trailing_rows(rows: Sequence[SourceRow], blocks: Sequence[Sequence[int]]) -> dict[int, RowKind]:
    """Return the kinds of the trailing rows of `blocks` that are not verse, by row index."""
    block = blocks[-1]
    kinds = {}
    for index in block[-_MAX_EPIGRAPH_ROWS:]:
        text = rows[index].text.strip().strip("()[] ")
        signature = SIGNATURE_PATTERN.fullmatch(text)
        name = signature[1] if signature else text
        if DATE_PATTERN.fullmatch(name):
            kinds[index] = RowKind.DATE
        elif _is_credit(text) or (signature and _is_source_attribution(name)):
            kinds[index] = RowKind.OTHER
        elif DEDICATION_PATTERN.match(text) and rows[index].is_italic and len(block) == 1:
            kinds[index] = RowKind.DEDICATION
    if not kinds:
        return {}
    # A block that starts with a credit is a note. Beside a date or a credit, a capitalized row is a name or a location.
    if len(blocks) > 1 and (
        _CREDIT.match(rows[block[0]].text.strip("([ "))
        or all(index in kinds or is_title_case(rows[index].text) for index in block)
    ):
        return {index: kinds.get(index, RowKind.OTHER) for index in block}
    last = rows[block[-1]]
    verse_count = sum(map(len, blocks))
    is_apart = verse_count == SONNET_LENGTH + 1 or last.text.lstrip().startswith(("©", "(", "["))
    return {block[-1]: kinds[block[-1]]} if is_apart and block[-1] in kinds else {}


def _classify_blocks_around_sonnet(rows: list[SourceRow]) -> list[SourceRow]:
    """Classify the short blocks at either end of `rows`, if 14 rows of even length remain between them."""
    blocks = [block for stanza in group_stanzas(rows) if (block := [index for index in stanza if rows[index].is_verse])]
    indices = [index for block in blocks for index in block]
    if not SONNET_LENGTH < len(indices) <= SONNET_LENGTH + 2 * _MAX_SURPLUS_ROWS:
        return rows
    median_length = measure_median_length(rows)
    uneven = {
        index for index in indices if not 0.65 * median_length < len(rows[index].text.strip()) < 1.5 * median_length
    }
    is_surplus = [len(block) <= _MAX_SURPLUS_ROWS and uneven.issuperset(block) for block in blocks]
    is_epigraph = len(blocks[0]) == 1 < len(blocks[1]) and rows[indices[0]].text[-1] not in ",;:"
    head = blocks[0] if is_surplus[0] or is_epigraph else []
    is_name = indices[-1] in uneven and is_person_name(rows[indices[-1]].text, min_word_count=2)
    tail = blocks[-1] if is_surplus[-1] else indices[-1:] * is_name
    sonnet = indices[len(head) : len(indices) - len(tail)]
    if len(sonnet) == SONNET_LENGTH and uneven.isdisjoint(sonnet) and has_even_lengths(rows, min_share=0.6):
        for index in (*head, *tail):
            rows[index] = rows[index].replace_kind(RowKind.OTHER if index in uneven else RowKind.EPIGRAPH)
    return rows


def _has_distinct_formatting(block: Sequence[SourceRow], body: Sequence[SourceRow]) -> bool:
    """Return whether `block` is all italic and `body` at most 25%, or all block-quoted and `body` under 50%."""
    return (all(row.is_italic for row in block) and 4 * sum(row.is_italic for row in body) <= len(body)) or (
        all(row.is_quoted for row in block) and 2 * sum(row.is_quoted for row in body) < len(body)
    )


def _is_source_attribution(text: str) -> bool:
    """Return whether `text` is an attribution to an author or a work, such as "John Keats, Endymion"."""
    name = re.split(r",| \(", text, maxsplit=1)[0].removeprefix("from ").strip("“”\"' ")
    is_name = bool(name) and (is_person_name(name) or (is_title_case(name) and name[-1].isalnum()))
    return (is_name and name == text.removeprefix("from ") and len(name) > 1) or bool(
        _CITATION.fullmatch(text)
        or (is_name and (len(name.split()) > 1 or is_title_case(text)) and text[-1] not in ",;!?")
    )


def _is_credit(text: str) -> bool:
    return bool(_CREDIT.match(text) or (len(text.split()) <= 6 and classify_contact(text)))
