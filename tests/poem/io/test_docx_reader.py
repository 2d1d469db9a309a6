import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from bard_desktop.common.errors import BardError
from bard_desktop.poem.io.loader import read_poem, read_poems
from bard_desktop.poem.model import Line

PAGE_BREAK = '<w:r><w:br w:type="page"/></w:r>'
STYLES = """
<w:style w:type="paragraph" w:styleId="Inset"><w:name w:val="Inset"/><w:pPr><w:ind w:left="720"/></w:pPr></w:style>
<w:style w:type="paragraph" w:styleId="Child"><w:name w:val="Child"/><w:basedOn w:val="Inset"/></w:style>
<w:style w:type="paragraph" w:styleId="Loop"><w:name w:val="Loop"/><w:basedOn w:val="Loop"/></w:style>
<w:style w:type="paragraph" w:styleId="Gap"><w:name w:val="Gap"/><w:pPr><w:spacing w:before="240"/></w:pPr></w:style>
<w:style w:type="paragraph" w:styleId="Note"><w:name w:val="Note"/><w:rPr><w:vanish/></w:rPr></w:style>
<w:style w:type="character" w:styleId="Hidden"><w:name w:val="Hidden"/><w:rPr><w:vanish/></w:rPr></w:style>
"""


def make_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def make_paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if content.startswith('<') else make_run(content)}</w:p>"


def read_document_from_xml(tmp_path, body):
    document = docx.Document()
    document.styles.element.extend(parse_xml(f"<w:styles {nsdecls('w')}>{STYLES}</w:styles>"))
    document.element.body[:0] = list(parse_xml(f"<w:body {nsdecls('w')}>{body}</w:body>"))
    document.save(tmp_path / "poem.docx")
    return read_poem(tmp_path / "poem.docx")


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        *((make_paragraph(make_run("x", f'<w:vanish w:val="{off}"/>')), ["x"]) for off in ("0", "false", "off")),
        (make_paragraph(make_run("x") + make_run("y", "<w:vanish/>")), ["x"]),
        (make_paragraph(make_run("x") + make_run("y", '<w:rStyle w:val="Hidden"/>')), ["x"]),
        (make_paragraph(make_run("x", '<w:rStyle w:val="Hidden"/><w:vanish w:val="0"/>')), ["x"]),
        (make_paragraph("x", '<w:pStyle w:val="Note"/>'), []),
        (make_paragraph("x", '<w:spacing w:after="199.99999999999997"/><w:ind w:left="719.9999"/>'), ["    x"]),
        (make_paragraph("x", '<w:ind w:start="0.5in"/>'), ["    x"]),
        (make_paragraph("x", '<w:pStyle w:val="Child"/>'), ["    x"]),
        (make_paragraph("x", '<w:pStyle w:val="Child"/><w:ind w:hanging="360"/>'), ["  x"]),
        (make_paragraph("x", '<w:pStyle w:val="Child"/><w:ind w:left="0"/>'), ["x"]),
        (make_paragraph("x", '<w:pStyle w:val="Loop"/>'), ["x"]),
        (make_paragraph("x", '<w:pStyle w:val="Gap"/>'), ["", "x"]),
        *(
            (make_paragraph("x ", f"<w:rPr><w:{tag}/></w:rPr>") + make_paragraph("y"), ["x y"])
            for tag in ("del", "moveFrom", "vanish")
        ),
        (make_paragraph(f"<w:del>{make_run('x')}</w:del>", "<w:rPr><w:del/></w:rPr>"), []),
        (make_paragraph("x", "<w:rPr><w:ins/></w:rPr>"), ["x"]),
        (f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{make_paragraph('x')}</w:tc></w:tr></w:tbl>", []),
        (make_paragraph(make_run("x") + PAGE_BREAK + make_run("y")), ["x", "y"]),
        (make_paragraph(PAGE_BREAK + make_run("x") + PAGE_BREAK), ["x"]),
        (make_paragraph(PAGE_BREAK), []),
        (make_paragraph("", "<w:sectPr/>"), []),
    ],
    ids=lambda value: "",
)
def test_read_docx_returns_rendered_line_texts(tmp_path, xml, expected):
    context = ["the tide comes in,", "the tide goes out,"]
    paragraphs = "".join(map(make_paragraph, context))
    assert list(read_document_from_xml(tmp_path, paragraphs + xml + paragraphs).texts) == [
        *context,
        *expected,
        *context,
    ]


@pytest.mark.parametrize(
    ("properties", "expected"),
    [('<w:b w:val="0"/>', ""), ('<w:rStyle w:val="Strong"/>', "low tide,"), ('<w:sz w:val="31.5"/>', "low tide,")],
)
def test_read_docx_detects_title_from_effective_formatting(tmp_path, properties, expected):
    body = make_paragraph(make_run("low tide,", properties)) + make_paragraph("the boats lie down") * 2
    assert read_document_from_xml(tmp_path, body).title == expected


def test_read_docx_rejects_tag_count_over_limit_without_parsing(tmp_path):
    with zipfile.ZipFile(tmp_path / "poem.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", "<w:p/>" * 1_000_001)
    with pytest.raises(BardError, match="1,000,000 XML tags"):
        read_poem(tmp_path / "poem.docx")


def test_read_docx_rejects_paragraph_count_over_limit(tmp_path):
    docx.Document().save(tmp_path / "empty.docx")
    with zipfile.ZipFile(tmp_path / "empty.docx") as source, zipfile.ZipFile(tmp_path / "poem.docx", "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b"<w:body>", b"<w:body>" + b"<w:p/>" * 100_001))
    with pytest.raises(BardError, match="100,000 paragraphs"):
        read_poem(tmp_path / "poem.docx")


def test_read_docx_converts_italics_superscripts_and_comments(tmp_path):
    document = docx.Document()
    document.add_heading("Ebb", 0)
    document.add_paragraph("All seas are one.", "Quote")
    paragraph = document.add_paragraph("the ")
    run = paragraph.add_run("boats", "Emphasis")
    document.add_comment(run, "weak")
    paragraph.add_run(" lie down")
    paragraph.add_run("1").font.superscript = True
    for text in ("in the mud", "and wait", "for the moon", "to lift them"):
        document.add_paragraph(text)
    document.save(tmp_path / "poem.docx")
    epigraph, line, *_ = read_poem(tmp_path / "poem.docx").lines
    assert (epigraph.kind, line) == ("epigraph", Line("the boats lie down¹", italic_spans=((4, 9),), note="weak"))


def test_read_docx_splits_at_bold_titles(tmp_path):
    bold_titles = (make_paragraph(make_run(title, "<w:b/>"), "<w:pageBreakBefore/>") for title in ("ebb", "flow"))
    read_document_from_xml(tmp_path, "".join(title + make_paragraph("the boats lie down") * 3 for title in bold_titles))
    assert [(poem.title, len(poem.lines)) for poem in read_poems(tmp_path / "poem.docx")] == [("ebb", 3), ("flow", 3)]
