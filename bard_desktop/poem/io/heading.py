"""Heuristic detection of the title and byline in plain text. An ambiguous line is classified as verse."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from statistics import median

lazy from bard_desktop.prosody.words.vocabulary import read_table

UNTITLED = "[Untitled]"
VERBATIM_RULE = "─" * 24
SONNET_LENGTH = 14

_MIN_PENTAMETER_LENGTH = 24  # characters
_MAX_TITLE_LENGTH = 250
_MINOR_WORDS = frozenset(
    "a an and as at but by for from in into is nor of on or over the to upon with without".split()  # noqa: SIM905
)
_NAME_PARTICLES = frozenset("and & al bin da de del della den der di du la le of ten the van von y".split())  # noqa: SIM905
ROMAN_NUMERAL = r"(?=[IVXLC])C{0,3}(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})"
NUMBERED_TITLE_PATTERN = re.compile(
    rf"(?:(?i:(?:holy )?sonnet|canto|psalm|no\.?) +(?:\d+|{ROMAN_NUMERAL})(?:\.?|\s*[:(–—-].*)|(?i:sonnet|untitled)\.?"
    rf"|\d+\.?|(?!I$){ROMAN_NUMERAL}\.?)"
)
_NUMERAL = re.compile(rf"(?:\d+|{ROMAN_NUMERAL})\.?")
_TITLE_FIELD = re.compile(r"(?i:title)\s*:\s+(.*\S)")
_UNDERLINE = re.compile(r"([=~_*-])\1{2,}")
CREDIT_PATTERN = re.compile(r"(?i:(?:(?:a )?(?:poem|sonnet) |written )?by:?|author:|poet:)\s+(.+)")
SIGNATURE_PATTERN = re.compile(r"(?:[—–―~]|--?)\s*(.+)")
DATES_PATTERN = re.compile(r",?\s*\(?(?:b\. ?)?\d{4}(?:\s*[–—-]\s*\d{0,4})?\)?\.?$")
_DATELINE = re.compile(r"[A-Z]\D{1,40} \d{4}\.?")  # "Western Front, 1917"
LINE_COUNT_PATTERN = re.compile(r"(?P<name>.*?\S)?(?:\t|\s\s)\s*(?P<count>\d[\d,]{0,6}) lines?\s*", re.IGNORECASE)
DEDICATION_PATTERN = re.compile(
    r"(?i:(?:for|to|after|with thanks to|in (?:loving )?memory of|in memoriam|dedicated to|dedication:|homage to|"
    r"with apologies to|in honou?r of|translated (?:from|by))(?= )|i\.m\.)"
    r" ?(?P<recipient>(?!I\b)[A-ZÀ-Þ]|(?i:(?:my|our) (?:\w+ )?(?:\w*(?:mother|father|parent|daughter|son|child)|"
    r"sister|brother|wife|husband|partner|friend|teacher|student|aunt|uncle|niece|nephew|cousin|m[ou]m|dad|family|love)"
    r"|(?:a|the) (?:painting|photograph|poem|line) by))?"
)
_MONTH = (
    r"(?i:(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    r"(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?)\.?"
)
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"(?:1[4-9]|20)\d\d(?: ?[–-] ?\d{2,4})?"
_DATE = (
    rf"(?:{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?|{_MONTH} {_DAY}(?:,? {_YEAR})?"
    rf"|(?:{_MONTH},? |(?i:spring|summer|autumn|fall|winter),? |ca?\. ?)?{_YEAR}"
    r"|\d{4}-\d\d-\d\d(?:[ T][\d:]+)?|\d\d?[./-]\d\d?[./-]\d{2,4})"
)
_LOCATION = r"[A-ZÀ-Þ][\w.'’-]*+(?:,? (?:[A-ZÀ-Þ][\w.'’-]*+|of|on|upon|de)){0,4}"
DATE_PATTERN = re.compile(
    r"(?:(?i:written|composed|revised|drafted|dated?:?)(?: (?:in|at|on))? |(?!(?:In|By|Since|Until|Till|From|And|Of) ))"
    rf"(?:{_LOCATION}(?:,| [–—-])? )?{_DATE}(?:[,;] (?:{_LOCATION}|(?i:revised|rev\.) {_DATE}))?\.?"
)
_TITLE_CREDIT = re.compile(r"(?P<title>.{1,100}?\S)(?: ?[,|–—] ?| -{1,2} )(?i:by:?) (?P<name>.+)")
_SUBTITLE_WORD = re.compile(
    r"(?i:\b(?:draft|version|poems?|sonnets?|villanelle|sestina|elegy|ballad|haiku|sequence)$|\bof the\b|^or\b)"
    r"|\b(?:The|Of|On|In|At)\b|^[A-G ]{6,}$"
)
_WORD = re.compile(r"[^\W\d_][\w'’]*")


@dataclass(frozen=True)
class Heading:
    title: str
    byline: str
    row_indices: frozenset[int]  # the rows that hold the title and byline


def split_heading(
    rows: Sequence[str], title: str = "", byline: str = "", has_title_row: bool = False, body_start: int | None = None
) -> Heading:
    """Find the title and byline in `rows`. Non-empty `title` and `byline` are values from file metadata.

    With `has_title_row`, formatting identifies the first non-blank row as the title. The rows from index `body_start`
    are known to follow the heading.
    """
    indices = [index for index, row in enumerate(rows) if row.strip()]
    texts = [rows[index].strip() for index in indices]
    gaps = [next_index - previous_index - 1 for previous_index, next_index in pairwise(indices)]
    max_count = len(indices) if body_start is None else sum(index < body_start for index in indices)
    count = 0
    if max_count:
        credit = _TITLE_CREDIT.fullmatch(texts[0])
        if credit and (has_title_row or is_title_case(credit["title"])) and is_person_name(credit["name"], 2):
            title, byline, count = credit["title"], byline or credit["name"], 1
        elif has_title_row:
            title, count = texts[0], 1
        elif not title:
            title, count = _detect_title(texts, gaps)
    if count < max_count and len(texts) - count > 1:
        is_isolated = gaps[count] > min(gaps[count + 1 :], default=0)
        if _extract_word_set(texts[count]) == _extract_word_set(title) and (is_isolated or is_title_case(texts[count])):
            count += 1
        elif count and is_isolated and NUMBERED_TITLE_PATTERN.fullmatch(title) and _is_common_phrase(texts[count]):
            title, count = f"{title.rstrip('.')}. {texts[count]}", count + 1
    positions = set(range(count))
    signature = _detect_signature(texts[count:], gaps[count:])
    # The byline may follow a dedication or a date.
    position = count + (count + 1 < len(texts) and is_paratext(texts[count]) and texts[count + 1].startswith("by "))
    is_adjacent = bool(position) and gaps[position - 1 :][:1] == [0]
    name = _detect_byline(texts[position:], gaps[position:], bool(title), is_adjacent) if position < max_count else ""
    # A bare phrase is a subtitle if the author is named elsewhere.
    known_name = byline or signature
    is_bare = bool(name) and texts[position].startswith(name)
    if name and not (is_bare and known_name and _extract_word_set(known_name).isdisjoint(_extract_word_set(name))):
        positions.add(position)
        byline = byline or name
    if signature and (not byline or _extract_word_set(byline) == _extract_word_set(signature)):
        positions.add(len(texts) - 1)
        byline = byline or signature
    return Heading("" if title == UNTITLED else title, byline, frozenset(indices[position] for position in positions))


def _extract_word_set(text: str) -> set[str]:
    return set(text.casefold().replace(".", " ").split())


def _detect_signature(texts: Sequence[str], gaps: Sequence[int]) -> str:
    """Return the author name if the last of `texts` is an isolated signature, otherwise ""."""
    if len(texts) <= 2 or gaps[-1] == min(gaps) or re.search(rf", (?:{_DAY} )?{_MONTH} \d", texts[-1]):
        return ""
    signature = SIGNATURE_PATTERN.fullmatch(texts[-1]) or CREDIT_PATTERN.fullmatch(texts[-1])
    return DATES_PATTERN.sub("", signature[1]) if signature and is_person_name(signature[1], min_word_count=2) else ""


def is_paratext(text: str) -> bool:
    """Return whether `text` is a date, or a short dedication with a recipient name."""
    text = text.strip("()[]—– ")
    dedication = DEDICATION_PATTERN.match(text)
    is_dedication = dedication and dedication["recipient"] and len(text.split()) <= 6 and text[-1] not in ",;"
    return bool(is_dedication or DATE_PATTERN.fullmatch(text))


def _is_common_phrase(text: str) -> bool:
    """Return whether `text` is in Title Case and cannot be a name, because it is a phrase or has only common words."""
    if not is_title_case(text) or text[-1] in ",;" or CREDIT_PATTERN.fullmatch(text) or is_paratext(text):
        return False
    if SIGNATURE_PATTERN.fullmatch(text) or text[0] in "([" or _NUMERAL.fullmatch(text):
        return False
    return not is_person_name(text, min_word_count=2) or _load_common_words() >= set(_WORD.findall(text.lower()))


@cache
def _load_common_words() -> frozenset[str]:
    return frozenset(fields[0] for fields in read_table("vocabulary.tsv"))


def _detect_title(texts: Sequence[str], gaps: Sequence[int]) -> tuple[str, int]:
    """Return the title and the number of `texts` that it occupies.

    `gaps[i]` is the blank row count after `texts[i]`.
    """
    first, *rest = texts
    if field_match := _TITLE_FIELD.fullmatch(first):
        return field_match[1], 1
    if not rest:
        return "", 0
    if _UNDERLINE.fullmatch(rest[0]) and not gaps[0]:
        return first, 2
    if _NUMERAL.fullmatch(first) and any(map(_NUMERAL.fullmatch, rest)):
        return "", 0  # the first of several sections
    if first == UNTITLED or NUMBERED_TITLE_PATTERN.fullmatch(first):
        return first, 1
    if first.startswith(("for ", "after ", "(", "i.m.")) and is_paratext(first):
        return "", 0
    if len(first) > _MAX_TITLE_LENGTH or _detect_byline(texts, gaps, has_title=False, is_adjacent_to_title=False):
        return "", 0
    has_continuation = first.endswith((",", ";"))
    # A byline or dateline on the next line is evidence of a title, if the pair is formatted as a heading.
    is_pair_isolated = len(gaps) > 1 and gaps[1] > min(gaps[2:], default=0)
    may_be_title = not has_continuation and (is_pair_isolated or is_title_case(first) or rest[0].startswith("by "))
    is_dated = is_pair_isolated and is_title_case(rest[0]) and _DATELINE.fullmatch(rest[0])
    if is_title_case(first) and not has_continuation and len(rest) > 2 and _starts_with_paratext(rest, gaps[1:]):
        return first, 1
    if may_be_title and (is_dated or _detect_byline(rest, gaps[1:], has_title=True, is_adjacent_to_title=not gaps[0])):
        return first, 1
    if gaps[0] > min(gaps[1:], default=0):
        is_title = not _is_one_line_stanza(first, rest)
    else:
        is_title = not has_continuation and _is_distinct_from_verse(first, rest, is_double_spaced=gaps[0] > 0)
    return (first, 1) if is_title else ("", 0)


def _starts_with_paratext(texts: Sequence[str], gaps: Sequence[int]) -> bool:
    """Return whether `texts` start with a dedication or date, or with an isolated subtitle or epigraph."""
    if is_paratext(texts[0]):
        return True
    line_gap = min(gaps)
    end = next((index for index, gap in enumerate(gaps[:5]) if gap > line_gap), None)
    if end is None or any(map(is_title_case, texts[end + 1 : end + 3])):
        return False
    last = texts[end]
    if end:
        return bool(SIGNATURE_PATTERN.fullmatch(last)) or last[-1].isdigit()
    return last[-1] not in ",;" and (last[0] in '“"‘(' or is_title_case(last) or bool(DEDICATION_PATTERN.match(last)))


def _is_one_line_stanza(first: str, verse: Sequence[str]) -> bool:
    """Return whether the isolated line `first` has the length and punctuation of verse.

    The result is always False if `verse` has 14 lines.
    """
    if len(verse) == SONNET_LENGTH:
        return False
    if first.endswith((",", ";")):
        return True
    has_verse_length = len(first) > 0.7 * median(map(len, verse)) and not is_title_case(first)
    return has_verse_length and (first[-1] in ".!?:—–" or len(first.split()) >= 6)


def _is_distinct_from_verse(first: str, verse: Sequence[str], is_double_spaced: bool) -> bool:
    """Return whether `first`, with no extra gap after it, is a title by its case or length relative to `verse`."""
    opening_lines = verse[:SONNET_LENGTH]
    has_distinct_case = is_title_case(first) and not any(map(is_title_case, opening_lines))
    min_length = min(map(len, opening_lines))
    if len(verse) == SONNET_LENGTH and min_length >= _MIN_PENTAMETER_LENGTH:
        return (has_distinct_case or len(first) < 0.6 * min_length) and (first[-1].isalnum() or first.isupper())
    if not has_distinct_case or len(verse) < 4:
        return False
    if first.isupper():
        return first[-1].isalnum() or len(first) < 0.8 * min_length
    if is_double_spaced:
        return first[-1].isalnum() and len(first) < 0.6 * median(map(len, opening_lines)) and len(verse) >= 8
    is_title_phrase = len(_WORD.findall(first)) > 1 and first[-1].isalnum() and "," not in first
    return is_title_phrase and len(verse) >= 8 and len(first) < 0.8 * min_length


def _detect_byline(texts: Sequence[str], gaps: Sequence[int], has_title: bool, is_adjacent_to_title: bool) -> str:
    """Return the author name if `texts[0]` is a byline, otherwise ""."""
    if len(texts) < 2:
        return ""
    line = texts[0].strip("*_")
    is_isolated = gaps[0] > min(gaps[1:], default=0)
    if credit := CREDIT_PATTERN.fullmatch(line):
        # "By the River" is a title, and "By night we lingered" is verse.
        if (
            has_title
            and is_isolated
            and not line.endswith(",")
            and (line.startswith("by") or is_adjacent_to_title)
            and len(line.split()) <= 6
        ):
            return DATES_PATTERN.sub("", credit[1])
        if line.startswith("By "):
            is_byline_position = has_title and (
                is_adjacent_to_title or is_isolated or gaps[0] > 0 or len(texts) == SONNET_LENGTH + 1
            )
        else:
            is_byline_position = has_title or is_isolated or texts[1][0].isupper()
        if is_byline_position and is_person_name(credit[1]):
            return DATES_PATTERN.sub("", credit[1])
        return ""
    signature = SIGNATURE_PATTERN.fullmatch(line)
    name = signature[1] if signature else line
    if not signature and (_DATELINE.fullmatch(name) or _SUBTITLE_WORD.search(name) or is_paratext(name)):
        return ""
    if has_title and (is_isolated or len(texts) == SONNET_LENGTH + 1) and is_person_name(name, min_word_count=2):
        return DATES_PATTERN.sub("", name)
    return ""


def is_person_name(text: str, min_word_count: int = 1) -> bool:
    """Return whether `text`, ignoring trailing dates, has the form of a name of `min_word_count` to 6 words."""
    words = DATES_PATTERN.sub("", text).split()
    return (
        min_word_count <= len(words) <= 6
        and words[0][0].isupper()
        and words[0].lower() not in _MINOR_WORDS | {"part", "book", "canto"}
        and all(word[0].isupper() or word in _NAME_PARTICLES for word in words)
        and (words[-1][-1].isalpha() or (words[-1].endswith(".") and len(words[-1]) <= 5))
        and not re.search(r"[!?;:]", text)
    )


def is_title_case(text: str) -> bool:
    """Return whether `text` is in Title Case or upper case."""
    words = (match[0] for match in _WORD.finditer(text))
    return next(words, " ")[0].isupper() and all(word[0].isupper() or word in _MINOR_WORDS for word in words)
