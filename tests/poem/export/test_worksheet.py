from dataclasses import replace
from io import BytesIO

import docx
import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.library.submissions import Packet
from bard_desktop.poem.export.document import ExportDocument, build_poem_export
from bard_desktop.poem.export.docx_writer import render_docx
from bard_desktop.poem.export.options import ExportOptions, Layout, WorksheetOptions
from bard_desktop.poem.export.text import format_scansion_rows, render_text
from bard_desktop.poem.export.worksheet import parse_line_selection
from bard_desktop.poem.model import Line, Poem, RowKind

POEM = Poem(
    "Tuner",
    "Sample Poet",
    (
        Line("for Ann", kind=RowKind.DEDICATION),
        Line("He leaves his shoes beside the kitchen door", italic_spans=((10, 26),)),
        Line("then lays the panels gently on the floor"),
        Line(),
        Line("WIFE", kind=RowKind.SPEAKER),
        Line("He stops to hear; he stills the hallway clock,"),
        Line("and leans, as if to listen at a lock."),
    ),
    form="couplets",
)


def build_document(*poems, options=None, **worksheet_values):
    options = replace(
        options or ExportOptions(), layout=Layout.WORKSHEET, worksheet=WorksheetOptions(**worksheet_values)
    )
    return ExportDocument(tuple(build_poem_export(poem, options) for poem in poems), options)


def list_rows(poem_export):
    return [row for stanza in poem_export.stanzas for row in stanza]


@pytest.mark.parametrize(
    ("selection", "expected_numbers"),
    [(" ", {1, 2, 3, 4, 5}), ("1 – 2; 4", {1, 2, 4}), ("4-, 1", {1, 4, 5}), ("3-99", {3, 4, 5}), ("2 2,", {2})],
)
def test_parse_line_selection_accepts_typed_ranges(selection, expected_numbers):
    assert parse_line_selection(selection, 5) == expected_numbers


@pytest.mark.parametrize("selection", ["0", "4-2", "one", "-3", "1-2-3", "6", "9" * 5000])
def test_parse_line_selection_rejects_invalid_range(selection):
    with pytest.raises(BardError, match="line"):
        parse_line_selection(selection, 5)


def test_worksheet_contains_selected_lines_and_only_example_solution():
    worksheet, key = build_document(
        POEM, line_selection="3-4", worked_first_line=True, answer_key=True
    ).body_poem_exports
    assert [(row.number, row.rhyme, len(row.marks), len(row.boundaries)) for row in list_rows(worksheet)] == [
        (0, "", 0, 0),
        (3, "a", 10, 4),
        (4, "____", 0, 0),
    ]
    assert [row.rhyme for row in list_rows(key)] == ["", "a", "a"]
    assert "iambic" in key.caption and "iambic" not in worksheet.caption


def test_answer_key_text_aligns_marks_with_feet_caesura_and_italics():
    rows = list_rows(build_document(POEM, answer_key=True).body_poem_exports[1])
    marks, text = format_scansion_rows(rows[1])
    assert "He leaves | _his shoes | beside_ | the kit|chen" in text
    assert [text[index] for index, symbol in enumerate(marks) if symbol == "/"][:3] == ["a", "o", "i"]
    assert "He stops | to hear; || he stills |" in format_scansion_rows(rows[4])[1]


@pytest.mark.parametrize("collection_title", ["", "Exercises"])
def test_answer_keys_follow_all_worksheets_in_text_and_docx(collection_title):
    options = ExportOptions(collection_title=collection_title)
    document = build_document(POEM, POEM, options=options, instructions="<b>Scan</b>\nthen rest\0", answer_key=True)
    docx_text = "\n".join(paragraph.text for paragraph in docx.Document(BytesIO(render_docx(document))).paragraphs)
    for text in (render_text(document), docx_text):
        assert text.count("<b>Scan</b>\nthen rest") == text.count("Answer key") == 2
        assert text.rindex("<b>Scan") < text.index("Answer key") < text.index("||")


def test_packet_preserves_worksheet_options():
    options = ExportOptions(Layout.WORKSHEET, worksheet=WorksheetOptions("Scan.", "1-2", True, True))
    assert Packet("Week 1", ()).replace_options(options, ".pdf").options == options


def test_blind_worksheet_rejects_name_in_instructions():
    with pytest.raises(BardError, match="instructions"):
        build_document(POEM, options=ExportOptions(blind=True), instructions="Scan these lines of Sample Poet.")
