import pytest

from bard_desktop.poem.export.document import ExportDocument, build_poem_export
from bard_desktop.poem.export.docx_writer import render_docx
from bard_desktop.poem.export.options import ExportOptions, Layout
from bard_desktop.poem.export.text import render_text
from bard_desktop.poem.io.loader import parse_poem_text, read_poems
from bard_desktop.poem.model import Line, Poem, RowKind


@pytest.mark.parametrize(
    ("template", "titles"),
    [
        ("# Orchard\n\n{v}\n\n# The Thaw\n\n{v}", ["Orchard", "The Thaw"]),
        ("# Winter\nby Ann Quill\n\n## Orchard\n{v}\n## the thaw\n{v}\n## Notes\nsecret", ["Orchard", "the thaw"]),
        ("## Orchard\n\n{v}\n\n---\n\n## The Thaw\n\n{v}\n\n---", ["Orchard", "The Thaw"]),
        ("# Orchard\n\n{v}\n\n# Bridge\n\n{v}", ["Orchard", "Bridge"]),
        ("**Orchard**\n\n{v}\n\n**The Thaw**\n\n{v}", ["Orchard", "The Thaw"]),
        ("Orchard\n=======\n{v}\n\nThe Thaw\n========\n{v}", ["Orchard", "The Thaw"]),
        ("Orchard\n\n{v}\n\nThe Thaw\n\n{v}", ["Orchard", "The Thaw"]),
        ("ORCHARD\n{v}\n\nTHE THAW\n{v}", ["ORCHARD", "THE THAW"]),
        ("Orchard\n\n{v}\n\n\n\nthe thaw\n\n{v}", ["Orchard", "the thaw"]),
        ("Orchard\n\n{v}\n\n* * *\n\nThe Thaw\n\n{v}", ["Orchard", "The Thaw"]),
        ("Orchard\n\n{v}\n\fThe Thaw\n\n{v}", ["Orchard", "The Thaw"]),
        ("Orchard\nby Ann Quill\n\n{v}\n\nThe Thaw\nby Ann Quill\n\n{v}", ["Orchard", "The Thaw"]),
        ("WINTER POEMS\n\n\nOrchard\n\n{v}\n\n\nThe Thaw\n\n{v}", ["Orchard", "The Thaw"]),
        ("Sonnet 1\n{v}\n\nSonnet 2\n{v}", ["Sonnet 1", "Sonnet 2"]),
        ("I\n\n{v}\n\nII\n\n{v}", ["I", "II"]),
        ("Winter\n\n1.\n{v}\n\n2.\n{v}", ["1.", "2."]),
        ("{v}\n\n***\n\n{v}", ["", ""]),
        ("{v}\n\n\n{v}", ["", ""]),
    ],
)
@pytest.mark.parametrize("suffix", [".txt", ".md"])
def test_read_poems_splits_collection(import_poems, verse, template, titles, suffix):
    poems = import_poems(template, suffix)
    assert [(poem.title, [line.text for line in poem.verse]) for poem in poems] == [(title, verse) for title in titles]


@pytest.mark.parametrize(
    "template",
    [
        "# Orchard\n\n## I\n{q1}\n\n## II\n{q2}",
        "# Orchard\n\n## Verse 1\n{q1}\n\n## Chorus\n{q2}",
        "# Orchard\n\n## 1. Autumn\n{q1}\n\n## 2. Spring\n{q2}",
        "# Orchard\n\n{q1}\n\n## Later\n{q2}",
        "Orchard\n\n{q1}\n\n* * *\n\n{q2}",
        "Orchard\n\n{q1}\n\nMuch Later\n\n{q2}",
    ],
)
def test_read_poems_does_not_split_at_sections(import_poem, verse, template):
    poem = import_poem(template)
    assert (poem.title, [line.text for line in poem.verse]) == ("Orchard", verse[:8])


def test_read_poems_preserves_collection_title_and_propagates_byline(import_poems):
    first, second = import_poems("# Winter\nby Ann Quill\n\n## Orchard\n{q1}\n## Thaw\n{q2}\n### Notes\nsecret", ".md")
    assert first.lines[0] == Line("Winter", kind=RowKind.HEADING)
    assert (first.byline, second.byline, first.note, second.note) == ("Ann Quill", "Ann Quill", "", "secret")


def test_parse_poem_text_converts_subsequent_titles_to_headings(verse):
    poem = parse_poem_text("\n".join(["# Orchard", *verse[:4], "# Thaw", *verse[4:8]]))
    assert poem.lines == (*map(Line, verse[:4]), Line(), Line("Thaw", kind=RowKind.HEADING), *map(Line, verse[4:8]))


@pytest.mark.parametrize("suffix", [".txt", ".docx"])
@pytest.mark.parametrize("layout", [Layout.READING, Layout.MANUSCRIPT])
def test_read_poems_parses_multi_poem_export(tmp_path, verse, layout, suffix):
    stepped = Line("And then it rained,\u2028" + " " * 20 + "and after that came snow.", italic_spans=((4, 8),))
    dedication = (Line("for Tom", kind=RowKind.DEDICATION), Line())
    poems = [
        Poem("Orchard", "Ann Quill", (*dedication, *map(Line, verse[:3]), stepped, *map(Line, verse[4:]))),
        Poem("", "Ann Quill", tuple(map(Line, verse[:4]))),
        Poem("and then,", "Ann Quill", tuple(map(Line, ["1 for sorrow", "2 for joy", "3 for a girl"]))),
        Poem("The Thaw", "Ann Quill", tuple(map(Line, verse[8:]))),
    ]
    options = ExportOptions(layout=layout)
    document = ExportDocument(tuple(build_poem_export(poem, options) for poem in poems), options)
    path = tmp_path / f"poems{suffix}"
    path.write_bytes(render_docx(document) if suffix == ".docx" else render_text(document).encode())
    assert read_poems(path) == poems
