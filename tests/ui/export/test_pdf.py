import re
from io import BytesIO

import pytest
from pypdf import PdfReader

from bard_desktop.common.errors import BardError
from bard_desktop.poem.export.document import ExportDocument, build_poem_export
from bard_desktop.poem.export.options import ExportOptions, Layout, PaperSize
from bard_desktop.poem.model import Line, Poem, RowKind
from bard_desktop.ui.export.page_layout import lay_out_pages
from bard_desktop.ui.export.pdf import render_pdf

pytestmark = pytest.mark.usefixtures("qapp")
LINE = "The first fine flight of <b>blessèd</b> birds & “bees”—"


def build_document(rows, **option_values):
    options = ExportOptions(**option_values)
    return ExportDocument(
        (build_poem_export(Poem("Fish & <i>Ships</i>", "Sample Poet", tuple(map(Line, rows))), options),), options
    )


def build_pdf(rows, **option_values):
    return PdfReader(BytesIO(render_pdf(build_document(rows, **option_values))))


def extract_text(page):
    return " ".join(page.extract_text().split())


@pytest.mark.parametrize(("paper", "size"), [(PaperSize.A4, (595, 842)), (PaperSize.LETTER, (612, 792))])
def test_render_pdf_embeds_font_and_preserves_text(paper, size):
    (page,) = build_pdf([LINE], paper=paper).pages
    assert extract_text(page) == f"Fish & <i>Ships</i> Sample Poet {LINE}"
    assert (round(page.mediabox.width), round(page.mediabox.height)) == size
    for font in page["/Resources"]["/Font"].values():
        assert "Literata" in font["/BaseFont"]
        assert "/FontFile2" in font["/DescendantFonts"][0]["/FontDescriptor"]


@pytest.mark.parametrize("layout", Layout)
def test_lay_out_pages_fits_sonnet_on_one_page(layout):
    rows = ["The branches closed around it, rung by rung;"] * 4
    assert (
        len(
            lay_out_pages(
                build_document([*rows, "", *rows, "", *rows, "", *rows[:2]], layout=layout, paper=PaperSize.LETTER)
            )
        )
        == 1
    )


def test_lay_out_pages_indents_wrapped_lines():
    (text,) = (
        item for *_, item in lay_out_pages(build_document(["sea " * 60]))[0].items if "sea" in getattr(item, "text", "")
    )
    wrapped_positions = [
        text.get_span_center(offset, offset)
        for offset in range(0, 240, 4)
        if text.get_span_center(offset, offset)[1] > text.get_span_center(0, 0)[1]
    ]
    assert text.get_span_center(0, 0)[0] == 0
    assert min(x for x, _ in wrapped_positions) == pytest.approx(30)


@pytest.mark.parametrize("layout", [Layout.READING, Layout.MANUSCRIPT, Layout.WORKSHEET])
def test_lay_out_pages_keeps_all_words_within_page_bounds(layout):
    rows = [
        " ".join(f"w{index}w" for index in range(1200)),
        *(f"v{index}v" if index % 7 else "" for index in range(90)),
    ]
    pdf_text = " ".join(map(extract_text, build_pdf(rows, layout=layout).pages))
    assert re.findall(r"w\d+w|v\d+v", pdf_text) == " ".join(rows).split()
    for page in lay_out_pages(build_document(rows, layout=layout)):
        assert all(y > 0 and y + item.height < 842 - 36 for _, y, item in page.items)


def test_manuscript_running_head_marks_stanza_break():
    first, second = map(extract_text, build_pdf(["a line"] * 50, layout=Layout.MANUSCRIPT, contact="1 Road").pages)
    assert first.startswith("Sample Poet 1 Road 50 lines")
    assert second.startswith("Sample Poet / Fish & <i>Ships</i> / page 2 / continue stanza")
    assert "page 2 / begin new stanza" in extract_text(
        build_pdf(["a", "b", "c", ""] * 14, layout=Layout.MANUSCRIPT).pages[1]
    )


@pytest.mark.parametrize("blind", [False, True])
def test_render_pdf_includes_author_only_when_not_blind(blind):
    reader = build_pdf(["a line"] * 50, layout=Layout.MANUSCRIPT, blind=blind)
    texts = (
        *map(extract_text, reader.pages),
        str(reader.metadata),
        reader.root_object["/Metadata"].get_data().decode(),
    )
    assert {"Sample Poet" in text for text in texts} == {not blind}


@pytest.mark.parametrize("layout", [Layout.READING, Layout.MANUSCRIPT, Layout.SCANSION])
def test_render_pdf_rejects_character_without_glyph(layout):
    with pytest.raises(BardError, match=r"No installed font has U\+50000, in “the"):
        build_pdf(["the \U00050000 sea"], layout=layout)


def test_render_pdf_accepts_invisible_characters():
    (page,) = build_pdf(["a\tb\u200bc\u200dd\u00ade\u2060f\u2003g\ufe0f cafe\u0301\u200e sea"]).pages
    assert extract_text(page).endswith("sea")


@pytest.mark.parametrize("layout", Layout)
@pytest.mark.parametrize("separator", [" ", ""])
def test_lay_out_pages_keeps_long_title_within_pages(layout, separator):
    options, title = ExportOptions(layout=layout), separator.join(["Zigzag"] * 700)
    long_document = ExportDocument((build_poem_export(Poem(title, "", (Line(LINE),)), options),), options)
    for page in lay_out_pages(long_document):
        assert max(y + item.height for _, y, item in page.items) <= options.paper.points[1] - 36
    assert "".join(map(extract_text, PdfReader(BytesIO(render_pdf(long_document))).pages)).count("Z") >= 700


def test_render_pdf_uses_italic_font_for_italic_spans_and_excludes_notes():
    lines = (Line("  O and all of Camden sleeps", italic_spans=((8, 21),), note="SECRET"),)
    options, italic_texts = ExportOptions(), []
    pdf = render_pdf(ExportDocument((build_poem_export(Poem(lines=lines, note="SECRET"), options),), options))

    def collect_italic_text(text, _matrix, _text_matrix, font, _size):
        if font and "Italic" in font["/BaseFont"]:
            italic_texts.append(text)

    assert "SECRET" not in PdfReader(BytesIO(pdf)).pages[0].extract_text(visitor_text=collect_italic_text)
    assert "".join(italic_texts).split() == ["all", "of", "Camden"]


def test_lay_out_pages_keeps_heading_with_following_verse():
    options = ExportOptions(layout=Layout.MANUSCRIPT)
    section = (Line(), Line("Part Two", kind=RowKind.HEADING), Line(), Line("and on"), Line("and on again"))
    last_texts = set()
    for line_count in range(28, 42):
        poem_export = build_poem_export(Poem(lines=(Line("verse"),) * line_count + section), options)
        last_texts.add(lay_out_pages(ExportDocument((poem_export,), options))[0].items[-1][2].text)
    assert last_texts == {"verse", "and on again"}


@pytest.mark.parametrize("kind", RowKind)
def test_render_pdf_keeps_italic_text_extractable(kind):
    text, options = "“Five boxing wizards’ jump—quickly, the café: 1908”", ExportOptions()
    poem = Poem(lines=(Line("verse"), Line(text, italic_spans=((0, len(text)),), kind=kind)))
    pdf = render_pdf(ExportDocument((build_poem_export(poem, options),), options))
    assert extract_text(PdfReader(BytesIO(pdf)).pages[0]) == f"verse {text}"
