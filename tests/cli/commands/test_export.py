import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from pypdf import PdfReader

from bard_desktop.cli import main
from bard_desktop.poem.io.loader import read_poem

TEXT = "Tide Table\nby Sample Poet\n\nThe harbour keeps a record of the moon\n"


@pytest.fixture
def poem_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "poem.txt"
    path.write_text(TEXT)
    return path


def test_export_writes_pdf_without_display(poem_path):
    environment = {key: value for key, value in os.environ.items() if not key.endswith(("DISPLAY", "QPA_PLATFORM"))}
    command = [sys.executable, "-m", "bard_desktop", "export", poem_path, poem_path, "-o", "out.PDF", "--json"]
    result = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert json.loads(result.stdout)["poems"] == len(PdfReader("out.PDF").pages) == 2


def test_export_writes_text_manuscript_with_contact(poem_path):
    assert main(["export", "poem.txt", "-o", "out.txt", "--layout", "manuscript", "--contact", "1 Road"]) == 0
    assert poem_path.with_name("out.txt").read_text().split()[:6] == ["Sample", "Poet", "1", "line", "1", "Road"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["poem.txt", "-o", "./poem.txt"], "one of the poems being exported"),
        (["poem.txt", "-o", "link.txt"], "one of the poems being exported"),
        (["poem.txt", "-o", "out.bard"], "must end in"),
        (["poem.txt", "-o", "nowhere/out.txt"], "folder does not exist"),
        (["poem.txt", "gone.txt", "-o", "out.txt"], "gone.txt"),
        (["poem.txt", "empty.txt", "-o", "out.txt"], "empty.txt: The poem has no lines"),
    ],
)
def test_export_reports_error_on_one_line_and_writes_nothing(poem_path, capsys, arguments, cause):
    poem_path.with_name("link.txt").hardlink_to(poem_path)
    poem_path.with_name("empty.txt").touch()
    original_paths = set(poem_path.parent.iterdir())
    assert main(["export", *arguments, "--blind"]) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert (poem_path.read_text(), set(poem_path.parent.iterdir())) == (TEXT, original_paths)


@pytest.mark.parametrize("name", ["first.txt", "first.docx"])
def test_export_replaces_existing_file_only_with_force(poem_path, capsys, name):
    output_path = poem_path.with_name(name)
    output_path.write_bytes(b"another poem")
    assert main(["export", "-o", name, "poem.txt"]) == 1
    assert "--force" in capsys.readouterr().err
    assert output_path.read_bytes() == b"another poem"
    assert main(["export", "-o", name, "poem.txt", "--force"]) == 0
    assert output_path.read_bytes() != b"another poem"


def test_export_with_force_never_replaces_input(poem_path):
    assert main(["export", "poem.txt", "-o", "poem.txt", "--layout", "manuscript", "--force"]) == 1
    assert poem_path.read_text() == TEXT


MARKDOWN_POEM = """# Night Bus

*for the drivers*

The bus is lit, and *all of Camden* sleeps
but one who has a promise that she keeps.

## Notes

SECRET: check the route number.
"""


@pytest.mark.parametrize("suffix", [".txt", ".docx", ".pdf"])
def test_export_preserves_markdown_italics_and_dedication_without_notes(tmp_path, qapp, suffix):
    source, output = tmp_path / "bus.md", tmp_path / f"out{suffix}"
    source.write_text(MARKDOWN_POEM)
    assert main(["export", str(source), "-o", str(output)]) == 0
    if suffix == ".pdf":
        text = " ".join(PdfReader(output).pages[0].extract_text().split())
        assert text.startswith("Night Bus for the drivers The bus") and text.endswith("she keeps.")
        return
    poem = read_poem(output)
    assert poem == replace(read_poem(source), note="")
    assert [(line.kind, line.italic_spans) for line in poem.lines if line.text] == [
        ("dedication", ((0, 15),)),
        ("verse", ((20, 33),)),
        ("verse", ()),
    ]


def test_export_writes_every_poem_with_italics_and_without_notes(tmp_path):
    source = (
        "# Ebb\n\nfor Tom\n\nThe *boats* lie down\nAnd wait.\n\n## Notes\nsecret\n\n# Flow\n\nThey rise\nAnd turn.\n"
    )
    (tmp_path / "poems.md").write_text(source, "utf-8")
    assert main(["export", str(tmp_path / "poems.md"), "-o", str(tmp_path / "poems.txt")]) == 0
    expected = "Ebb\n\nfor Tom\n\nThe _boats_ lie down\nAnd wait.\n\n\n\nFlow\n\nThey rise\nAnd turn.\n"
    assert (tmp_path / "poems.txt").read_text("utf-8") == expected


def test_export_writes_worksheet_with_answer_key(poem_path):
    options = ["--instructions", "Find the beats.", "--lines", "1", "--worked-line", "--answer-key"]
    assert main(["export", str(poem_path), "-o", "reading.pdf", *options])
    assert not main(["export", str(poem_path), "-o", "out.pdf", "--layout", "worksheet", *options])
    worksheet, key = (" ".join(page.extract_text().split()) for page in PdfReader("out.pdf").pages)
    assert "Find the beats." in worksheet and "done for you" in worksheet and "Answer key" in key


STRAIGHT_TEXT = "Mother's Ring\nby Pat O'Brien\n\n\"'Tis gone\"--and _all of Camden's_ too\n"


@pytest.mark.parametrize("layout", ["reading", "manuscript"])
@pytest.mark.parametrize("suffix", [".pdf", ".docx"])
def test_export_converts_punctuation_by_default(poem_path, qapp, suffix, layout):
    poem_path.write_text(STRAIGHT_TEXT)
    assert main(["export", "poem.txt", "-o", f"out{suffix}", "--layout", layout, "--contact", "Pat O'Brien"]) == 0
    if suffix == ".pdf":
        text = " ".join(PdfReader("out.pdf").pages[0].extract_text().split())
        assert "Mother’s Ring" in text and "“’Tis gone”—and" in text and "O’Brien" in text and "'" not in text
    else:
        poem = read_poem("out.docx")
        assert (poem.title, poem.byline) == ("Mother’s Ring", "Pat O’Brien")
        assert (poem.texts, poem.lines[0].italic_spans) == (("“’Tis gone”—and all of Camden’s too",), ((16, 31),))


@pytest.mark.parametrize(
    ("arguments", "setting"),
    [(["out.txt"], "true"), (["out.docx", "--keep-punctuation"], "true"), (["out.docx"], "false")],
)
def test_export_preserves_punctuation_in_text_or_on_request(poem_path, bard_home, arguments, setting):
    poem_path.write_text(STRAIGHT_TEXT)
    bard_home.mkdir(exist_ok=True)
    (bard_home / "window.ini").write_text(f"[General]\nsmart_punctuation={setting}\n")
    assert main(["export", "poem.txt", "-o", *arguments]) == 0
    assert read_poem(arguments[0]) == read_poem(poem_path)
