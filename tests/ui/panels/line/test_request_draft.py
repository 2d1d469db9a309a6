import random

import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.generation.requests import GenerationOptions
from bard_desktop.poem.model import Line, Poem, RowKind
from bard_desktop.poem.rows import TextPosition
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.panels.line.request_draft import ConstraintKind, RequestDraft, RequestMode, describe_request

SOUND_LINE = "then lays the panels gently on the floor"


def create_document(sonnet, line, start=0, end=0):
    """Return a document whose row 2 is `line`, with the columns from `start` to `end` selected."""
    document = PoemDocument()
    document.load_poem(Poem(lines=(*map(Line, sonnet[:2]), line), form="shakespearean"))
    document.set_selection(TextPosition(2, start), TextPosition(2, end))
    return document


@pytest.mark.parametrize(
    ("text", "start", "end", "keep", "span", "description"),
    [
        ("", 0, 0, "", None, "empty row"),
        ("My sister", 9, 9, "My sister …", None, "Finishes"),
        ("My sister", 0, 9, "", None, "into verse"),
        ("My sister.", 10, 10, "", None, "into verse"),
        ("something here about how he takes the whole front of the piano off", 0, 0, "", None, "into verse"),
        ("then lays the panels gently on the mat", 0, 0, "", None, "rhyme"),
        (SOUND_LINE, 3, 3, "", None, "other ways"),
        (SOUND_LINE, 4, 5, "", None, "other ways"),
        (SOUND_LINE, 15, 23, "", (14, 27), "“panels gently”"),
    ],
)
def test_build_request_depends_on_selection_and_row_text(qapp, sonnet, text, start, end, keep, span, description):
    document = create_document(sonnet, Line(text), start, end)
    request = RequestDraft("", {}).build_request(document, GenerationOptions(), 8)
    assert (request.keep, request.replace_span) == (keep, span)
    assert description in describe_request(document, request)


def test_build_request_converts_selected_ending_to_gap_for_end_word(qapp, sonnet):
    document = create_document(sonnet, Line(SOUND_LINE), 28, len(SOUND_LINE))
    request = RequestDraft("", {ConstraintKind.END_WORD: "shore"}).build_request(document, GenerationOptions(), 8)
    assert (request.keep, request.end_word, request.replace_span) == ("then lays the panels gently …", "shore", None)


def test_build_request_rejects_non_verse_row(qapp, sonnet):
    document = create_document(sonnet, Line("for my mother", kind=RowKind.DEDICATION))
    with pytest.raises(BardError, match="not verse"):
        RequestDraft("", {}).build_request(document, GenerationOptions(), 8)


@pytest.mark.parametrize("seed", range(20))
def test_build_request_never_combines_exclusive_fields(qapp, sonnet, seed):
    rng = random.Random(seed)
    text = rng.choice(["", "My sister", SOUND_LINE])
    document = create_document(sonnet, Line(text), rng.randint(0, len(text)), rng.randint(0, len(text)))
    draft = RequestDraft("be brief", dict.fromkeys(rng.sample(list(ConstraintKind), rng.randrange(4)), "shore"))
    for mode in RequestMode:
        like = SOUND_LINE if mode is RequestMode.SIMILAR else ""
        request = draft.build_request(document, GenerationOptions(), 8, mode, like)
        assert not (request.end_word and (request.mend or request.like))
        assert bool(request.instruction) == (mode is not RequestMode.MEND)
