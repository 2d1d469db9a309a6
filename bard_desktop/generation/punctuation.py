"""The punctuation marks that generation can write, and sentence-end detection."""

PUNCTUATION = (",", ".", ";", ":", "?", "!", "—")
SENTENCE_TERMINATORS = (".", "?", "!")
RUN_ON_MARKS = ("", *(mark for mark in PUNCTUATION if mark not in SENTENCE_TERMINATORS))
"""The endings after which a sentence continues."""
CLOSING_DELIMITERS = "\"'”’)"


def get_final_marks(ends_sentence: bool) -> tuple[str, ...]:
    return SENTENCE_TERMINATORS if ends_sentence else RUN_ON_MARKS


def has_sentence_end(text: str) -> bool:
    """Return whether `text` ends in a sentence terminator, ignoring whitespace and closing quotes or parentheses."""
    return text.rstrip().rstrip(" " + CLOSING_DELIMITERS).endswith(SENTENCE_TERMINATORS)
