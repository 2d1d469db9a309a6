import pytest

from bard_desktop.poem.analysis.windowed import LONG_POEM_ROW_COUNT
from bard_desktop.poem.model import Line, Poem
from bard_desktop.ui.document.poem_document import PoemDocument


@pytest.mark.parametrize("form", ["quatrains", "ballad"])
def test_windowed_analysis_matches_full_analysis(qapp, sonnet, form):
    stanzas = [[*sonnet[start : start + 4], ""] for start in (0, 4, 8)] * 22
    stanzas[31] = [*sonnet[:3], "and leans, as if to listen for a mouse.", ""]
    document = PoemDocument()
    document.load_poem(Poem(lines=tuple(Line(text) for stanza in stanzas for text in stanza), form=form))
    assert len(document.rows) > LONG_POEM_ROW_COUNT

    def get_annotations(row_analysis):
        return row_analysis and (
            row_analysis.scansion,
            row_analysis.expected_rhyme,
            row_analysis.missed_rhyme,
            row_analysis.expected_rhyme and row_analysis.rhyme == row_analysis.expected_rhyme,
        )

    windowed_annotations = [
        get_annotations(document.analysis.get_analysis_for_row(row).rows[row]) for row in range(len(document.rows))
    ]
    assert windowed_annotations == list(map(get_annotations, document.analysis.whole_poem.rows))
    assert document.analysis.get_analysis_for_row(158).rows[158].missed_rhyme


def test_windowed_analysis_covers_only_rows_near_edit(editor_driver, sonnet):
    editor_driver.document.load_poem(Poem(lines=tuple(map(Line, sonnet[:12] * 100)), form="couplets"))
    editor_driver.press_keys("Ctrl+End")
    editor_driver.type_text("\n" + "\n".join(sonnet[12:]))
    rows = editor_driver.document.analysis.get_analysis_for_row(1201).rows
    assert (
        rows[1200].rhyme
        == rows[1201].rhyme
        == rows[1201].expected_rhyme
        == editor_driver.document.form.get_rhyme_label(1201)
    )
    assert sum(row is not None for row in rows) < 60


def test_long_row_is_scanned_when_typing_pauses(editor_driver, qtbot, sonnet):
    document, text = editor_driver.document, " ".join(sonnet)
    document.load_poem(Poem(lines=(Line(text),), form="free"))
    document.move_to_row(0)
    editor_driver.type_text(" so\n")
    assert document.analysis.deferred_row == 0
    assert len(document.analysis.whole_poem.rows[0].scansion.text) < 100
    with qtbot.waitSignal(document.analysis_completed):
        pass
    assert document.analysis.whole_poem.rows[0].scansion.text == f"{text} so"


def test_long_poem_opens_at_first_row_and_scrolls_to_last_row(editor_driver, sonnet):
    text_edit, scroll_bar = editor_driver.text_edit, editor_driver.text_edit.verticalScrollBar()
    for texts in (sonnet[:12] * 100, sonnet[2:] * 50):
        editor_driver.document.load_poem(Poem(lines=tuple(map(Line, texts)), form="quatrains"))
        assert scroll_bar.value() == 0 and editor_driver.rows == texts
        assert text_edit.get_block(0).layout().lineCount() and not text_edit.get_block(500).layout().lineCount()
        editor_driver.press_keys("Ctrl+End")
        editor_driver.type_text("!")
        assert editor_driver.rows[-1] == f"{texts[-1]}!"
        assert scroll_bar.value() and text_edit.viewport().rect().contains(text_edit.cursorRect())
