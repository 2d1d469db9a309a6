from dataclasses import replace

import pytest

from bard_desktop.generation.requests import Candidate, GeneratedLine, GenerationOptions, LineRequest
from bard_desktop.poem.forms import get_form
from bard_desktop.poem.model import Brief, Line, Poem
from bard_desktop.prosody.scansion.scanner import Correction
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.document.suggestion_edits import replace_word
from bard_desktop.ui.panels.continuation_session import ContinuationSession
from bard_desktop.ui.panels.line.suggestions import SuggestionSet

CHANGES = {
    "end word": lambda document: replace_word(document, 0, len(document.texts[0]) - 4, len(document.texts[0]), "gate"),
    "deleted partner": lambda document: document.set_line(0, Line()),
    "stress": lambda document: document.set_line(
        0, replace(document.rows[0].line, corrections=(Correction("door", 0, "0"),))
    ),
    "moved row": lambda document: document.commit_rows(
        [*document.rows[:2], document.rows[3], document.rows[2], *document.rows[4:]]
    ),
    "form": lambda document: document.set_form(get_form("petrarchan")),
    "accent": lambda document: document.set_metadata(british=True),
    "dictionary": lambda document: document.set_user_dictionary({"door": "DOO-er"}),
    "brief": lambda document: document.set_brief(Brief(theme="war")),
}


@pytest.fixture
def document(qapp, sonnet):
    document = PoemDocument()
    document.load_poem(Poem(lines=tuple(map(Line, sonnet[:2])), form="shakespearean"))
    return document


@pytest.fixture(params=["suggestion", "continuation"])
def start_request(request, document):
    """Return a function that starts a request for row 2, and returns a function that delivers its result."""

    def start_request(get_options=GenerationOptions):
        if request.param == "suggestion":
            suggestions = SuggestionSet(document, LineRequest(document.get_poem(), 2), get_options)
            return lambda: suggestions.apply_candidate(Candidate("the result", 0))
        session = ContinuationSession(document, False, get_options)
        return lambda: session.insert_line(GeneratedLine(2, "the result"))

    return start_request


@pytest.mark.parametrize("change", CHANGES)
def test_result_is_rejected_after_constraint_changes(document, start_request, change):
    deliver_result = start_request()
    CHANGES[change](document)
    assert not deliver_result()
    assert "the result" not in document.texts


def test_result_is_rejected_after_options_change(start_request):
    options = [GenerationOptions()]
    deliver_result = start_request(lambda: options[-1])
    options.append(GenerationOptions(banned=("result",)))
    assert not deliver_result()


def test_result_is_accepted_after_unrelated_edits(document, start_request):
    deliver_result = start_request()
    replace_word(document, 0, 0, 2, "She")
    document.set_line(1, Line("another line"))
    assert deliver_result()
    assert document.texts[2] == "the result"


def test_suggestion_set_applies_consecutive_line_pairs(document):
    suggestions = SuggestionSet(document, LineRequest(document.get_poem(), 2, pair=True))
    assert suggestions.apply_candidate(Candidate("a cat", 0, partner=(0, "a hat")))
    assert suggestions.apply_candidate(Candidate("a dog", 0, partner=(0, "a log")))


@pytest.mark.parametrize("form_name", ["shakespearean", "couplets", "villanelle"])
def test_continuation_accepts_rows_that_rhyme_with_inserted_rows(document, sonnet, form_name):
    document.load_poem(Poem(form=form_name))
    session = ContinuationSession(document, False, GenerationOptions)
    assert all(session.insert_line(GeneratedLine(index, text)) for index, text in enumerate(sonnet))


@pytest.mark.parametrize("user_change", [None, {"text": "my own line"}, {"locked": True}])
def test_continuation_applies_revision_unless_user_changed_row(document, sonnet, user_change):
    document.load_poem(Poem(form="shakespearean"))
    session = ContinuationSession(document, False, GenerationOptions)
    assert all(session.insert_line(GeneratedLine(index, text)) for index, text in enumerate(sonnet))
    if user_change:
        document.set_line(2, replace(document.rows[2].line, model_spans=(), **user_change))
    expected_text = document.texts[2] if user_change else "A better line about the park."
    assert session.insert_line(GeneratedLine(2, "A better line about the park.", is_revision=True))
    assert document.texts[2] == expected_text
    assert session.last_reference.text == sonnet[-1]
    if not user_change:
        document.undo_edit()
        assert not any(document.texts)


def test_continuation_preserves_redo_after_undo(document):
    document.set_line(1, Line("an edit"))
    session = ContinuationSession(document, False, GenerationOptions)
    document.undo_edit()
    assert not session.insert_line(GeneratedLine(2, "the result"))
    document.redo_edit()
    assert document.texts[1] == "an edit"


def test_continuation_requested_after_undo_is_accepted(document):
    document.set_line(1, Line("an edit"))
    document.undo_edit()
    assert ContinuationSession(document, False, GenerationOptions).insert_line(GeneratedLine(2, "the result"))
