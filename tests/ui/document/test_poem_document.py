import random

import pytest

from bard_desktop.poem.forms import get_form, load_builtin_forms
from bard_desktop.poem.model import Brief, Line, Poem, RowKind
from bard_desktop.poem.spans import is_covered
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.document.row_commands import set_line_note
from bard_desktop.ui.document.suggestion_edits import append_rows, apply_changes, replace_word


@pytest.fixture
def document(qapp, sonnet):
    document = PoemDocument()
    document.load_poem(Poem(lines=tuple(map(Line, sonnet))))
    return document


def test_row_reference_tracks_moved_row_and_expires_on_edit(editor_driver):
    editor_driver.type_text("one\ntwo")
    reference = editor_driver.document.create_row_reference(1)
    editor_driver.select_range(1, 0)
    editor_driver.type_text("\n")
    editor_driver.press_keys("Alt+Down")
    assert editor_driver.document.resolve_row_reference(reference) == 3
    editor_driver.type_text("x")
    assert not apply_changes(
        editor_driver.document, [(editor_driver.document.create_row_reference(0), "fresh"), (reference, "stale")]
    )
    assert editor_driver.rows[:4] == ["one", "", "", "xtwo"]


def test_apply_changes_attributes_only_new_words_and_undoes_in_one_step(document, sonnet):
    before = document.get_poem()
    apply_changes(document, [(document.create_row_reference(0), sonnet[0].replace("kitchen", "cellar"))])
    apply_changes(document, [(document.create_row_reference(1), "another")], join_undo=True)
    append_rows(document, document.create_row_reference(13), ["and more"], join_undo=True)
    line = document.get_poem().lines[0]
    assert [line.text[start:end] for start, end in line.model_spans] == ["cellar"]
    assert ([version.text for version in line.versions], document.texts[14]) == ([sonnet[0]], "and more")
    document.undo_edit()
    assert document.get_poem() == before


def test_apply_changes_never_merges_with_user_undo_step(document):
    replace_word(document, 0, 0, 2, "She")
    apply_changes(document, [(document.create_row_reference(1), "another")], join_undo=True)
    document.undo_edit()
    assert document.texts[0].startswith("She")


def test_undo_preserves_stars_and_brief(document, sonnet):
    replace_word(document, 0, 0, 2, "She")
    document.toggle_star(document.create_row_reference(0), "a good line")
    document.set_brief(Brief(theme="music"))
    document.undo_edit()
    line = document.get_poem().lines[0]
    assert (line.text, line.starred[0].text, document.get_poem().brief.theme) == (sonnet[0], "a good line", "music")


def test_locked_line_rejects_model_edit_and_accepts_user_edit(editor_driver):
    editor_driver.type_text("mine")
    editor_driver.press_keys("Ctrl+L")
    assert not apply_changes(editor_driver.document, [(editor_driver.document.create_row_reference(0), "theirs")])
    editor_driver.type_text("!")
    editor_driver.press_keys("Ctrl+L")
    assert editor_driver.rows[0] == "mine!"
    assert apply_changes(editor_driver.document, [(editor_driver.document.create_row_reference(0), "theirs")])


def test_set_form_preserves_text_for_every_form(document, sonnet):
    apply_changes(document, [(document.create_row_reference(4), "")], from_model=False)
    before = document.get_poem()
    for form in load_builtin_forms():
        document.set_form(form)
        assert [line.text for line in document.get_poem().verse] == sonnet[:4] + sonnet[5:]
        assert len(document.rows) >= (form.length or 1)
    document.set_form(get_form("shakespearean"))
    assert document.get_poem() == before


OPERATION_WEIGHTS = {"type": 3, "backspace": 2, "suggest": 2} | dict.fromkeys(
    ["enter", "cut", "paste", "paste_external", "move", "undo", "reopen", "italic", "kind", "note"], 1
)


def get_character_authors(poem):
    """Return each row of `poem` as a list of (character, is model-written, is italic)."""
    return [
        [
            (letter, is_covered(line.model_spans, index, index + 1), is_covered(line.italic_spans, index, index + 1))
            for index, letter in enumerate(line.text)
        ]
        for line in poem.lines
    ]


def flatten_rows(rows):
    return [letter for row in rows for letter in row]


@pytest.mark.parametrize("seed", range(8))
def test_document_matches_reference_model_under_random_edits(editor_driver, tmp_path, seed):
    """Apply each random operation to the window and to a list of (character, author, italic), and compare them."""
    rng, document, path = random.Random(seed), editor_driver.document, tmp_path / "poem.bard"
    document.set_form(get_form(["shakespearean", "free"][seed % 2]))
    # The user and the model use disjoint letters, so no suggestion reuses the user's words.
    typed = ["a", "b", " ", "é", "e\u0301", "🌹", "\u00a0", "<b>", "&"]
    document.load_poem(document.get_poem())
    document.form_chosen_by_user = True
    clipboard, suggestion_count, initial_lines = [], 0, document.get_poem().lines

    for _ in range(150):
        rows = get_character_authors(document.get_poem())
        first, last = sorted((row, rng.randint(0, len(rows[row]))) for row in rng.choices(range(len(rows)), k=2))
        last = first if rng.random() < 0.7 else last
        editor_driver.select_range(*first, *last)
        characters = flatten_rows(rows)
        start, end = (len(flatten_rows(rows[:row])) + column for row, column in (first, last))
        saved_poem, expected = document.get_trimmed_poem(), None
        operation = rng.choices(list(OPERATION_WEIGHTS), list(OPERATION_WEIGHTS.values()))[0]
        if operation == "type":
            text = rng.choice(typed)
            editor_driver.type_text(text)
            reference_column = first[1] if first != last and first[1] < len(rows[first[0]]) else max(first[1] - 1, 0)
            is_italic = any(entry[2] for entry in rows[first[0]][reference_column : reference_column + 1])
            expected = characters[:start] + [(letter, False, is_italic) for letter in text] + characters[end:]
        elif operation == "italic" and start < end:
            editor_driver.press_keys("Ctrl+I")
            is_italic = not all(entry[2] for entry in characters[start:end] if entry[0].strip())
            expected = (
                characters[:start] + [(*entry[:2], is_italic) for entry in characters[start:end]] + characters[end:]
            )
        elif operation == "kind" and first == last:
            kind = rng.choice([RowKind.VERSE, *RowKind])
            editor_driver.trigger_action(f"kind_{kind}")
            assert document.rows[document.get_caret_span()[0]].line.kind == kind
        elif operation == "note":
            set_line_note(document, first[0], f"note {rng.random()}")
        elif operation == "enter":
            editor_driver.press_keys(rng.choice(["Return", "Shift+Return"]))
            expected = characters[:start] + characters[end:]
        elif operation == "backspace":
            editor_driver.press_keys("Backspace")
            expected = characters[: start - (first == last and first[1] > 0)] + characters[end:]
        elif operation == "cut" and start < end:
            editor_driver.press_keys("Ctrl+X")
            clipboard, expected = characters[start:end], characters[:start] + characters[end:]
        elif operation == "paste" and clipboard:
            editor_driver.press_keys("Ctrl+V")
            expected = characters[:start] + clipboard + characters[end:]
        elif operation == "paste_external" and any(entry[0].strip() for entry in characters[:start]):
            editor_driver.paste_text("_ab_\n  b🌹")
            clipboard = [(letter, False, index < 2) for index, letter in enumerate("ab  b🌹")]
            expected = characters[:start] + clipboard + characters[end:]
        elif operation == "suggest" and document.rows[first[0]].line.is_verse:
            suggestion_count += 1
            text = f"{'w' * suggestion_count}o {'r' * suggestion_count}o"
            assert apply_changes(document, [(document.create_row_reference(first[0]), text)])
            suggested = get_character_authors(document.get_poem())[first[0]]
            assert any(entry[2] for entry in rows[first[0]]) or not any(entry[2] for entry in suggested)
            expected = (
                flatten_rows(rows[: first[0]])
                + [(letter, True, entry[2]) for letter, entry in zip(text, suggested, strict=True)]
                + flatten_rows(rows[first[0] + 1 :])
            )
            editor_driver.press_keys("Ctrl+Z")
            assert flatten_rows(get_character_authors(document.get_poem())) == characters
            editor_driver.press_keys("Ctrl+Shift+Z")
        elif operation == "move" and first == last and first[0] > 0:
            editor_driver.press_keys("Alt+Up")
            rows.insert(first[0] - 1, rows.pop(first[0]))
            expected = flatten_rows(rows)
        elif operation == "undo":
            steps = rng.randint(0, min(4, len(document.undo_stack.undo_states)))
            editor_driver.press_keys(*["Ctrl+Z"] * steps, *["Ctrl+Shift+Z"] * steps)
            assert document.get_trimmed_poem() == saved_poem
        elif operation == "reopen":
            editor_driver.window.file_controller.save_to_path(path)
            editor_driver.window.file_controller.create_document()
            editor_driver.window.file_controller.open_file(path)
            assert document.get_trimmed_poem() == saved_poem
        actual, expected = (
            flatten_rows(get_character_authors(document.get_poem())),
            characters if expected is None else expected,
        )
        if document.form.length and operation in ("enter", "paste", "paste_external", "kind"):
            # A whitespace-only row is blank, and an inserted row replaces it.
            actual, expected = ([entry for entry in side if entry[0].strip()] for side in (actual, expected))
        assert actual == expected, operation
        assert len(editor_driver.rows) >= (document.form_row_count or 1)
        assert editor_driver.displayed_italic_spans == [line.italic_spans for line in document.get_poem().lines]
        if first == last and operation != "note" and (operation != "backspace" or first[1]):
            notes = "\n".join(line.note for line in document.get_poem().lines)
            assert all(line.note in notes for line in saved_poem.lines), operation
        assert len({row.row_id for row in document.rows}) == len(document.rows)

    editor_driver.press_keys(*["Ctrl+Z"] * len(document.undo_stack.undo_states))
    assert document.get_poem().lines == initial_lines
