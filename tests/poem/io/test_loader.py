"""Tests of poem loading from files and pasted text. The sample sonnet is model-written."""

import random
import zipfile
from dataclasses import replace
from pathlib import Path

import docx
import pytest
from docx.oxml import OxmlElement
from docx.shared import Pt

from bard_desktop.common.errors import BardError
from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.poem.io import loader
from bard_desktop.poem.io.loader import open_poem, parse_poem_text, read_poem
from bard_desktop.poem.model import Line, Poem

TEXT = (Path(__file__).parents[1] / "samples" / "ladder.txt").read_text("utf-8")
TITLE, NAME, ROWS = "The Ladder in the Orchard", "Sample Poet", TEXT.splitlines()[3:]
VERSE, NONBLANK_ROWS = "\n".join(ROWS), [row for row in ROWS if row]
EXPECTED_POEM = Poem(TITLE, NAME, tuple(map(Line, ROWS)))


def add_line_numbers(pattern, interval=1, default_pattern="{text}"):
    numbers = iter(range(1, 15))
    return "\n".join(
        row
        and (pattern if (number := next(numbers)) % interval == 0 else default_pattern).format(number=number, text=row)
        for row in ROWS
    )


BODIES = {
    "clean": VERSE,
    "double-spaced": VERSE.replace("\n", "\n\n"),
    "trailing spaces": VERSE.replace("\n", " \t\n") + "\n\n\n",
    "margin": "\n".join("      " + row for row in ROWS),
    "tabbed margin": "\n".join("\t" + row for row in ROWS),
    "from a web page": VERSE.replace(" ", "\xa0").replace("\n\n", "\n\xa0\n"),
    "list numbers": add_line_numbers("{number}. {text}"),
    "aligned numbers": add_line_numbers("{number:>3}  {text}"),
    "left-aligned numbers": add_line_numbers("{number:<4}{text}"),
    "tabbed numbers": add_line_numbers("{number}\t{text}"),
    "bracketed numbers": add_line_numbers("({number}) {text}"),
    "fifth in the margin": add_line_numbers("{number:<5}{text}", 5, "     {text}"),
    "fifth before a tab": add_line_numbers("{number}\t{text}", 5, "\t{text}"),
    "fifth pushed": add_line_numbers("{number} {text}", 5),
    "fifth on the right": add_line_numbers("{text}      {number}", 5),
    "fourth on the right": add_line_numbers("{text}\t{number}", 4),
    "numbered and spaced": add_line_numbers("{number} {text}").replace("\n", "\n\n"),
}
HEADINGS = [
    f"{TITLE}\nby {NAME}\n\n",
    f"\n\n   {TITLE}\n\n   By {NAME}\n\n\n\n",
    f"{TITLE}\n{NAME}\n\n\n",
    f"{TITLE}\n{NAME} (1950–2020)\n\n\n",
    f"{TITLE}\nBY {NAME}\n",
    f"{TITLE}\n{'=' * 9}\n— {NAME}\n\n\n",
    f"Title: {TITLE}\nAuthor: {NAME}\n\n",
    f"# {TITLE}\n*by {NAME}*\n\n",
    f"{NAME}\t14 lines\n1 Example Road\n\n\n{TITLE}\n\n",
]


@pytest.mark.parametrize("body", BODIES)
def test_parse_poem_text_normalizes_headings_and_layouts(body):
    for heading in HEADINGS:
        assert parse_poem_text(heading + BODIES[body]) == EXPECTED_POEM, heading
    for heading in (f"{TITLE}\n", f"{TITLE}\n\n"):
        assert parse_poem_text(heading + BODIES[body]) == replace(EXPECTED_POEM, byline="")
    assert parse_poem_text(BODIES[body]) == Poem(lines=EXPECTED_POEM.lines)


def test_parse_poem_text_handles_row_numbers_and_signature():
    assert (
        parse_poem_text("".join(f"{number:6}\t{row}\n" for number, row in enumerate(TEXT.splitlines(), 1)))
        == EXPECTED_POEM
    )
    assert parse_poem_text(f"{TITLE}\n\n{VERSE}\n\n— {NAME}\n") == EXPECTED_POEM


@pytest.mark.parametrize(
    "text",
    [
        "One Line Alone",
        "O Sea\nthat keeps the ships awake\nand will not let the harbour sleep\nor the lighthouse\nclose its eye",
        "We found the boat at last\nBy Harbour Light\nAnd rowed it home",
        "By the old road we came,\nAnd by the new we left.",
        "I have been meaning to return the key.\n\nIt hangs beside the door\nand catches in the light.",
        "The gate was open when we reached the farm\n\nAnd no one came to meet us in the yard",
        "1914 was when the letters stopped,\n2 sons away, and one to follow on,\nand nothing in the post till 1919",
        "I\nThe first part has a line\n\nII\nThe second has one too",
        "-- So I have heard.\n-- And I have heard it too.\n-- Well Then",
        "A dash\xa0between, and a soft\u00adhyphen",
    ],
)
def test_parse_poem_text_preserves_verse_resembling_heading(text):
    poem = parse_poem_text(text)
    assert (poem.title, poem.byline) == ("", "")
    assert list(filter(None, poem.texts)) == [row for row in text.split("\n") if row]


def test_parse_poem_text_preserves_random_verse_lines():
    rng = random.Random(2)
    for _ in range(300):
        rows = [rng.choice(NONBLANK_ROWS).strip() for _ in range(rng.randint(1, 20))]
        assert parse_poem_text("\n".join(rows)).texts == tuple(rows)


def test_parse_poem_text_preserves_verse_starting_with_by():
    poem = parse_poem_text("The Walk\n\nBy Mill and Weir\nI went alone,\nAnd no one knew.")
    assert (poem.title, poem.byline, len(poem.lines)) == ("The Walk", "", 3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_open_poem_accepts_encodings_and_line_endings(tmp_path, encoding, end):
    path = tmp_path / "poem.txt"
    path.write_bytes(TEXT.replace("\n", end).encode(encoding))
    assert open_poem(path) == (EXPECTED_POEM, None)


@pytest.mark.parametrize("text", ["", "a", "blessèd", "?! -- ... *** !?", "coding: cp1251 é", "👩‍🎨 e\u0301 Москва"])
def test_read_poem_decodes_short_utf8_text(tmp_path, text):
    (tmp_path / "poem.txt").write_text(text, "utf-8")
    assert "".join(read_poem(tmp_path / "poem.txt").texts) == text


@pytest.mark.parametrize(
    "text",
    [
        f"# {TITLE}\n\n*by {NAME}*\n\n" + VERSE.replace("\n", "  \n"),
        f"---\ntitle: '{TITLE}'\nauthor: {NAME}\n---\n\n" + "\n".join(row and row + "\\" for row in ROWS),
        f"{TITLE}\n---\n\n### {NAME}\n\n" + "\n".join(f"> {row}" for row in ROWS),
        f"**{TITLE}**\nby {NAME}\n\n```text\n{VERSE}\n```",
        f"## {TITLE} ##\nby {NAME}\n\n" + "\n".join(row and row + "<br>" for row in ROWS).replace("finch", "**finch**"),
        f"# {TITLE}\nby {NAME}\n\n" + VERSE.replace("\n  ", "\n&nbsp;&nbsp;") + "\n\n* * *\n",
    ],
    ids=range(6),
)
def test_read_poem_parses_markdown(tmp_path, text):
    (tmp_path / "poem.md").write_text(text, "utf-8")
    assert read_poem(tmp_path / "poem.md") == EXPECTED_POEM


def test_read_poem_preserves_unknown_tags_in_markdown(tmp_path):
    (tmp_path / "poem.md").write_text("salt & <pepper>, 2 * 3")
    assert read_poem(tmp_path / "poem.md").texts == ("salt & <pepper>, 2 * 3",)


def build_and_read_docx(tmp_path, populate_document):
    document = docx.Document()
    populate_document(document)
    document.save(tmp_path / "poem.docx")
    return read_poem(tmp_path / "poem.docx")


@pytest.mark.parametrize("paragraphs", [ROWS, VERSE.split("\n\n")], ids=["lines", "stanzas"])
def test_read_poem_parses_docx_paragraphs(tmp_path, paragraphs):
    def populate_document(document):
        document.add_heading(TITLE)
        for text in (f"by {NAME}", *paragraphs):
            document.add_paragraph(text)

    assert build_and_read_docx(tmp_path, populate_document) == EXPECTED_POEM


def test_read_poem_converts_docx_formatting(tmp_path):
    def populate_document(document):
        document.add_paragraph().add_run("what he left behind in the orchard.").bold = True
        for number, row in enumerate(NONBLANK_ROWS):
            layout = document.add_paragraph(row.strip()).paragraph_format
            layout.space_before, layout.left_indent = Pt(12 * (number % 4 == 0)), Pt(18 * (number >= 12))

    assert build_and_read_docx(tmp_path, populate_document) == Poem(
        "what he left behind in the orchard.", lines=EXPECTED_POEM.lines
    )


def test_read_poem_accepts_tracked_changes_in_table(tmp_path):
    def populate_document(document):
        paragraph = document.add_table(1, 1).cell(0, 0).paragraphs[0]
        paragraph.add_run("the ")
        for tag, text in (("w:del", "old"), ("w:ins", "new")):
            change = OxmlElement(tag)
            change.append(paragraph.add_run(text)._r)
            paragraph._p.append(change)

    assert build_and_read_docx(tmp_path, populate_document).texts == ("the new",)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("photo.txt", b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(3000), "not (a|plain) text"),
        ("zeros.txt", bytes(500), "not (a|plain) text"),
        ("poem.pdf", b"%PDF-1.4 and so on", "a PDF"),
        ("poem.txt", b"{\\rtf1 verse}", "Rich Text"),
        ("poem.docx", b"plain text", "not a Word document"),
        ("poem.odt", b"PK\x03\x04 and so on", "not an OpenDocument text"),
        ("huge.txt", b"a line\n" * 600_000, "limit.* 4 MB"),
        ("tall.txt", b"a\n" * 50_001, "50,000 lines"),
        ("wide.txt", b"a\n" + b"word " * 2001, "line 2 .*10,000 characters"),
    ],
    ids=range(9),
)
def test_read_poem_reports_file_name_and_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(BardError, match=f"{name}.*{cause}"):
        read_poem(tmp_path / name)


def test_read_poem_rejects_missing_file_directory_and_oversized_archive(tmp_path, monkeypatch):
    monkeypatch.setattr(loader, "MAX_DOCUMENT_BYTES", 5000)
    with zipfile.ZipFile(tmp_path / "big.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 6000)
    for name, cause in (("gone.txt", "no such file"), ("", "a folder"), ("big.docx", "unpacks")):
        with pytest.raises(BardError, match=cause):
            read_poem(tmp_path / name)


@pytest.mark.parametrize(
    ("encoding", "line"),
    [
        ("utf-8", "a sense of déjà vu"),
        ("utf-8", "a zero\u200bwidth space"),
        ("cp1252", "the café’s “naïve” blessèd air"),
        ("mac_roman", "the café’s “naïve” blessèd air"),
        ("cp1250", "Zażółć gęślą jaźń, świeci księżyc nad Łodzią"),
        ("cp1251", "Над тихой рекою поднялся туман"),
        ("shift_jis", "静かな川の上に霧が立ちのぼる"),
    ],
)
def test_read_poem_detects_encoding(tmp_path, encoding, line):
    (tmp_path / "poem.txt").write_bytes(f"{line}\n{line}\n".encode(encoding))
    assert read_poem(tmp_path / "poem.txt").texts == (line, line)


@pytest.mark.parametrize("encoding", ["mac_roman", "cp1252"])
@pytest.mark.parametrize("word", ["naïve", "blessèd", "Brontë", "façade", "café", "it’s"])
def test_read_poem_decodes_single_accent_or_reports_ambiguity(tmp_path, encoding, word):
    text = (RESOURCES_DIRECTORY / "sample.txt").read_text("utf-8").encode("ascii", "ignore").decode()
    (tmp_path / "poem.txt").write_bytes(f"{text}and then the {word} of the day\n".encode(encoding))
    try:
        result = read_poem(tmp_path / "poem.txt").texts[-1]
    except BardError as error:
        result = str(error)
        assert f"ambiguous text encoding: line {len(text.splitlines()) + 1} " in result
    assert word in result


def test_read_poem_detects_utf8_after_long_ascii_prefix(tmp_path):
    (tmp_path / "poem.txt").write_text(("word " * 1000 + "\n") * 50 + "déjà", "utf-8")
    assert read_poem(tmp_path / "poem.txt").texts[-1] == "déjà"


@pytest.mark.parametrize("separator", ["\n", "\n\n"])
@pytest.mark.parametrize("line_count", [14, 12])
def test_parse_poem_text_preserves_verse_after_line_count_header(separator, line_count):
    poem = parse_poem_text(f"{TITLE}\t{line_count} lines{separator}{VERSE}")
    assert poem.texts[-len(ROWS) :] == tuple(ROWS)
    assert poem.byline == ""
    assert poem.title == TITLE or (line_count != 14 and poem.texts[0].startswith(TITLE))


@pytest.mark.parametrize(
    "text",
    [
        "1961 we bought the house,\n1962 the roof fell in,\n1963 we moved away",
        "we came in 1961\nand left in 1962\nand wrote in 1963",
        "I smoked at 15\nand drove at 16\nand left at 17",
        "I owe you  14 lines\nand have written two,\n\nor three with this",
    ],
)
def test_parse_poem_text_preserves_numbers_that_are_verse(text):
    assert parse_poem_text(text).texts == tuple(text.split("\n"))


def test_parse_poem_text_preserves_dateline():
    poem = parse_poem_text(f"{TITLE}\nWestern Front, 1917\n\n{VERSE}")
    assert (poem.title, poem.byline, poem.texts[0]) == (TITLE, "", "Western Front, 1917")
