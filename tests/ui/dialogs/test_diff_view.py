from PySide6.QtCore import QUrl

from bard_desktop.poem.model import Line, Poem
from bard_desktop.ui.dialogs.diff_view import PAGE_ROW_COUNT, DiffView


def create_poem(texts, form=None):
    return Poem(lines=tuple(map(Line, texts)), form=form)


def test_diff_view_labels_moved_stanza_and_shows_form_gaps(qtbot, sonnet):
    view = DiffView()
    view.show_drafts(
        create_poem(sonnet, "shakespearean"), create_poem(sonnet[4:12] + sonnet[:4] + sonnet[12:], "shakespearean")
    )
    cells = [cell.strip() for cell in view.toPlainText().split("\n")]
    assert cells.count("↓ moved down") == cells.count("moved here from above") == 1
    assert cells[cells.index(sonnet[7]) :][:5] == [sonnet[7], sonnet[7], "", "", sonnet[8]]


def test_diff_view_collapses_and_paginates_long_diff(qtbot):
    view, texts = DiffView(), [f"grey stone {index}" for index in range(1000)]
    view.show_drafts(create_poem(texts), create_poem(texts[:600] + [f"{text} again" for text in texts[600:]]))
    assert "594 unchanged rows" in view.toPlainText() and "999 again" not in view.toPlainText()
    view.anchorClicked.emit(QUrl(f"row:{PAGE_ROW_COUNT}"))
    assert "999 again" in view.toPlainText() and "Later lines" not in view.toPlainText()


def test_diff_view_draws_italics_and_marks_their_change(qtbot):
    view, text = DiffView(), "the <i> whole of Camden slept"
    view.show_drafts(
        Poem(lines=(Line(text, italic_spans=((8, 13),)),)), Poem(lines=(Line(text, italic_spans=((8, 23),)),))
    )
    assert view.toPlainText().count(text) == 2
    styles = []
    for word in ("whole", "Camden", "slept", "whole", "Camden"):
        assert view.find(word)
        text_format = view.textCursor().charFormat()
        styles.append((text_format.fontItalic(), text_format.fontStrikeOut() or text_format.fontUnderline()))
    assert styles == [(True, False), (False, True), (False, False), (True, False), (True, True)]
