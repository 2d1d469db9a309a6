"""Tests of `scan_line`, stress corrections and word costs. The sample verse is model-written."""

import random
from itertools import product

import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.prosody.meter import FOOT_PATTERNS, Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.features import extract_ending_features
from bard_desktop.prosody.scansion.parser import (
    INITIAL_STATE,
    TRIPLE_FEET,
    advance_state,
    extract_option_features,
    load_scansion_model,
)
from bard_desktop.prosody.scansion.scanner import Correction, compute_word_costs, scan_line
from bard_desktop.prosody.scansion.segmentation import split_segments

PRONOUNCER = Pronouncer()
PENTAMETER = Meter("iambic", 5)
REGULAR_LINE = "The ferry leaves the harbour every night"


def scan_text(text, meter=PENTAMETER, *corrections):
    return scan_line(text, meter, PRONOUNCER, corrections)


def test_scan_line_annotates_regular_pentameter():
    scansion = scan_text(REGULAR_LINE)
    assert (scansion.verdict, scansion.beats, scansion.stress, scansion.notes) == (
        "regular",
        "0101010101",
        "0101010101",
        (),
    )
    assert [REGULAR_LINE[syllable.start : syllable.end] for syllable in scansion.syllables][:4] == [
        "The",
        "fer",
        "ry",
        "leaves",
    ]
    assert [foot.name for foot in scansion.feet] == ["iamb"] * 5


@pytest.mark.parametrize(
    ("text", "note", "verdict"),
    [
        ("Open the door and let the morning in", "inversion", "varied"),
        ("The garden sleeps. Nothing disturbs the frost", "inversion", "varied"),
        ("The ferry leaves the harbour every morning", "feminine ending", "varied"),
        ("The long grey road goes down to meet the sea", "spondee", "varied"),
        ("Ferries leave the harbour every night.", "headless line", "varied"),
        ("The murmuring river turns beneath the mill", "elision", "regular"),
        ("The ferry leaves the landing in the dark", "promotion", "regular"),
    ],
)
def test_scan_line_reports_variation_names(text, note, verdict):
    scansion = scan_text(text)
    assert (scansion.verdict, note in scansion.notes) == (verdict, True)
    assert not any(syllable.fault for syllable in scansion.syllables)


@pytest.mark.parametrize(
    ("text", "meter", "beats"),
    [
        ("Lanterns swing along the river", "trochaic tetrameter", "10101010"),
        ("And the wind in the wheat was the sound of the sea", "anapestic tetrameter", "001001001001"),
        ("Over the water the swallows are gathering", "dactylic tetrameter", "100100100100"),
    ],
)
def test_scan_line_distinguishes_other_meters_from_pentameter(text, meter, beats):
    scansion = scan_text(text, Meter.from_name(meter))
    assert (scansion.verdict, scansion.beats) == ("regular", beats)
    assert scan_text(text).verdict in ("off", "unfinished")


@pytest.mark.parametrize(
    ("text", "faulty_syllables", "expected_fix"),
    [
        ("The ferry leaves the harbour every night at ten", "at ten", "Cut two syllables"),
        ("The ferry forgets harbours every night", "for gets", "Move “forgets” by one syllable"),
        ("Silver lanterns swing along the river", "Sil", "Put a light syllable before “Silver”"),
        ("The boats in the harbour are rocking in time to the wind", "in the", "light syllables"),
    ],
)
def test_scan_line_reports_errors_and_suggested_fix(text, faulty_syllables, expected_fix):
    scansion = scan_text(text)
    assert scansion.verdict == "off"
    assert " ".join(
        text[syllable.start : syllable.end] for syllable in scansion.syllables if syllable.fault
    ).startswith(faulty_syllables)
    assert expected_fix in scansion.suggested_fix


def test_scan_line_quotes_partial_word_with_hyphen():
    assert "“Wonder-” opens the line" in scan_text("Wonderful things are sold beside the bay").explanation


@pytest.mark.parametrize(
    "text",
    [
        "A man is stacking up the wooden benches in the park.",
        "A man is stacking up the benches in the park.",
        "Never over, never even ready",
    ],
)
def test_scan_line_returns_off_verdict_for_complete_unmetrical_line(text):
    assert scan_text(text).verdict == "off"


def test_scan_line_returns_off_verdict_for_overlong_line_in_short_meter():
    assert scan_text("The ferry leaves the landing in the dawn,", Meter("trochaic", 3)).verdict == "off"


@pytest.mark.parametrize(
    "text", [REGULAR_LINE, "Open the door and let the morning in", "The murmuring river turns. Nothing is said"]
)
def test_scan_line_never_returns_off_verdict_for_metrical_prefix(text):
    verdicts = [scan_text(text[:length]).verdict for length in range(len(text) + 1)]
    assert "off" not in verdicts
    assert set(verdicts[: len(text) * 2 // 3]) == {"unfinished"}


def test_scan_line_places_caesura_at_strongest_pause():
    assert scan_text("Well, let it rain; the roof is sound enough").caesura == 4
    assert scan_text(REGULAR_LINE).caesura is None


def test_scan_line_marks_stress_without_meter():
    scansion = scan_text("a letter on the table", None)
    assert (scansion.verdict, scansion.suggested_fix, scansion.stress[:2], scansion.stress[-2:]) == (
        "free",
        "",
        "01",
        "10",
    )


def test_scan_line_reports_guessed_words():
    scansion = scan_text("The ferry leaves Quorlindrel every night")
    assert scansion.guessed_word_indices == (3,)
    assert "“Quorlindrel” is a guess" in scansion.explanation


def test_correction_applies_to_one_occurrence():
    text = "The fire is low, the fire is nearly out"
    assert len(scan_text(text).beats) == 10
    corrected = scan_text(text, PENTAMETER, Correction("Fire", 1, "10"))
    assert [sum(syllable.word_index == word for syllable in corrected.syllables) for word in (1, 5)] == [1, 2]


def test_correction_overrides_predicted_stress():
    for word, stress in [
        ("ferry", "01"),
        ("leaves", "0"),
        ("the", "1"),
        ("harbour", "100"),
        ("every", "100"),
        ("night", "0"),
    ]:
        scansion = scan_text(REGULAR_LINE, PENTAMETER, Correction(word, 0, stress))
        word_index = REGULAR_LINE.lower().split().index(word)
        assert (
            "".join(str(int(syllable.stressed)) for syllable in scansion.syllables if syllable.word_index == word_index)
            == stress
        )


def test_correction_creates_spondee_on_stressed_offbeat():
    scansion = scan_text("The ferry leaves my harbour every night", PENTAMETER, Correction("my", 0, "1"))
    assert (scansion.verdict, scansion.notes, scansion.beats) == ("varied", ("spondee",), "0101010101")


def test_correction_preserves_beat_of_unstressed_promoted_syllable():
    text = "The ferry leaves the landing in the dark"
    syllable = scan_text(text, PENTAMETER, Correction("in", 0, "0")).syllables[7]
    assert (syllable.stressed, syllable.beat, syllable.promoted) == (False, True, True)


def test_scan_line_returns_unfinished_verdict_without_last_syllable():
    assert scan_text("And nothing in the house could hold his ").verdict == "unfinished"


def test_correction_rejects_invalid_stress_pattern():
    with pytest.raises(BardError, match="ferry"):
        Correction("ferry", 0, "")


def test_compute_word_costs_prefers_spoken_pronunciations():
    def get_low_cost_patterns(word):
        return {beats for beats, cost in compute_word_costs(word, PRONOUNCER).items() if cost < 1.5}

    assert {len(beats) for beats in get_low_cost_patterns("our")} == {1}
    assert (
        get_low_cost_patterns("every"),
        get_low_cost_patterns("the"),
        get_low_cost_patterns("heaven"),
        get_low_cost_patterns("upon"),
    ) == ({"10"}, {"0"}, {"10"}, {"01"})
    assert {"100", "101"} <= get_low_cost_patterns("beautiful")
    assert set(compute_word_costs("walked", PRONOUNCER)) == {"0", "1"}


@pytest.mark.parametrize("foot", FOOT_PATTERNS)
def test_parse_line_matches_exhaustive_search(foot):
    model, is_triple = load_scansion_model(), foot in TRIPLE_FEET
    segments = split_segments("Open the door, and the evening came in", PRONOUNCER)
    costs = []
    for options in product(
        *(model.get_segment_options(segment.context, is_triple, PRONOUNCER) for segment in segments)
    ):
        state, features = INITIAL_STATE, []
        for segment, option in zip(segments, options, strict=True):
            state, transition_features = advance_state(foot, state, option.beats, segment.context.follows_pause)
            features += transition_features + extract_option_features(segment.context, option, is_triple)
        costs.append(model.score_features(features + extract_ending_features(foot, *state[:2])))
    assert min(parse.cost for parse in model.parse_line(segments, foot, PRONOUNCER).values()) == pytest.approx(
        min(costs)
    )


def test_scan_line_preserves_invariants_on_random_input():
    rng = random.Random(3)
    word_list = "the th' of a sea, o'er many fire 1999 half-lit — incomprehensibility hmm 語 blessèd every I. 🌧 & to"
    words = word_list.split()
    lines = [" ".join(rng.choices(words, k=rng.randint(0, 12))) for _ in range(400)]
    for text in [*lines, " ".join(rng.choices(words, k=500)), "the " * 300]:
        meter = rng.choice([None, *(Meter(foot, rng.randint(1, 6)) for foot in FOOT_PATTERNS)])
        scansion = scan_text(text, meter)
        assert len(scansion.syllables) == len(scansion.beats) == len(scansion.stress)
        assert all(0 <= syllable.start < syllable.end <= len(text) for syllable in scansion.syllables)
        assert (
            (scansion.verdict == "off")
            == bool(scansion.suggested_fix)
            == any(syllable.fault for syllable in scansion.syllables)
        ), text
        if scansion.verdict in ("regular", "varied"):
            assert scansion.beats.count("1") == len(scansion.feet) == meter.foot_count, text
    for word in words:
        assert min(compute_word_costs(word, PRONOUNCER).values()) == 0
