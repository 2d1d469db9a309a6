import pytest

from bard_desktop.poem.model import LineVersion
from bard_desktop.poem.typography import (
    apply_substitutions,
    convert_text,
    find_keystroke_substitutions,
    find_substitutions,
)

CASES = [
    ('"It\'s late," she said.', "“It’s late,” she said."),
    ("'Tis true, 'twas so, 'twasn't", "’Tis true, ’twas so, ’twasn’t"),
    ("the '90s, the class of '08", "the ’90s, the class of ’08"),
    ("'tissue', 'empty', 'the end', '1066'", "‘tissue’, ‘empty’, ‘the end’, ‘1066’"),
    ("give 'em rock 'n' roll, goin' o'er th' hill", "give ’em rock ’n’ roll, goin’ o’er th’ hill"),
    ("\"'Twas 'night' he meant\"", "“’Twas ‘night’ he meant”"),
    ("\"'Stop,' he said\"", "“‘Stop,’ he said”"),
    ("the boys' coats ('mine')", "the boys’ coats (‘mine’)"),
    ("wait--no---stay", "wait—no—stay"),
    ('"I thought--" he said--"Go"', "“I thought—” he said—“Go”"),
    ("he said--'tis so", "he said—’tis so"),
    ("1914--18, well-worn - and torn", "1914–18, well-worn – and torn"),
    ("- a list, 'cause it's 'round", "- a list, ’cause it’s ’round"),
    ("'t is 🌊'", "’t is 🌊’"),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_find_substitutions_converts_text_once(text, expected):
    assert convert_text(text) == expected
    assert find_substitutions(expected) == []


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_find_keystroke_substitutions_matches_conversion(text, expected):
    typed = ""
    for character in text:
        typed += character
        typed = apply_substitutions(LineVersion(typed), find_keystroke_substitutions(typed, len(typed) - 1)).text
    assert typed == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("'Round here,' he said", "‘Round here,’ he said"),
        ("‘tis the ‘season’", "’tis the ‘season’"),
        ("‘Twill and tweed’", "‘Twill and tweed’"),
        ("------", "------"),
    ],
)
def test_find_substitutions_uses_following_text(text, expected):
    assert convert_text(text) == expected


def test_apply_substitutions_preserves_authorship_and_italics():
    version = LineVersion('say--"go" now', ((3, 9),), ((5, 9),))
    assert apply_substitutions(version, find_substitutions(version.text)) == LineVersion(
        "say—“go” now", ((3, 8),), ((4, 8),)
    )


def test_find_substitutions_skips_web_addresses():
    assert convert_text('"see https://example.org/a--b\'s"--now') == "“see https://example.org/a--b's”—now"
