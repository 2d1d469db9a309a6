"""Tests of the metrical verdicts in strict and loose meter. The sample verse and prose are model-written."""

import random

import pytest

from bard_desktop.generation.constraints.meter import build_beat_patterns
from bard_desktop.poem.analysis.analyzer import analyze_poem
from bard_desktop.prosody.meter import FOOT_PATTERNS, PENTAMETER, Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.scanner import is_loose_verse, scan_line

PRONOUNCER = Pronouncer()
TETRAMETER = Meter("iambic", 4)
LOOSE_POEM = [
    "We left the car at the edge of town",
    "And followed the wall to the top of the hill.",
    "The sun by then was going down,",
    "And even the crows in the wood were still.",
    "I thought of the house where we used to stay,",
    "The gate, the pump, the broken stair,",
    "And there wasn't a thing that I wanted to say,",
    "So I stood and looked at the empty air.",
]
STRICT_POEM = ["The miller had a spotted hen,", "He kept it in a wooden pen,", "And every time it ran away"]


def get_verdicts(rows, meter=None):
    return [row.scansion.verdict for row in analyze_poem(rows, None, PRONOUNCER, meter).rows]


@pytest.mark.parametrize(
    "text",
    [
        "Rain is falling softly on the sleeping town,",
        "When the day is over and the work is done,",
        "And the boats are coming home across the bay,",
        "In the misty morning, when the grass is wet,",
        "Over the hills and the valleys we go,",
        "The horses were waiting for us at the gate,",
        "The committee will publish its report.",
        "He is allergic to penicillin.",
        "Please remember to turn off the printer.",
    ],
)
def test_scan_line_rejects_other_meters_and_prose_as_pentameter(text):
    assert scan_line(text, PENTAMETER, PRONOUNCER).verdict == "off"


@pytest.mark.parametrize(
    "text",
    [
        "Somebody left a ladder in the rain,",
        "She locks the door. Nobody says a word.",
        "and in the cold blue morning we were gone.",
        "I never liked the way he folded towels.",
        "We talked about the mortgage and the weather.",
    ],
)
def test_scan_line_accepts_contemporary_pentameter_with_variation(text):
    assert scan_line(text, PENTAMETER, PRONOUNCER).verdict.is_metrical


@pytest.mark.parametrize(
    "text",
    [
        "and rubs it off on his shirt and goes away",
        "and rubs it off on the arm and goes away",
        "and seven men are standing in the yard again",
        "The stars of heaven are shining on the bay",
        "The walls that stand, cracked by the winter frost",
    ],
)
def test_scan_line_never_marks_overstressed_or_inverted_line_regular(text):
    assert scan_line(text, PENTAMETER, PRONOUNCER).verdict in ("varied", "off")


def test_scan_line_restores_syllable_of_unspoken_elision():
    scansion = scan_line("The stars of heaven are shining on the bay", PENTAMETER, PRONOUNCER)
    assert (scansion.beats, scansion.verdict, "anapest" in scansion.notes) == ("01010010101", "varied", True)


def test_scan_line_never_marks_offbeat_stress_regular():
    rng = random.Random(0)
    words = ["the", "of", "and", "in", "we", "stone", "cold", "stamped", "night", "old", "river", "again"]
    meters = [Meter(foot, foot_count) for foot in FOOT_PATTERNS for foot_count in (2, 3)]
    texts = [" ".join(rng.choices(words, k=rng.randint(3, 6))) for _ in range(150)]
    scansions = [scan_line(text, meter, PRONOUNCER) for text in texts for meter in meters]
    regular = [scansion for scansion in scansions if scansion.verdict == "regular"]
    assert regular
    assert all(syllable.beat for scansion in regular for syllable in scansion.syllables if syllable.stressed)


@pytest.mark.parametrize("meter", [PENTAMETER, TETRAMETER, Meter("trochaic", 4), Meter("anapestic", 3)])
def test_scan_line_accepts_every_generated_beat_pattern(meter):
    for pattern in build_beat_patterns(meter, feminine=True, inversions=True):
        text = pattern.replace("10", "river ").replace("1", "stone ").replace("0", "the ").replace("the the", "in the")
        assert scan_line(text.strip(), meter, PRONOUNCER).verdict.is_metrical, text


@pytest.mark.parametrize("meter", [None, TETRAMETER])
def test_analyze_poem_accepts_every_line_of_loose_meter(meter):
    assert set(get_verdicts(LOOSE_POEM, meter)) <= {"regular", "varied"}


def test_analyze_poem_checks_beat_count_in_loose_meter():
    rows = [*LOOSE_POEM, "We walked along the road until the moon had left the sky.", "We turned for"]
    assert get_verdicts(rows, TETRAMETER)[-2:] == ["off", "unfinished"]


def test_analyze_poem_rejects_single_loose_line_in_strict_meter():
    assert get_verdicts([*STRICT_POEM, LOOSE_POEM[6]], TETRAMETER)[-1] == "off"


def test_is_loose_verse_is_false_for_explicit_pentameter():
    texts = [
        "And followed the wall to the top of the windy hill.",
        "I thought of the house where all of us used to stay,",
    ]
    assert is_loose_verse(texts, [PENTAMETER], PRONOUNCER)
    assert not is_loose_verse(texts, [PENTAMETER], PRONOUNCER, is_meter_explicit=True)


def test_scan_line_preserves_beat_count_on_random_loose_input():
    rng = random.Random(1)
    words = ["the", "of", "a", "sea,", "many", "fire", "heaven", "incomprehensibility", "stone", "every", "I.", "to"]
    for _ in range(200):
        meter = Meter(rng.choice(list(FOOT_PATTERNS)), rng.randint(1, 5))
        scansion = scan_line(" ".join(rng.choices(words, k=rng.randint(0, 9))), meter, PRONOUNCER, is_loose=True)
        assert len(scansion.syllables) == len(scansion.beats) == len(scansion.stress)
        if scansion.verdict.is_metrical:
            assert scansion.beats.count("1") == len(scansion.feet) == meter.foot_count, scansion.text
