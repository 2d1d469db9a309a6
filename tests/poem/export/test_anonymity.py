import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.poem.export.document import ExportDocument, build_poem_export
from bard_desktop.poem.export.options import ExportOptions, Layout
from bard_desktop.poem.model import Line, Poem

VERSE = ("The tide goes out and leaves the boats aground,", "and no one on the harbour makes a sound.") * 2
BLIND = ExportOptions(Layout.MANUSCRIPT, blind=True, contact="Old Mill Cottage\nHull")


def make_poem(line, byline="", title="Low Tide"):
    return Poem(title, byline, tuple(map(Line, (*VERSE, "", line))))


@pytest.mark.parametrize(
    ("byline", "line"),
    [
        ("Iris M. Vane", "so ends the song of Iris Vane tonight"),
        ("Iris Vane", "so ends the song of Iris M. Vane tonight"),
        ("Iris Vane", "so ends the song of Iris Mary Vane tonight"),
        ("Iris Vane", "so ends the song of I.M. Vane tonight"),
        ("I. Vane", "so ends the song of Iris Vane tonight"),
        ("Iris Vane", "filed under Vane, Iris, in the drawer"),
        ("Vane, Iris", "this is iris vane’s last word"),
        ("Dr Iris Vane Jr.", "good night, Ms Vane, good night"),
        ("Iris Vane and Tom Reed", "so says Tom Reed tonight"),
        ("Iris & Tom Reed", "so says Iris Reed tonight"),
        ("Zoë O'Dell", "so says Zoe O’Dell tonight"),
        ("Iris Vane-Reed", "so says Iris Vane tonight"),
        ("Iris Vane", "— Vane"),
        ("Iris Vane", "I.V., 2024"),
        ("Iris Vane", "— Tom Reed"),
        ("", "Iris Vane, 2024"),
        ("", "Iris Vane"),
        ("", "written by Iris Vane"),
        ("", "© I. Vane"),
        ("", "Copyright Iris Vane"),
        ("", "(c) 2024 vane"),
        ("", "write to iris@example.org"),
        ("", "www.example.org/iris"),
        ("", "+44 20 7946 0000"),
        ("", "(202) 555-0100"),
        ("", "Flat 2, 14 Example Road, Hull"),
        ("", "Springfield, IL 62701"),
        ("Iris Vane", "old mill cottage"),
    ],
)
def test_build_poem_export_rejects_identifying_lines(byline, line):
    with pytest.raises(BardError, match="line 5 has"):
        build_poem_export(make_poem(line, byline), BLIND)
    assert build_poem_export(make_poem(line, byline), ExportOptions()).stanzas[-1][0].text == line


@pytest.mark.parametrize(
    ("byline", "line"),
    [
        ("Ann Frost", "A frost lay on the fields"),
        ("A. Frost", "a frost lay on the fields"),
        ("Ann Frost", "Frost is on the window"),
        ("Ann Frost", "and all was taken by frost"),
        ("", "We walked 3 miles along the road to Hull"),
        ("", "1914 1915 1916 1917"),
        ("", "By morning it was gone."),
        ("", "copyright is nothing to the sea"),
    ],
)
def test_build_poem_export_accepts_ordinary_verse(byline, line):
    assert build_poem_export(make_poem(line, byline, "12 Cherry Lane"), BLIND).stanzas[-1][0].text == line


@pytest.mark.parametrize("title", ["Low Tide - By IRIS VANE", "Low Tide by Iris Vane", "Low Tide (by Iris Vane)"])
def test_build_poem_export_rejects_credit_in_title(title):
    with pytest.raises(BardError, match="the title has a name"):
        build_poem_export(make_poem("and so to bed", title=title), BLIND)


def test_build_poem_export_reports_each_line_of_contact_block():
    poem = Poem(lines=tuple(map(Line, ("Iris Vane", "14 Example Road", "iris@example.org", "", *VERSE))))
    with pytest.raises(BardError, match=r"line 1 has a name.*line 2 has a postal.*line 3 has an e-mail"):
        build_poem_export(poem, BLIND)


def test_export_document_rejects_name_from_other_poem_byline():
    poems = make_poem("and so to bed", "Iris Vane"), make_poem("so says Iris Vane tonight")
    poem_exports = tuple(build_poem_export(poem, BLIND) for poem in poems)
    with pytest.raises(BardError, match="line 5 of poem 2"):
        ExportDocument(poem_exports, BLIND)


def test_build_poem_export_distinguishes_opening_credit_from_verse():
    assert (
        build_poem_export(Poem(lines=tuple(map(Line, ("By Mill and Weir", *VERSE)))), BLIND).line_count_label
        == "5 lines"
    )
    with pytest.raises(BardError, match="line 1 has a name"):
        build_poem_export(Poem(lines=tuple(map(Line, ("By Iris Vane", *VERSE)))), BLIND)
