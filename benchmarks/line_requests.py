"""The inputs with which each kind of line suggestion is timed, through the command line and the window."""

from dataclasses import dataclass, field

from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.poem.io.loader import read_poem
from bard_desktop.poem.model import Line, Poem

LARGE_POEM_LINE_COUNT = 140
_SAMPLE_ROW = 6
_SAMPLE_QUATRAIN_LINE_COUNT = 12


@dataclass(frozen=True)
class RequestKind:
    """`options` are those of `bard line`, where True is a flag. `text` replaces the row's text unless it is None."""

    options: dict[str, str | bool] = field(default_factory=dict)
    text: str | None = None


REQUEST_KINDS = {
    "reword": RequestKind(),
    "empty row": RequestKind(text=""),
    "prose note": RequestKind(text="we had thought it was fine, but the piano was not really in tune"),
    "instruction": RequestKind({"instruction": "mention the window"}),
    "replace": RequestKind({"replace": "thing"}),
    "keep": RequestKind({"keep": "until the ... tune"}),
    "end word": RequestKind({"end-word": "moon"}),
    "required word": RequestKind({"require": "piano"}),
    "new template": RequestKind({"template": "new"}),
    "mend": RequestKind({"mend": True}, text="until the piano we took to be in tune"),
    "pair": RequestKind({"pair": True}),
    "like": RequestKind({"like": "until the note we heard was out of tune"}),
}


def build_poems(filler_texts):
    """Return the sample sonnet, and a poem ten times as long of `filler_texts` followed by the sample's quatrains.

    Each is paired with the index of the row that `REQUEST_KINDS` apply to.
    """
    sample = read_poem(RESOURCES_DIRECTORY / "sample.txt").verse
    filler = tuple(map(Line, filler_texts[: LARGE_POEM_LINE_COUNT - _SAMPLE_QUATRAIN_LINE_COUNT]))
    return [
        (Poem(lines=sample, form="shakespearean"), _SAMPLE_ROW),
        (Poem(lines=filler + sample[:_SAMPLE_QUATRAIN_LINE_COUNT], form="quatrains"), len(filler) + _SAMPLE_ROW),
    ]


def replace_row_text(poem, row, text):
    return poem if text is None else poem.splice_lines(row, row + 1, (Line(text),))
