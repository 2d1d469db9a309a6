import pytest

from bard_desktop.common.errors import BardError


def get_italic_texts(poem):
    return [line.text[start:end] for line in poem.lines for start, end in line.italic_spans]


@pytest.mark.parametrize(
    ("heading", "title", "byline"),
    [
        ("# Prelude in C#", "Prelude in C#", ""),
        ("## *Low* Tide ##", "Low Tide", ""),
        ("<h1>Low Tide</h1>", "Low Tide", ""),
        ("# Low Tide {{#tide}}", "Low Tide", ""),
        ("% Low Tide\n% Ann Quill", "Low Tide", "Ann Quill"),
        ('+++\ntitle = "Low Tide"\nauthors = ["Ann Quill"]\n[extra]\nx = 1\n+++', "Low Tide", "Ann Quill"),
        ("---\n# comment\ntitle: |\n  Low\n  Tide\nauthor:\n  - name: Ann Quill\n...", "Low Tide", "Ann Quill"),
        ("\n---\nTitle: 1984  # the year\ndate: 2020-01-01\n--- ", "1984", ""),
        ("---\ntitle: Ode: To Salt\n---", "Ode: To Salt", ""),
        ("---\ntitle: 'It''s Late'\n---", "It's Late", ""),
        ("---\ntags: [a, b]\n---\n# Low Tide", "Low Tide", ""),
        ("---\n---\n# Low Tide", "Low Tide", ""),
    ],
)
def test_markdown_import_parses_heading(import_poem, verse, heading, title, byline):
    poem = import_poem(heading + "\n\n{q1}", ".md")
    assert (poem.title, poem.byline, poem.texts) == (title, byline, tuple(verse[:4]))


@pytest.mark.parametrize(
    "template",
    [
        '<div class="poem">\n  <p>\n    {0}<br />\n    {1}<br />\n    {2}<br>\n    {3}\n  </p>\n</div>',
        "<p>{0}<br>{1}<br>{2}<br>{3}</p>",
        "<p>{0}</p>\n<p>{1}</p>\n<p>{2}</p>\n<p>{3}</p>",
        "<pre>\n{q1}\n</pre>",
        "<style>\np {{ color: red }}\n</style>\n\n{q1}",
        "::: verse\n{q1}\n:::",
        "{q1}\n{{: .verse}}",
        "{{{{< poem >}}}}\n{q1}\n{{{{< /poem >}}}}",
        "    {0}\n    {1}\n    {2}\n    {3}",
        "```\n{q1}",
        "> [!poem]\n> {0}\n> {1}\n> {2}\n> {3}",
        "| {0}\n| The autumn that his knees\n  began to go.\n| {2}\n| {3}",
        "| {0} |\n|---|\n| {1} |\n| {2} |\n| {3} |",
        "{q1}\n---",
        "![A ladder](ladder.png)\n\n{q1}\n\n![[ladder.png]]",
        "My [[Family|father]] left the [[ladder]] in the ==tree==\n{1} ^a1b2c3\n{2} #draft\n{3}",
        "My [father](https://example.org) left the [ladder][1] in the tree\n{1}\n{2}\n{3}\n\n[1]: https://example.org",
        "My father left the ~~steps~~ ladder in the <b>tree</b>\n{1}\\\n{2}  \n{3}",
        "My [b]father[/b] left the ladder in the tree[br]\n{1}[br]\n{2}[br]\n{3}",
    ],
)
def test_markdown_import_returns_rendered_verse_text(import_poem, verse, template):
    poem = import_poem("# Orchard\n\n" + template, ".md")
    assert (poem.title, poem.texts, len(poem.verse)) == ("Orchard", tuple(verse[:4]), 4)


@pytest.mark.parametrize("suffix", [".txt", ".md"])
@pytest.mark.parametrize(
    ("opener", "closer"), [("*", "*"), ("_", "_"), ("***", "***"), ("<i>", "</i>"), ("[i]", "[/i]")]
)
def test_import_parses_italics_within_and_across_lines(import_poem, verse, opener, closer, suffix):
    first_line = verse[0].replace("the ladder", f"{opener}the ladder{closer}")
    poem = import_poem(f"{first_line}\n{{1}}\n{opener}{{2}}\n  {{3}}{closer}", suffix)
    assert poem.texts == (*verse[:3], "  " + verse[3])
    assert get_italic_texts(poem) == ["the ladder", *verse[2:4]]


@pytest.mark.parametrize(
    ("row", "kind"),
    [("*for the pickers*", "dedication"), ("> Nothing falls up.", "epigraph"), ("_Nothing falls up._", "epigraph")],
)
def test_markdown_import_classifies_formatted_rows(import_poem, verse, row, kind):
    poem = import_poem(f"# Orchard\n\n{row}\n\n{{q1}}", ".md")
    assert (poem.lines[0].kind, [line.text for line in poem.verse]) == (kind, verse[:4])


def test_import_parses_dedication_and_status_from_front_matter(import_poem):
    poem = import_poem("---\ntitle: Orchard\ndedication: for Tom\nstatus: draft\n---\n{q1}", ".md")
    assert (poem.lines[0].kind, poem.lines[0].text, poem.status, poem.note) == ("dedication", "for Tom", "draft", "")


@pytest.mark.parametrize(
    ("template", "suffix", "cause"),
    [
        ("\\begin{{verse}}\n{q1}\n\\end{{verse}}", ".txt", "LaTeX"),
        ("{q1}", ".tex", "LaTeX"),
        ("#+TITLE: Orchard\n{q1}", ".txt", "Org"),
        ("\n<!DOCTYPE html>\n{q1}", ".txt", "web page"),
        ('<lg type="stanza">\n<l>{0}</l>\n</lg>', ".txt", "TEI"),
        ("= Orchard\n\n{q1}", ".txt", "AsciiDoc"),
        (".. line-block::\n\n{q1}", ".rst", "reStructuredText"),
        ("<poem>\n{q1}\n</poem>", ".wiki", "MediaWiki"),
        ('{{"title": "Orchard"}}', ".json", "JSON"),
    ],
)
def test_import_reports_unsupported_markup(import_poem, template, suffix, cause):
    with pytest.raises(BardError, match=cause):
        import_poem(template, suffix)
