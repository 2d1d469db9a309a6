import random

import pytest

from bard_desktop.generation.requests import GeneratedLine, GenerationOptions
from bard_desktop.poem.italics import format_underscores
from bard_desktop.poem.model import Line, Poem, RowKind
from bard_desktop.ui.document.row_commands import set_line_note
from bard_desktop.ui.document.suggestion_edits import apply_changes
from bard_desktop.ui.panels.continuation_session import ContinuationSession

FIRST_REFRAIN, SECOND_REFRAIN = [0, 5, 11, 17], [2, 8, 14, 18]


def load_villanelle(document, texts=()):
    """Load a villanelle with `texts`, which are keyed by line index."""
    document.load_poem(Poem(lines=tuple(Line(dict(texts).get(index, "")) for index in range(19)), form="villanelle"))


def get_refrain_texts(editor_driver):
    return [editor_driver.rows[row] for row in FIRST_REFRAIN]


def test_linked_refrain_mirrors_edits_until_unlinked(editor_driver):
    load_villanelle(editor_driver.document)
    editor_driver.type_text("The tide's out,")
    assert get_refrain_texts(editor_driver) == ["The tide’s out,"] * 4
    editor_driver.select_range(17, 15)
    editor_driver.press_keys("Backspace")
    editor_driver.type_text(".")
    editor_driver.select_range(11, 0)
    editor_driver.trigger_action("refrain")
    editor_driver.type_text("Oh ")
    editor_driver.select_range(5, 11, 5, 14)
    editor_driver.type_text("in")
    assert get_refrain_texts(editor_driver) == [
        "The tide’s in,",
        "The tide’s in,",
        "Oh The tide’s out,",
        "The tide’s in.",
    ]
    editor_driver.select_range(11, 0)
    editor_driver.trigger_action("refrain")
    line = editor_driver.document.rows[11].line
    assert (line.text, line.versions[-1].text) == ("The tide’s in,", "Oh The tide’s out,")


def test_suggestion_preserves_refrain_variant_and_locked_repeat(editor_driver):
    document = editor_driver.document
    load_villanelle(document, {0: "go home", 5: "go home", 11: "gone home", 17: "go home"})
    editor_driver.select_range(17, 0)
    editor_driver.press_keys("Ctrl+L")
    before = document.get_poem()
    apply_changes(document, [(document.create_row_reference(0), "come home")])
    assert get_refrain_texts(editor_driver) == ["come home", "come home", "gone home", "go home"]
    assert document.rows[5].line == document.rows[0].line
    editor_driver.press_keys("Ctrl+Z")
    assert document.get_poem() == before


def test_refrain_is_unaffected_by_deleting_or_moving_rows(editor_driver):
    load_villanelle(editor_driver.document)
    editor_driver.paste_text("go home\nmiddle\nand stay")
    assert editor_driver.rows.count("go home") == editor_driver.rows.count("and stay") == 4
    editor_driver.select_range(0, 0)
    editor_driver.press_keys("Alt+Down")
    editor_driver.select_range(4, 0, 5, 7)
    editor_driver.press_keys("Backspace")
    assert get_refrain_texts(editor_driver) == ["middle", "", "go home", "go home"]


def test_continuation_accepts_linked_repeats(editor_driver):
    document = editor_driver.document
    load_villanelle(document)
    session = ContinuationSession(document, False, GenerationOptions)
    texts = [
        "go home," if row in FIRST_REFRAIN else "and stay," if row in SECOND_REFRAIN else "a line" for row in range(19)
    ]
    texts[18] = "and stay."
    assert all(session.insert_line(GeneratedLine(row, text)) for row, text in enumerate(texts))
    assert editor_driver.rows == texts
    editor_driver.press_keys("Ctrl+Z")
    assert not any(editor_driver.rows)


def test_continuation_inserts_lines_above_date(editor_driver):
    editor_driver.document.load_poem(Poem(lines=(Line("one"), Line(), Line("May", kind=RowKind.DATE)), form="free"))
    session = ContinuationSession(editor_driver.document, False, GenerationOptions)
    assert session.request_poem.texts == ("one",)
    assert session.insert_line(GeneratedLine(1, "two"))
    assert editor_driver.rows == ["one", "two", "", "May"]


@pytest.mark.parametrize("seed", range(3))
def test_refrains_match_reference_model_under_random_edits(editor_driver, tmp_path, seed):
    """Apply each operation to the window and to per-line records, with non-verse rows inserted between the lines."""
    rng, document, path = random.Random(seed), editor_driver.document, tmp_path / "poem.bard"
    groups = {index: group for group in (FIRST_REFRAIN, SECOND_REFRAIN) for index in group}
    # The first character of a line is never edited, so no line is blank.
    characters = [[(chr(ord("a") + groups.get(index, [index])[0]), False)] for index in range(19)]
    load_villanelle(document, {index: line[0][0] for index, line in enumerate(characters)})
    unlinked, notes = set(), [""] * 19

    for step in range(80):
        index = rng.choice([*groups, 1])
        row, line, before = document.get_poem().written_rows[index], characters[index], document.get_poem()
        group, edited = groups.get(index, [index]), None
        editor_driver.select_range(row, len(line))
        operation = rng.choice(["type", "type", "backspace", "italic", "unlink", "note", "kind", "reopen"])
        if operation == "type":
            editor_driver.type_text(letter := rng.choice("xyé"))
            edited = [*line, (letter, line[-1][1])]
        elif operation == "backspace" and len(line) > 1:
            editor_driver.press_keys("Backspace")
            edited = line[:-1]
        elif operation == "italic":
            editor_driver.select_range(row, len(line) - 1, row, len(line))
            editor_driver.press_keys("Ctrl+I")
            edited = [*line[:-1], (line[-1][0], not line[-1][1])]
        elif operation == "unlink" and index in group[1:]:
            editor_driver.trigger_action("refrain")
            unlinked ^= {index}
            characters[index] = characters[group[0]]
        elif operation == "note":
            notes[index] = f"note {step}"
            set_line_note(document, row, notes[index])
        elif operation == "kind":
            editor_driver.press_keys("Shift+Return")
            editor_driver.type_text("II")
            editor_driver.trigger_action(f"kind_{rng.choice(list(RowKind)[1:])}")
        elif operation == "reopen":
            editor_driver.window.file_controller.save_to_path(path)
            editor_driver.window.file_controller.create_document()
            editor_driver.window.file_controller.open_file(path)
            assert document.get_poem() == before
        if edited:
            for other_index in [index] if index in unlinked else set(group) - unlinked:
                characters[other_index] = edited
        steps = min(rng.randint(0, 3), len(document.undo_stack.undo_states))
        editor_driver.press_keys(*["Ctrl+Z"] * steps, *["Ctrl+Shift+Z"] * steps)
        verse = document.get_poem().verse
        expected_texts = [
            "".join(f"_{letter}_" if italic else letter for letter, italic in line) for line in characters
        ]
        assert [format_underscores(line.text, line.italic_spans) for line in verse] == [
            text.replace("__", "") for text in expected_texts
        ], operation
        assert [line.note for line in verse] == notes
        assert {index for index, line in enumerate(verse) if line.unlinked} == unlinked


def test_refrain_command_fills_next_line_of_open_form(editor_driver):
    lines = ("go home", "one", "", "")
    editor_driver.document.load_poem(Poem(lines=tuple(map(Line, lines)), form="A1bA1b..., iambic trimeter"))
    editor_driver.select_range(3, 0)
    editor_driver.trigger_action("refrain")
    editor_driver.select_range(0, 7)
    editor_driver.type_text("r")
    assert editor_driver.rows == ["go homer", "one", "", "go homer"]
