import zipfile

import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.poem.io.loader import read_poems
from bard_desktop.poem.model import Line, Poem, RowKind

NAMESPACES = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("office", "text", "style", "fo", "dc"))
STYLES = """
<style:style style:name="Slanted" style:family="text"><style:text-properties fo:font-style="italic"/></style:style>
<style:style style:name="T1" style:family="text" style:parent-style-name="Slanted"/>
<style:style style:name="T2" style:family="text"><style:text-properties style:text-position="super 58%"/></style:style>
<style:style style:name="P1" style:family="paragraph" style:parent-style-name="Title"/>
<style:style style:name="P2" style:family="paragraph" style:parent-style-name="P2">
<style:paragraph-properties fo:margin-left="0.5in" fo:margin-top="0.5cm"/></style:style>
"""


def read_document_from_xml(tmp_path, body, manifest=""):
    with zipfile.ZipFile(tmp_path / "poem.odt", "w") as archive:
        archive.writestr("META-INF/manifest.xml", manifest)
        archive.writestr(
            "content.xml",
            f"<office:document-content {NAMESPACES}><office:automatic-styles>{STYLES}</office:automatic-styles>"
            f"<office:body><office:text>{body}</office:text></office:body></office:document-content>",
        )
    return read_poems(tmp_path / "poem.odt")


def test_read_odt_converts_formatting_notes_and_tracked_changes(tmp_path):
    body = """<text:tracked-changes><text:deletion><text:p>deleted</text:p></text:deletion></text:tracked-changes>
    <text:p text:style-name="P1">low tide</text:p>
    <text:p text:style-name="Epigraph">all seas are one</text:p>
    <text:p>the <text:span text:style-name="T1">boats</text:span> lie down<office:annotation>
    <dc:creator>Ann</dc:creator><text:p>weak</text:p></office:annotation></text:p>
    <text:p><text:s text:c="2"/>in the mud<text:span text:style-name="T2">1</text:span></text:p>
    <text:list><text:list-item><text:p>and wait<text:note><text:note-citation>2</text:note-citation>
    <text:note-body><text:p>six hours</text:p></text:note-body></text:note></text:p></text:list-item></text:list>
    <text:p text:style-name="P2">for the moon<text:line-break/>to lift them</text:p>"""
    lines = (
        Line("all seas are one", kind=RowKind.EPIGRAPH),
        Line("the boats lie down", italic_spans=((4, 9),), note="weak"),
        Line("  in the mud¹"),
        Line("and wait", note="six hours"),
        *map(Line, ("", "    for the moon", "    to lift them")),
    )
    assert read_document_from_xml(tmp_path, body) == [Poem("low tide", lines=lines)]


def test_read_odt_splits_at_headings(tmp_path):
    body = "".join(
        f"<text:h>{title}</text:h><text:p>one line,</text:p><text:p>two</text:p>" for title in ("Ebb", "Flow")
    )
    assert [(poem.title, len(poem.lines)) for poem in read_document_from_xml(tmp_path, body)] == [
        ("Ebb", 2),
        ("Flow", 2),
    ]


@pytest.mark.parametrize(
    ("body", "manifest", "cause"), [("<text:p>", "", "damaged"), ("", "encryption-data", "password")]
)
def test_read_odt_reports_cause_of_read_error(tmp_path, body, manifest, cause):
    with pytest.raises(BardError, match=cause):
        read_document_from_xml(tmp_path, body, manifest)
