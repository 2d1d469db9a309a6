"""Detection of text that identifies the author. A blind export that contains such text is rejected, not altered."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from bard_desktop.common.errors import BardError
from bard_desktop.poem.contacts import classify_contact
from bard_desktop.poem.export.options import ExportOptions
from bard_desktop.poem.io.heading import CREDIT_PATTERN, DATES_PATTERN, SIGNATURE_PATTERN, is_person_name, is_title_case
from bard_desktop.poem.model import Line, Poem

_TITLE_LABEL = "the title"
_MAX_REPORTED = 5
_EDGE_LINE_COUNT = 3  # lines at the start and end of a poem that may be a credit
_HONORIFICS = ("mr", "mrs", "ms", "mx", "miss", "dr", "prof", "rev", "sir", "dame")
_SUFFIXES = ("jr", "sr", "ii", "iii", "phd", "md", "mfa")
_AUTHOR_SEPARATOR = re.compile(r"\s+(?:and|with)\s+|[&;/+]", re.IGNORECASE)
_COPYRIGHT = re.compile(
    r"[©Ⓒⓒ]|(?i:\ball rights reserved\b|\(c\) ?\d{4})|^\W*(?i:copyright\b\W*(?:by )?|\(c\) )[A-Z\d]"
)
_TITLE_CREDIT = re.compile(r"\S(?P<separator>\W+)by:?\s+(?P<name>[^()]+)\)?$", re.IGNORECASE)
_TRANSLITERATIONS = str.maketrans("ŁłØøĐđ", "LlOoDd", "'’‘ʼ`´")


def check_anonymity(poem: Poem, options: ExportOptions) -> None:
    """Raise BardError, quoting the lines, if `poem` has a name, a credit, contact details or a copyright notice."""
    texts = collect_labeled_texts(poem)
    contact_lines = [" ".join(_split_words(line)).casefold() for line in options.contact.splitlines()]
    findings = {}
    for label, text in texts.items():
        words = " ".join(_split_words(text)).casefold()
        if description := classify_contact(text, include_streets=label != _TITLE_LABEL):
            findings[label] = f"{description} ({_quote_text(text)})"
        elif _COPYRIGHT.search(text):
            findings[label] = f"a copyright notice ({_quote_text(text)})"
        elif any(_matches_contact_line(words, line, label) for line in contact_lines if line):
            findings[label] = f"a line of your contact block ({_quote_text(text)})"
    for label in _find_credits(poem, texts, has_contact=bool(findings)):
        findings.setdefault(label, f"a name ({_quote_text(texts[label])})")
    contact_names = [line for line in options.contact.splitlines()[:1] if is_person_name(line, min_word_count=2)]
    _raise_anonymity_error(texts, findings | _find_names(texts, (poem.byline, options.name, *contact_names)))


def check_author_names(texts: Mapping[str, str], bylines: Iterable[str]) -> None:
    """Raise BardError if any of `texts`, keyed by label, has a variant of a name in `bylines`."""
    _raise_anonymity_error(texts, _find_names(texts, bylines))


def collect_labeled_texts(poem: Poem) -> dict[str, str]:
    """Return every printed text of `poem` except its byline, keyed by label. Rows that are not verse are included."""
    return {_TITLE_LABEL: poem.title.strip()} | {label: line.text.strip() for label, line in poem.label_lines().items()}


def _raise_anonymity_error(texts: Mapping[str, str], findings: Mapping[str, str]) -> None:
    if messages := [f"{label} has {findings[label]}" for label in texts if label in findings]:
        remainder = f"; and {len(messages) - _MAX_REPORTED} more" * (len(messages) > _MAX_REPORTED)
        raise BardError(f"A blind export must not name the poet, but {'; '.join(messages[:_MAX_REPORTED])}{remainder}.")


def _quote_text(text: str) -> str:
    return f"“{text[:80]}{'…' * (len(text) > 80)}”"


def _matches_contact_line(text: str, contact_line: str, label: str) -> bool:
    """Return whether `text` matches `contact_line`.

    A substring matches only if `contact_line` has a digit and a space. A one-word title never matches.
    """
    if " " in contact_line and any(map(str.isdigit, contact_line)):
        return f" {contact_line} " in f" {text} "
    return text == contact_line and (" " in text or label != _TITLE_LABEL)


def _normalize_text(text: str) -> str:
    """Remove accents, apostrophes and invisible characters, and replace hyphens with spaces. Case is preserved."""
    decomposed = unicodedata.normalize("NFKD", text.translate(_TRANSLITERATIONS))
    visible = "".join(character for character in decomposed if unicodedata.category(character) not in ("Mn", "Cf"))
    return re.sub(r"[\s_‐‑-]+", " ", visible)


def _split_words(text: str) -> list[str]:
    return re.findall(r"\w+", _normalize_text(text))


def _split_authors(byline: str) -> Iterator[list[str]]:
    """Yield the words of each author's name, surname last."""
    names = []
    for author in _AUTHOR_SEPARATOR.split(DATES_PATTERN.sub("", byline)):
        parts = [
            [word for word in _split_words(part) if word.lower() not in _HONORIFICS + _SUFFIXES]
            for part in author.split(",")
        ]
        parts = list(filter(None, parts))
        names += parts
        if len(parts) == 2 and len(parts[0]) == 1:  # "Quill, Ann"
            yield parts[1] + parts[0]
    for words in names:
        yield words
        if len(words) == 1 and len(names[-1]) > 1:  # "Ann and Ben Quill"
            yield [*words, names[-1][-1]]


def _compile_name_pattern(words: list[str]) -> re.Pattern[str]:
    """Compile a regex for variants of a name in normalized text. A one-word name matches only alone or as a credit."""
    given_name, surname = words[0], words[-1]
    credit = r"(?:^\W*|\bby\s+|[—–~]\s*)"
    if len(words) == 1:
        ideographic = unicodedata.east_asian_width(given_name[0]) == "W" and len(given_name) > 1
        return re.compile(given_name if ideographic else rf"{credit}{given_name}(?:\W+\d{{4}})?\W*$", re.IGNORECASE)
    initial = given_name[0].upper()
    # "A", "I" and "O" are also words, so they need a full stop.
    given_forms = [rf"(?-i:{initial})\." if initial in "AIO" else rf"(?-i:{initial})\b\.?"]
    given_forms.append(rf"(?-i:{initial}){given_name[1:3]}\w+\b")  # "Annie" for "Ann" or "A."
    if len(given_name) > 1:
        given_forms += [rf"{given_name}\b", rf"(?-i:{initial}){given_name[1:3]}\b"]
    given_pattern = f"(?:{'|'.join(given_forms)})"
    middle = "|".join([*words[1:-1], r"\w(?=\.)", r"(?-i:[A-Z])\w*+"])
    initials = r"\.? ?".join(word[0] for word in words)
    alternatives = (
        rf"\b{r'[. ]*'.join(word if len(word) > 1 else rf'(?-i:{word})' for word in words)}s?\b",
        rf"\b{given_pattern}(?:[ “”\"()]*(?:{middle})\b\.?){{0,3}}[ “”\"()]*{surname}s?\b",
        *(rf"\b{given_pattern} ?{word}s?\b" for word in words[1:-1] if len(word) > 3 and word[0].isupper()),
        rf"\b{surname},? ?(?:{given_name}\b|{initial}\.)",
        rf"\b(?:{'|'.join(_HONORIFICS)})\.? (?-i:{surname[0].upper()}){surname[1:]}s?\b",
        rf"{credit}(?-i:(?![a-z]))(?:{surname}|{given_name})(?:\W+\d{{4}})?\W*$(?<![,;])",
        rf"(?:^\W*|[—–~]\s*)(?-i:(?=[A-Z][. ]*[A-Z])){initials}\.?(?:\W+\d{{4}})?$",
    )
    return re.compile("|".join(alternatives), re.IGNORECASE)


def _find_names(texts: Mapping[str, str], bylines: Iterable[str]) -> dict[str, str]:
    findings: dict[str, str] = {}
    normalized = list(map(_normalize_text, texts.values()))
    for byline in dict.fromkeys(bylines):
        for words in _split_authors(byline):
            pattern = _compile_name_pattern(words)
            full_name = re.compile(rf"\b{' '.join(words)}\b", re.IGNORECASE)
            for label, text, following in zip(texts, normalized, [*normalized[1:], ""], strict=True):
                wrapped = full_name.search(f"{text} {following}")
                if pattern.search(text) or (wrapped and wrapped.start() < len(text) < wrapped.end()):
                    findings.setdefault(label, f"“{byline.strip()}”")
    return findings


def _find_credits(poem: Poem, texts: Mapping[str, str], has_contact: bool) -> Iterator[str]:
    """Yield the labels of credits and signatures, whose names need not be in the byline."""
    is_unsigned = not poem.byline.strip()
    (_, title), *lines = texts.items()
    credit = _TITLE_CREDIT.search(title)
    if credit and (is_unsigned or credit["separator"].strip()) and is_person_name(credit["name"], min_word_count=2):
        yield _TITLE_LABEL
    if has_contact and is_unsigned and is_person_name(title, min_word_count=2):
        yield _TITLE_LABEL
    starts_stanza = [
        not upper.text.strip() or upper.kind != line.kind
        for upper, line in pairwise((Line(), *poem.lines))
        if line.text.strip()
    ]
    # In a poem typed in capitals or Title Case, capitalisation does not indicate a name.
    is_mixed_case = 2 * sum(is_title_case(text) for _, text in lines) <= len(lines)
    for index, (label, text) in enumerate(lines):
        is_trailing = index > 0 and index >= len(lines) - _EDGE_LINE_COUNT
        if not (is_trailing or index < _EDGE_LINE_COUNT or has_contact):
            continue
        text = text.strip("*_()[] ")
        is_last = index == len(lines) - 1
        is_isolated = starts_stanza[index] and (is_last or starts_stanza[index + 1])
        if credit := CREDIT_PATTERN.fullmatch(text):
            # A capitalised "By" also starts verse, such as "By Mill and Weir".
            is_heading = is_isolated or (index == 0 and " and " not in text)
            is_credit = (is_heading or not text.startswith("By ")) and is_person_name(credit[1], min_word_count=2)
        elif signature := SIGNATURE_PATTERN.fullmatch(text):
            # Near the start, this form is an epigraph's attribution.
            is_credit = (
                is_trailing and (is_last or starts_stanza[index]) and is_person_name(signature[1], min_word_count=2)
            )
        else:
            is_signature = is_unsigned and (bool(DATES_PATTERN.search(text)) or (is_trailing and starts_stanza[index]))
            is_credit = (has_contact or (is_signature and is_mixed_case)) and is_person_name(text, min_word_count=2)
        if is_credit:
            yield label
