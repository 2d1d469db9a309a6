"""The prompt format, shared by training and generation. The adapters must be retrained if its text changes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from bard_desktop.poem.forms import Form

# The hint "[ door]" before a line gives a tuned model the line's end word.
HINT_OPEN, HINT_CLOSE = "[", "]"
POEM_HEADING, PLAN_HEADING = "Poem:\n", "Plan:\n"
"""Either follows the header's fields, and selects what the model writes."""
_SONNET_LINE_COUNT = 14
_VOLTA_LINE_INDEX = 8
_SMALL_CAPITALS = re.compile(r"\b[A-Z]{2,}(?:['’][A-Z]+)?\b")


@dataclass(frozen=True)
class PromptHeader:
    """The metadata that precedes a poem. Empty fields are omitted from the prompt."""

    author: str = ""
    dates: str = ""
    country: str = ""
    form: str = ""
    theme: str = ""
    summary: str = ""
    title: str = ""
    person: str = ""
    """The grammatical person: "first", "second", "third", "we" or "none"."""
    tone: str = ""

    def format_fields(self) -> str:
        author_details = ", ".join(filter(None, [self.dates, self.country]))
        fields = {
            "Author": f"{self.author} ({author_details})" if self.author and author_details else self.author,
            "Form": self.form,
            "Theme": self.theme,
            "Summary": self.summary,
            "Title": self.title,
            "Person": self.person,
            "Tone": self.tone,
        }
        return "".join(f"{name}: {normalize_typography(value)}\n" for name, value in fields.items() if value.strip())

    def format_text(self) -> str:
        return self.format_fields() + POEM_HEADING


def normalize_typography(text: str) -> str:
    """Return `text` with straight quotes, em dashes for "--", no underscores and single spaces."""
    for original, replacement in (("’", "'"), ("‘", "'"), ("“", '"'), ("”", '"'), ("--", "—"), ("_", "")):
        text = text.replace(original, replacement)
    return " ".join(text.split())


def normalize_small_capitals(text: str) -> str:
    """Convert the all-capital words of `text`, which are a typesetting artifact, to title case."""
    return _SMALL_CAPITALS.sub(lambda match: match[0].capitalize(), text)


class EditNote(StrEnum):
    """The names of the notes that describe an edit to a tuned model."""

    SOURCE = "was"
    """The existing line, to be put in other words."""
    PROSE = "note"
    """A prose note, to be put into verse."""
    FAULTY = "mend"
    """A line to repair."""
    PATTERN = "fill"
    """The line, with "..." for each gap."""
    INSTRUCTION = "do"


def format_note(name: str, text: str) -> str:
    """Return the prompt row "(name: text)", or the empty string if `text` is blank."""
    return f"({name}: {normalize_typography(text)})\n" if text.strip() else ""


def format_end_word_hint(end_word: str) -> str:
    return f"{HINT_OPEN} {end_word}{HINT_CLOSE}"


def format_plan_number(item_index: int) -> str:
    """Return the start of a row under `PLAN_HEADING`. A space, the item and a line break follow it."""
    return f"{item_index + 1}."


def format_plan_note(item: str) -> str:
    return format_note("plan", item)


def find_plan_starts(item_count: int, stanza_starts: Sequence[int], line_count: int) -> list[int]:
    """Return the index of the first line that each item of a plan describes.

    The items are distributed evenly over `stanza_starts`, or over all `line_count` lines if there are too few stanzas.
    """
    starts = stanza_starts if item_count <= len(stanza_starts) else range(line_count)
    return [starts[item_index * len(starts) // item_count] for item_index in range(item_count)]


def format_plan_notes(items: Sequence[str], stanza_starts: Sequence[int], line_count: int) -> dict[int, str]:
    """Return each of the plan's `items` as a note, keyed by the index of the first line that it describes."""
    notes: dict[int, str] = defaultdict(str)
    for start, item in zip(find_plan_starts(len(items), stanza_starts, line_count), items, strict=True):
        notes[start] += format_plan_note(item)
    return dict(notes)


def format_form_name(form: Form) -> str:
    """Return the value of the header's Form field."""
    name = form.name.partition(",")[0]
    return f"{name} sonnet" if form.length == _SONNET_LINE_COUNT and name.isalpha() else name


def format_stanza_cue(form: Form, line_index: int) -> str:
    """Return the text before verse line `line_index`: empty, or a stanza break with an optional cue.

    Small models cannot count lines, so the volta and the last stanza have explicit cues.
    """
    if not form.is_stanza_start(line_index) or (form.length and line_index >= form.length):
        return ""
    if form.length and not any(map(form.is_stanza_start, range(line_index + 1, form.length))):
        return "\n(close)\n"
    return "\n(turn)\n" if form.length == _SONNET_LINE_COUNT and line_index == _VOLTA_LINE_INDEX else "\n"


def iterate_prompt_lines(rows: Sequence[str], form: Form | None) -> Iterator[tuple[str, str]]:
    """Yield the stanza cue and normalized text of each verse line. If `form` is None, blank rows separate stanzas."""
    line_index, follows_blank_row = 0, False
    for row in rows:
        if row.strip():
            cue = format_stanza_cue(form, line_index) if form else "\n" * (follows_blank_row and line_index > 0)
            yield cue, normalize_typography(row)
            line_index += 1
        follows_blank_row = not row.strip()
