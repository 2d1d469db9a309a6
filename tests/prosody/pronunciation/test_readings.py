import random

import pytest

from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.classification import classify_rhyme
from bard_desktop.prosody.scansion.scanner import scan_line
from bard_desktop.prosody.scansion.segmentation import split_segments

PRONOUNCER = Pronouncer()


def transcribe_text(text, pronouncer=PRONOUNCER):
    """Return the default phones of `text` without stress digits."""
    segments = split_segments(text, pronouncer)
    phones = (pronouncer.get_pronunciations(segment.context.word)[0].phones for segment in segments)
    return " ".join(phone.rstrip("012") for word_phones in phones for phone in word_phones)


@pytest.mark.parametrize(
    ("written", "spoken"),
    {
        "$7": "seven dollars", "£1": "one pound", "$3.50": "three fifty", "€2m": "two million euros",
        "40%": "forty percent", "9°": "nine degrees", "#4": "number four", "No. 9": "number nine",
        "4:05": "four oh five", "6:00": "six o'clock", "¾": "three quarters", "2½": "two and a half",
        "3 kg": "three kilograms", "6ft": "six feet", "2 + 2 = 4": "two plus two equals four",
        "Henry VIII": "Henry the eighth", "Henry V": "Henry the fifth", "World War II": "World War two",
        "Mary I love": "Mary eye love", "the ICU": "the eye see you", "the US left": "the you s left",
        "LET US GO": "let us go", "her MPs": "her em peas", "bell-ow-ing": "bellowing",
    }.items(),
)  # fmt: skip
def test_split_segments_expands_symbols_numerals_and_initialisms(written, spoken):
    assert transcribe_text(written) == transcribe_text(spoken)


@pytest.mark.parametrize(
    ("word", "expected"),
    {
        "ebbed": "1", "quaffed": "1", "wicked": "10", "nhs": "001", "psst": "1", "doin'": "10", "goin": "10",
        "glo-ry": "10", "lov-ed": "10", "ev-er-y": "100", "aspéct": "01", "récord": "10", "élite": "01",
        "noösphere": "100", "superfluous": "0100",
    }.items(),
)  # fmt: skip
def test_get_pronunciations_returns_expected_stress(word, expected):
    assert PRONOUNCER.get_pronunciations(word)[0].stress.replace("2", "0") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("the record", "10"), ("we record", "01"), ("an invite", "10"), ("to invite", "01"), ("their rebels", "10")],
)
def test_scan_line_selects_noun_or_verb_stress(text, expected):
    assert scan_line(text, None, PRONOUNCER).pronunciations[-1].stress.replace("2", "0") == expected


def test_scan_line_accepts_noun_stress_missing_from_cmudict():
    scansion = scan_line("She left the invite lying on the stairs", Meter("iambic", 5), PRONOUNCER)
    assert (scansion.verdict, scansion.beats) == ("regular", "01" * 5)


def test_user_dictionary_overrides_initialism():
    assert transcribe_text("the UFO", Pronouncer(user_dictionary={"UFO": "YOO-foh"})).endswith("UW F OW")


@pytest.mark.parametrize(
    "pair", ["scythe with", "next decks", "most dose", "poet boat", "get sit", "for her", "job robe"]
)
def test_classify_rhyme_ignores_incorrect_and_reduced_pronunciations(pair):
    assert classify_rhyme(*pair.split(), PRONOUNCER) != "perfect"


@pytest.mark.parametrize("pair", ["scythes tithes", "mowing going", "cooed food", "power hour", "often soften"])
def test_classify_rhyme_uses_corrected_inflections(pair):
    assert classify_rhyme(*pair.split(), PRONOUNCER) == "perfect"


def test_scan_line_handles_arbitrary_numerals_and_symbols():
    rng = random.Random(3)
    pieces = [*"0129$£%°#:/.,-+=½ '|é", "st", "s", "km", "IV", "US", "King ", "٣", "99999"]
    for _ in range(400):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 7)))
        assert all(0 <= item.start < item.end <= len(text) for item in scan_line(text, None, PRONOUNCER).syllables), (
            text
        )
