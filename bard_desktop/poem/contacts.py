"""Detect contact details in a line of text."""

import re

_CAPITALIZED_WORD = r"[A-ZÀ-ÖØ-Þ][\w.'’-]*"
_STREET_TYPE = (
    r"(?i:road|rd|street|st|avenue|ave|lane|ln|drive|dr|close|court|ct|crescent|terrace|place|pl|square|way|row"
    r"|boulevard|blvd|gardens|grove|hill|park|parade|mews|walk|highway|circle|trail)\b\.?"
)
_STREET_ADDRESS = re.compile(
    rf"^\W*(?:(?i:flat|apt|apartment|unit|suite)\.? \w+,? |{_CAPITALIZED_WORD}(?: {_CAPITALIZED_WORD}){{0,3}}[,:] )?"
    rf"(?:\d+[A-Za-z]?,? (?:(?:{_CAPITALIZED_WORD}|\d+(?:st|nd|rd|th)) ){{1,4}}(?=[A-Z]){_STREET_TYPE}"
    r"|\d+,? (?i:rue|avenue|via|calle) [^,]{0,12}[A-Z][^,]*|\w+(?:straße|strasse|straat|gatan|weg) \d+\w?)"
    rf"(?:[, ]+(?:{_CAPITALIZED_WORD}|#?\d\w*))*\W*$"
)
_PATTERNS = {
    "an e-mail address": re.compile(r"[\w.+-](?:@| ?[\[(]at[\])] ?)[\w-]+\.[^\W\d]{2}"),
    "a web address or handle": re.compile(
        r"(?i:https?://|\bwww\.\w)|\b[\w-]{2,63}\.(?:com|org|net|edu|co\.uk)\b|(?<!\S)@[^\W\d]\w{2}"
    ),
    "a telephone number": re.compile(
        r"(?i:\b(?:tel|telephone|phone|mobile|cell|fax)\b)[.: ]+[+(]?\d(?:[ ().-]{0,2}\d){6}"
        r"|(?<![\w.,])(?:\+\d|\(?0\d)(?:[ ().-]{0,2}\d){8}|(?<!\d)\(?\d{3}[ ).-]{1,2}\d{3}[ .-]\d{4}(?!\d)"
    ),
    "a postal address": re.compile(
        r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|\b[A-Z]\d[A-Z] \d[A-Z]\d\b|\w,? [A-Z]{2} \d{5}\b"
        r"|(?i:\bp\.? ?o\.? box \d|^\W*address:)"
    ),
}


def classify_contact(text: str, include_streets: bool = True) -> str | None:
    """Return a description of the contact detail in `text`, or None. A street address must span all of `text`."""
    text = " ".join(text.split())
    if include_streets and len(text) < 120 and _STREET_ADDRESS.search(text):
        return "a postal address"
    return next((description for description, pattern in _PATTERNS.items() if pattern.search(text)), None)
