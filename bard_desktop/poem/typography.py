"""Conversion of straight quotes and hyphens to curly quotes and dashes, for existing text and for one keystroke."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from bard_desktop.poem.authorship import replace_range
from bard_desktop.poem.model import LineVersion, Poem
from bard_desktop.poem.spans import is_covered

_OPENERS = "([{“‘«/"
_DASHES = "-–—"
# Words that start with an apostrophe. Those of `_AMBIGUOUS_ELISION` can also start a quotation.
_ELISION = re.compile(
    r"(?:t(?:is|was|were|would|ain)n?|twill|twixt|tween|tother|til|gainst|neath|mongst|midst|em|ere|er|im|ee|bout|cos"
    r"|cept|nuff|tisnt|scaped?|fore|ave|ad|ow|ouse|ead|eard|ome|alf|\d\ds?)\b|t(?= )|n(?=['’ ])",
    re.IGNORECASE,
)
_AMBIGUOUS_ELISION = re.compile(r"(?:cause|round|till|mid|mong|way|most)\b", re.IGNORECASE)
# Matches if a closing single quote follows, with no opening one before it.
_CLOSING_SINGLE_QUOTE = re.compile(r"(?:(?!\s['‘]).)*?(?<=\S)(?<!in)['’](?!\w)")
_CONVERTIBLE = re.compile(r"""["'‘]|(?<!-)-{2,3}(?!-)|(?<=\S )-(?= )""")
_ADDRESS = re.compile(r"(?:https?://|www\.)[^\s\"]*[\w/]")
_QUOTED_WORD_START = re.compile(r"[‘’“”]\w*$")


class Substitution(NamedTuple):
    start: int
    end: int
    text: str


def apply_substitutions(version: LineVersion, substitutions: Iterable[Substitution]) -> LineVersion:
    """Return `version` with the disjoint `substitutions`. The authorship and italics of replaced text are preserved."""
    for start, end, text in sorted(substitutions, reverse=True):
        version = replace_range(version, start, end, text, from_model=is_covered(version.model_spans, start, end))
    return version


def find_substitutions(text: str) -> list[Substitution]:
    """Return the substitutions for every straight quote, double or triple hyphen and spaced hyphen in `text`.

    URLs are skipped.
    """
    substitutions, address_spans = [], tuple(match.span() for match in _ADDRESS.finditer(text))
    for match in _CONVERTIBLE.finditer(text):
        start, end = match.span()
        if is_covered(address_spans, start, end):
            continue
        if match[0] == "‘":
            # Word processors put an opening quote before an elision, as in "‘tis".
            is_elision = _ELISION.match(text, end) and not _CLOSING_SINGLE_QUOTE.match(text, end)
            replacement = "’" if is_elision else "‘"
        elif match[0] in "\"'":
            replacement = _select_quote(text, start)
            text = text[:start] + replacement + text[end:]  # the context of the next quote
        else:
            is_range = text[start - 1 : start].isdigit() and text[end : end + 1].isdigit()
            replacement = "–" if match[0] == "-" or is_range else "—"
        if replacement != match[0]:
            substitutions.append(Substitution(start, end, replacement))
    return substitutions


def convert_text(text: str) -> str:
    """Return `text` with curly quotes and dashes."""
    return apply_substitutions(LineVersion(text), find_substitutions(text)).text


def convert_poem(poem: Poem) -> Poem:
    """Return `poem` with curly quotes and dashes in its title and rows."""
    lines = tuple(
        line.replace_version(apply_substitutions(line.current_version, substitutions))
        if (substitutions := find_substitutions(line.text))
        else line
        for line in poem.lines
    )
    return replace(poem, title=convert_text(poem.title), lines=lines)


def find_keystroke_substitutions(text: str, index: int) -> list[Substitution]:
    """Return the substitutions that typing the character `text[index]` triggers."""
    typed, head = text[index], text[:index]
    substitutions = []
    # A later letter can change the quote before its word: "‘ti" becomes "’tis", and then "‘tissue".
    if match := _QUOTED_WORD_START.search(head):
        offset = match.start()
        previous_quote, quote = _select_quote(head + text[index + 1 :], offset), _select_quote(text, offset)
        if text[offset] == previous_quote != quote:
            substitutions.append(Substitution(offset, offset + 1, quote))
    if typed in "\"'":
        substitutions.append(Substitution(index, index + 1, _select_quote(text, index)))
    elif typed == "-" and head.endswith(("-", "—")) and not head.endswith("--"):
        substitutions.append(Substitution(index - 1, index + 1, "—"))
    elif (typed.isdigit() and re.search(r"\d—$", head)) or (typed == " " and re.search(r"\S -$", head)):
        substitutions.append(Substitution(index - 1, index, "–"))
    return substitutions


def _select_quote(text: str, index: int) -> str:
    """Return the curly quote or apostrophe that the context of the straight or curly quote `text[index]` requires."""
    preceding, following = text[index - 1 : index], text[index + 1 : index + 2]
    if preceding and preceding in _DASHES:
        is_opening = following.isalnum()
    else:
        is_opening = not preceding.strip() or preceding in _OPENERS
    if text[index] in '"“”':
        return "“" if is_opening else "”"
    is_elision = _ELISION.match(text, index + 1) or (
        _AMBIGUOUS_ELISION.match(text, index + 1) and not _CLOSING_SINGLE_QUOTE.match(text, index + 1)
    )
    return "‘" if is_opening and not is_elision else "’"
