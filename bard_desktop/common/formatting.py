"""Conversions between values and user-facing text, shared by the command line, the window and exports."""

import re
import unicodedata

_WORD_SEPARATOR = re.compile(r"[\s,;]+")


def format_sentence(message: str) -> str:
    """Return `message` capitalized and with final punctuation.

    The case of a leading path or model name is preserved.
    """
    if message.partition(" ")[0].rstrip(",;…").isalpha():
        message = message[0].upper() + message[1:]
    return message if not message or message.endswith((".", "?", "!", "…")) else f"{message}."


def format_byte_count(byte_count: float) -> str:
    """Return `byte_count` in decimal units: whole megabytes below 1 GB, otherwise gigabytes to one decimal place."""
    return f"{byte_count / 1e9:.1f} GB" if byte_count >= 1e9 else f"{byte_count / 1e6:.0f} MB"


def format_quantity(count: int, noun: str) -> str:
    """Return `count` in digits, followed by `noun`, with a regular plural unless `count` is 1."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def split_word_list(text: str) -> tuple[str, ...]:
    """Split `text` at whitespace, commas and semicolons."""
    return tuple(filter(None, _WORD_SEPARATOR.split(text)))


def measure_text_width(text: str) -> int:
    """Return the width of `text` in fixed-width columns: 2 for a wide character, and 0 for a combining one."""
    if text.isascii():
        return len(text)
    return sum(
        1 + (unicodedata.east_asian_width(character) in "WF")
        for character in text
        if not unicodedata.combining(character)
    )
