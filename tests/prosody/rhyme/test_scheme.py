import random

import pytest

from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.classification import classify_endings
from bard_desktop.prosody.rhyme.rimes import LineEnding
from bard_desktop.prosody.rhyme.scheme import detect_rhyme_scheme, format_rhyme_label

PRONOUNCER = Pronouncer()
FAMILIES = [
    family.split()
    for family in ("day way", "night bright", "stone alone", "fire desire", "hand sand", "deep sleep", "rock clock",
                   "mother other", "moon soon", "glass pass", "hill still", "wing spring")
]  # fmt: skip


def detect_links(text):
    stanzas = [stanza.split() for stanza in text.split("|")]
    starts = [sum(map(len, stanzas[:index])) for index in range(1, len(stanzas))]
    return detect_rhyme_scheme([LineEnding(word) for stanza in stanzas for word in stanza], starts, PRONOUNCER)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("day night way bright", "0022"),
        ("day night bright way", "0013"),
        ("door night apple bright", "0002"),
        ("day night way | bright stone light | alone", "0022022"),
        ("day way | night bright | grey say", "010101"),
        ("window engine salt morning paper thumb", "000000"),
        ("", ""),
    ],
)
def test_detect_rhyme_scheme_returns_expected_links(words, expected):
    assert "".join(map(str, detect_links(words))) == expected


def test_detect_rhyme_scheme_links_slant_rhyme_only_within_pattern():
    assert detect_links("day night way bright stone bridge alone grudge hand deep sand sleep rock clock")[7] == 2
    assert detect_links("window engine salt bridge morning paper thumb grudge")[7] == 0


def test_detect_rhyme_scheme_never_links_non_rhyming_words():
    assert detect_links("day night way bright stone bridge alone table hand deep sand sleep rock clock")[7] == 0


def test_detect_rhyme_scheme_ignores_stanza_breaks_in_sonnet():
    spaced = "day night bright way | grey light white say | stone hand deep | alone sand sleep"
    assert detect_links(spaced) == detect_links(spaced.replace("|", "")) == [0, 0, 1, 3, 1, 3, 1, 3, 0, 0, 0, 3, 3, 3]


def test_detect_rhyme_scheme_preserves_links_across_block_splits():
    words = []
    for index in range(60):
        first, second = FAMILIES[2 * index % 12], FAMILIES[(2 * index + 1) % 12]
        words += [first[0], second[0], first[1], second[1]]
    assert detect_links(" ".join(words)) == [0, 0, 2, 2] * 60


def test_detect_rhyme_scheme_links_only_to_rhyming_groups():
    rng = random.Random(5)
    vocabulary = [word for family in FAMILIES for word in family]
    for _ in range(40):
        words = rng.choices(vocabulary, k=rng.randint(1, 50))
        groups = []
        for line_index, distance in enumerate(detect_links(" ".join(words))):
            assert 0 <= distance <= line_index
            groups.append(groups[line_index - distance] if distance else [])
            assert not distance or any(
                classify_endings(LineEnding(other), LineEnding(words[line_index]), PRONOUNCER)
                for other in groups[line_index]
            )
            groups[line_index].append(words[line_index])


def test_format_rhyme_label_adds_suffix_after_z():
    assert [format_rhyme_label(rhyme_index) for rhyme_index in (0, 25, 26, 53)] == ["a", "z", "a2", "b3"]
