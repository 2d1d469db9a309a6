import random

import pytest

from bard_desktop.poem.authorship import attribute_text, replace_range
from bard_desktop.poem.italics import format_underscores, parse_underscores, set_italic
from bard_desktop.poem.model import LineVersion


def format_version(version):
    return format_underscores(version.text, version.italic_spans)


@pytest.mark.parametrize("text", ["snake_case_name", "Mr ____ of ____", "_ a _", "a_", "_unclosed", "__bold__"])
def test_parse_underscores_preserves_literal_underscores(text):
    assert parse_underscores(text) == LineVersion(text)


def test_parse_underscores_inverts_format_underscores():
    version = LineVersion("“I saw 🌊 the Rose,” she said", italic_spans=((1, 2), (13, 18)))
    assert format_version(version) == "“_I_ saw 🌊 the _Rose,_” she said"
    assert parse_underscores(format_version(version)) == version


@pytest.mark.parametrize(
    ("previous", "expected"),
    [
        ("and _all of Camden_ sleeps", "while _all of Camden_ wakes"),
        ("and _all of Camden_ sleeps", "and _half of London_ sleeps"),
        ("and _all Camden_ sleeps", "and _all of Camden_ sleeps"),
        ("I _never_ saw the sea", "the sea I _never_ saw"),
        ("I saw the _sea_", "I saw the _sea_ again"),
        ("_Come in, she said._", "_“Go home at once!”_"),
        ("I _never_ saw the sea", "A wholly different line"),
    ],
)
def test_attribute_text_preserves_italics(previous, expected):
    assert format_version(attribute_text(parse_underscores(previous), expected.replace("_", ""))) == expected


def test_replace_range_is_italic_only_inside_italics():
    version = parse_underscores("the _old ship_ sails")
    assert format_version(replace_range(version, 8, 12, "schooner")) == "the _old schooner_ sails"
    assert format_version(replace_range(version, 13, 18, "sinks")) == "the _old ship_ sinks"


def test_set_italic_matches_set_operations():
    rng, version, expected = random.Random(0), LineVersion("x" * 20), set()
    for _ in range(300):
        (start, end), italic = sorted(rng.choices(range(21), k=2)), rng.random() < 0.5
        version = set_italic(version, start, end, italic)
        expected = expected | set(range(start, end)) if italic else expected - set(range(start, end))
        assert [offset for span in version.italic_spans for offset in range(*span)] == sorted(expected)
