import random

import pytest

from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.grading import find_stress_errors
from bard_desktop.prosody.scansion.scanner import Correction, scan_line

PRONOUNCER, PENTAMETER = Pronouncer(), Meter("iambic", 5)
SONNET = [line for line in (RESOURCES_DIRECTORY / "sample.txt").read_text("utf-8").splitlines()[1:] if line]


def find_pattern_errors(text, answer, meter=PENTAMETER, corrections=()):
    return find_stress_errors(answer, scan_line(text, meter, PRONOUNCER, corrections), PRONOUNCER, corrections)


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("then lays the panels gently on the floor", ["0101010101", "0101010001"]),
        ("Shall I compare thee to a summer's day?", ["0101010101", "1001000101"]),
        ("The long grey road goes down to meet the sea", ["0101010101", "0111010101"]),
    ],
)
def test_find_stress_errors_accepts_parses_of_similar_cost(text, answers):
    assert [find_pattern_errors(text, answer) for answer in answers] == [[], []]


def test_find_stress_errors_locates_reversed_word():
    assert find_pattern_errors("He leaves his shoes beside the kitchen door", "0101100101") == [4, 5]


def test_find_stress_errors_applies_corrections():
    text, corrections = "the record", (Correction("record", 0, "01"),)
    assert [find_pattern_errors(text, answer, None, corrections) for answer in ("001", "010")] == [[], [1, 2]]


@pytest.mark.parametrize("meter", [PENTAMETER, Meter("anapestic", 2), None])
def test_find_stress_errors_accepts_predicted_and_rejects_random_patterns(meter):
    rng, accepted_count = random.Random(1), 0
    for text in SONNET:
        scansion = scan_line(text, meter, PRONOUNCER)
        length = len(scansion.syllables)
        assert not find_pattern_errors(text, scansion.stress, meter)
        assert find_pattern_errors(text, "0" * length, meter) and find_pattern_errors(text, "1" * length, meter)
        accepted_count += sum(
            not find_pattern_errors(text, "".join(rng.choices("01", k=length)), meter) for _ in range(3)
        )
    assert accepted_count <= 3
