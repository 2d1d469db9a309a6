import random
import zipfile
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import docx
import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.poem.export.document import ExportDocument, build_poem_export
from bard_desktop.poem.export.docx_writer import render_docx
from bard_desktop.poem.export.options import ExportOptions, Layout
from bard_desktop.poem.export.text import render_text
from bard_desktop.poem.forms import get_form
from bard_desktop.poem.io.loader import read_poem
from bard_desktop.poem.model import Brief, Line, Person, Poem
from bard_desktop.poem.stanzas import apply_form
from bard_desktop.prosody.scansion.scanner import Correction

SAMPLE = Path(__file__).parents[1] / "samples" / "ladder.txt"
POEM = read_poem(SAMPLE)


def build_document(*poems, **option_values):
    options = ExportOptions(**option_values)
    return ExportDocument(tuple(build_poem_export(poem, options) for poem in poems), options)


def generate_ambiguous_poems(count):
    """Yield `count` poems whose titles resemble verse, and whose verse resembles titles, credits and line numbers."""
    rows = ["A Title Perhaps", "by Someone Else", "1 for sorrow", "2 for joy", "   set in", "\t<b>&amp;", "====", "# 9"]
    rows += ["and on it goes,", "a\xa0b\xa0c", "👩‍🎨 e\u0301", "─" * 24, "— Sample Poet", "Poet  14 lines", "IV"]
    rng = random.Random(5)
    for _ in range(count):
        stanzas = ("\n".join(rng.choices(rows, k=rng.choice((1, 1, 2, 5)))) for _ in range(rng.randint(1, 4)))
        title, byline = (rng.choice(["", rng.choice(rows).strip()]) for _ in range(2))
        yield Poem(title, byline, tuple(map(Line, "\n\n".join(stanzas).split("\n"))))


def test_render_text_reproduces_sample_file():
    assert render_text(build_document(POEM)) == SAMPLE.read_text("utf-8")


@pytest.mark.parametrize("layout", [Layout.READING, Layout.MANUSCRIPT])
def test_render_text_round_trips(tmp_path, layout):
    for poem in generate_ambiguous_poems(400):
        (tmp_path / "poem.txt").write_text(render_text(build_document(poem, layout=layout)), "utf-8")
        actual = read_poem(tmp_path / "poem.txt")  # Plain text does not store row kinds.
        assert (actual.title, actual.byline, actual.texts) == (poem.title, poem.byline, poem.texts)


@pytest.mark.parametrize("layout", [Layout.READING, Layout.MANUSCRIPT])
def test_render_docx_round_trips(tmp_path, layout):
    for poem in (POEM, *generate_ambiguous_poems(12)):
        (tmp_path / "poem.docx").write_bytes(render_docx(build_document(poem, layout=layout, contact="")))
        assert read_poem(tmp_path / "poem.docx") == poem


def test_build_poem_export_prefers_blank_rows_to_form_stanzas():
    def get_stanza_sizes(poem, **option_values):
        return [len(stanza) for stanza in build_document(poem, **option_values).poem_exports[0].stanzas]

    sonnet = Poem(lines=POEM.verse, form="shakespearean")
    assert get_stanza_sizes(sonnet) == [4, 4, 4, 2]
    assert get_stanza_sizes(sonnet, form_gaps=False) == get_stanza_sizes(replace(sonnet, form=None)) == [14]
    assert get_stanza_sizes(replace(sonnet, lines=(*POEM.verse[:4], Line(), *POEM.verse[5:8], Line()))) == [4, 3]
    assert get_stanza_sizes(replace(sonnet, lines=(*POEM.verse[:8], Line(), *POEM.verse[8:]))) == [8, 6]


def test_render_text_aligns_corrected_stress_marks():
    def get_marks(*corrections):
        poem = Poem(lines=(Line("The ladder", corrections=corrections),), form="free")
        rows = render_text(build_document(poem, layout=Layout.SCANSION)).splitlines()
        words = next(row for row in rows if "ladder" in row)
        return [(words[column], symbol) for column, symbol in enumerate(rows[rows.index(words) - 1]) if symbol != " "]

    assert get_marks() == [("h", "˘"), ("a", "/"), ("e", "˘")]
    assert [symbol for _, symbol in get_marks(Correction("ladder", 0, "01"))] == ["˘", "˘", "/"]


def test_build_poem_export_omits_answers_from_worksheet():
    scansion_sheet, worksheet = (
        build_document(POEM, layout=layout).poem_exports[0] for layout in (Layout.SCANSION, Layout.WORKSHEET)
    )
    assert "".join(row.rhyme for stanza in scansion_sheet.stanzas for row in stanza).lower() == "ababcdcdefefgg"
    assert "iambic pentameter" in scansion_sheet.caption
    assert {(row.marks, row.rhyme, row.note) for stanza in worksheet.stanzas for row in stanza} == {((), "____", "")}
    assert "iambic" not in worksheet.caption


@pytest.mark.parametrize("layout", Layout)
def test_blind_export_omits_names_from_text_and_metadata(layout):
    blind = build_document(POEM, POEM, layout=layout, blind=True, name="Legal Name", contact="poet@example.org")
    archive = zipfile.ZipFile(BytesIO(render_docx(blind)))
    exported_bytes = render_text(blind).encode() + b"".join(map(archive.read, archive.namelist()))
    assert b"Ladder in the Orchard" in exported_bytes
    for private_text in (b"Sample Poet", b"Legal Name", b"poet@example"):
        assert private_text not in exported_bytes


def test_blind_export_rejects_byline_in_verse():
    with pytest.raises(BardError, match="line 2 has “Sample Poet”"):
        build_document(Poem("Ghazal", "Sample Poet", (Line("O moon,"), Line("tell SAMPLE POET so"))), blind=True)
    assert build_document(Poem("At dawn", "Dawn", (Line("Dawn comes up"),)), blind=True).author == ""


def test_render_docx_adds_contact_block_and_headers():
    poems = POEM, Poem("Second", lines=(Line("one line \x00"),))
    docx_document = docx.Document(
        BytesIO(render_docx(build_document(*poems, layout=Layout.MANUSCRIPT, name="Me", contact="1 Road")))
    )
    assert [paragraph.text for paragraph in docx_document.paragraphs[:2]] == ["Sample Poet\t14 lines", "1 Road"]
    assert [section.header.paragraphs[0].text for section in docx_document.sections] == [
        "Sample Poet / The Ladder in the Orchard / page  / begin new stanza",
        "Me / Second / page  / continue stanza",
    ]


def test_build_poem_export_omits_stored_name_from_reading_layout():
    assert build_document(replace(POEM, byline=""), name="Me").author == ""


def test_apply_form_drops_stanza_breaks_but_preserves_placeholders():
    sonnet = get_form("shakespearean")
    assert apply_form(POEM, sonnet).lines == POEM.verse
    assert apply_form(replace(POEM, lines=POEM.lines[:14]), sonnet).lines == POEM.verse[:12]
    incomplete_lines = (*POEM.verse[:2], Line(), *POEM.verse[3:])
    assert apply_form(Poem(lines=incomplete_lines), sonnet).lines == incomplete_lines


@pytest.mark.parametrize("layout", Layout)
def test_build_poem_export_omits_person_tone_and_plan(layout):
    planned_poem = replace(POEM, brief=Brief(person=Person.THIRD, tone="wry", plan=("a private item",)))
    assert build_document(planned_poem, layout=layout) == build_document(POEM, layout=layout)
