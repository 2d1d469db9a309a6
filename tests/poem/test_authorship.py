import random

from bard_desktop.poem.authorship import (
    attribute_text,
    concatenate_versions,
    find_model_words,
    replace_range,
    slice_version,
)
from bard_desktop.poem.export.disclosure import format_disclosure
from bard_desktop.poem.io import bard_format
from bard_desktop.poem.model import Line, LineVersion, Poem


def parse_marked_text(text):
    """Return a line version from `text`, in which square brackets delimit the model spans."""
    pieces = text.replace("]", "[").split("[")
    return concatenate_versions(
        *(LineVersion(piece, ((0, len(piece)),) * (index % 2)) for index, piece in enumerate(pieces))
    )


def test_replace_range_matches_per_character_reference():
    rng = random.Random(7)
    for _ in range(60):
        version, expected = LineVersion(""), []
        for _ in range(30):
            start, end = sorted(rng.randint(0, len(expected)) for _ in range(2))
            text, is_generated = "".join(rng.choices("ab 🌊", k=rng.randrange(9))), rng.random() < 0.4
            if is_generated:
                version = concatenate_versions(
                    slice_version(version, 0, start), parse_marked_text(f"[{text}]"), slice_version(version, end)
                )
            else:
                version = replace_range(version, start, end, text)
            expected[start:end] = [(character, is_generated) for character in text]
            data = bard_format.encode_poem(Poem(lines=(Line(version.text, version.model_spans),)))
            version = bard_format.decode_poem(data, "poem").lines[0].current_version
            spans = version.model_spans
            assert [
                (character, any(span_start <= index < span_end for span_start, span_end in spans))
                for index, character in enumerate(version.text)
            ] == expected


def test_attribute_text_marks_only_new_words():
    old = parse_marked_text("My sister [waits] beside the rain")
    new = attribute_text(old, "My sister waits, and listens to the rain")
    assert new == parse_marked_text("My sister [waits, and listens to] the rain")


def test_attribute_text_preserves_author_of_moved_words():
    old = parse_marked_text("[cold] is the river")
    assert attribute_text(old, "The river is cold, the end") == parse_marked_text("The river is [cold, the end]")


def test_attribute_text_from_user_preserves_only_remaining_model_words():
    old = parse_marked_text("[the salt wind rises]")
    assert attribute_text(old, "a salt tide rises", from_model=False) == parse_marked_text("a [salt] tide [rises]")


def test_attribute_text_marks_completed_word():
    assert [
        word.text for word in find_model_words(attribute_text(LineVersion("I walked the har"), "I walked the harbour"))
    ] == ["harbour"]


def test_format_disclosure_counts_and_quotes_model_words():
    rows = [
        parse_marked_text(text)
        for text in ("All of this is mine", "", "[The tide came in],", "and [salt]ed the [low road]")
    ]
    text = format_disclosure(Poem("Title", "Sample Poet", tuple(Line(row.text, row.model_spans) for row in rows)))
    assert "14 words, 7 (50%)" in text
    assert "2 of its 3 lines" in text
    assert "Line 2, whole: “The tide came in,”\nLine 3, in part: “salted”, “low road”" in text
    assert "Sample Poet" not in text


def test_format_disclosure_does_not_round_to_zero():
    assert "(1%)" in format_disclosure(Poem(lines=(Line("sea " * 500, ((0, 3),)),)))
    assert format_disclosure(Poem(lines=(Line("sea"),))).startswith("No word")
