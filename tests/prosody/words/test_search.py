import random

import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.classification import classify_rhyme
from bard_desktop.prosody.scansion.scanner import scan_line
from bard_desktop.prosody.words.rhyme_index import compute_index_keys, get_index_filename
from bard_desktop.prosody.words.search import RHYME_KIND_ORDER, WordQuery, find_rhymes, find_synonyms
from bard_desktop.prosody.words.stress_filter import StressFilter, build_stress_filter
from bard_desktop.prosody.words.vocabulary import load_vocabulary, read_table

PRONOUNCER = Pronouncer()
PENTAMETER = Meter.from_name("iambic pentameter")


def find_rhyme_kinds(word, pronouncer=PRONOUNCER, **filters):
    return {rhyme.word: rhyme.kind for rhyme in find_rhymes(WordQuery(word, **filters), pronouncer)}


def test_find_rhymes_sorts_by_kind_then_frequency():
    kinds = find_rhyme_kinds("Leaf,")
    assert list(kinds.values()) == sorted(kinds.values(), key=RHYME_KIND_ORDER.index)
    perfect = [word for word, kind in kinds.items() if kind == "perfect"]
    assert perfect.index("brief") < perfect.index("reef") < perfect.index("sheaf")
    assert kinds["leave"] == "slant" and "leaf" not in kinds


@pytest.mark.parametrize(
    ("word", "rhyme"),
    [("tear", "hair"), ("tear", "near"), ("know it", "poet"), ("memory", "sea"), ("zorbled", "warbled")],
)
def test_find_rhymes_handles_homographs_mosaics_promotions_and_unknown_words(word, rhyme):
    assert rhyme in find_rhyme_kinds(word)


def test_find_rhymes_applies_accent_and_user_dictionary():
    assert (
        find_rhyme_kinds("dawn", Pronouncer(british=True))["morn"] == "perfect" != find_rhyme_kinds("dawn").get("morn")
    )
    assert find_rhyme_kinds("leaf", Pronouncer(user_dictionary={"deaf": "deef"}))["deaf"] == "perfect"


def test_find_rhymes_filters_and_ranks_by_topic():
    words = list(find_rhyme_kinds("leaf", topic="sorrow"))
    assert words[0] == "grief" and "beef" not in words
    assert next(iter(find_rhyme_kinds("leaf", topic="coral sea"))) == "reef"
    with pytest.raises(BardError, match="zzqxv"):
        find_rhyme_kinds("leaf", topic="zzqxv")


def test_find_rhymes_applies_stress_filter_to_rhyming_pronunciation():
    kinds = find_rhyme_kinds("leaf", stress_filter=StressFilter.from_pattern("01"))
    assert "belief" in kinds and not {"grief", "disbelief"} & kinds.keys()
    assert "record" in find_rhyme_kinds("lord", stress_filter=StressFilter.from_pattern("01"))
    assert "record" not in find_rhyme_kinds("lord", stress_filter=StressFilter.from_pattern("10"))


def test_find_synonyms_applies_stress_filter_and_topic():
    assert find_synonyms(WordQuery("sorrow", stress_filter=StressFilter(frozenset({"1"}))), PRONOUNCER) == ["grief"]
    assert (
        find_synonyms(WordQuery("leaves", topic="travel"), PRONOUNCER)[0]
        != find_synonyms(WordQuery("leaves", topic="plant"), PRONOUNCER)[0]
    )


def test_find_rhymes_matches_exhaustive_search_for_perfect_rhymes():
    common_words = [
        word for word, entry in list(load_vocabulary().items())[:1500] if entry.is_content and word.isalpha()
    ]
    for word in random.Random(1).sample(common_words, 8):
        expected = {other for other in common_words if classify_rhyme(word, other, PRONOUNCER) == "perfect"}
        assert expected <= set(map(str.lower, find_rhyme_kinds(word))), word


@pytest.mark.parametrize("british", [False, True])
def test_rhyme_index_contains_current_keys(british):
    indexed = {(key, word) for key, words in read_table(get_index_filename(british)) for word in words.split()}
    pronouncer, sample = Pronouncer(british), random.Random(2).sample(sorted(load_vocabulary()), 1500)
    expected = {(key, word) for word in sample for key in compute_index_keys(load_vocabulary()[word], pronouncer)}
    assert expected <= indexed, "run tools/words/build_rhyme_index.py"


@pytest.mark.parametrize(
    ("marked_text", "ends_line", "patterns"),
    [
        ("My [father] kept a ladder in the shed,", False, "10"),
        ("My father kept a ladder in the [shed],", False, "1 10"),
        ("My father kept a ladder []", True, "1 01 101 10 010 1010"),
        ("My father kept a ladder []", False, "1 10 101 1010"),
        ("My father kept a [] in the shed", False, "1 10"),
    ],
)
def test_build_stress_filter_returns_allowed_patterns(marked_text, ends_line, patterns):
    scansion = scan_line(marked_text.replace("[", "").replace("]", ""), PENTAMETER, PRONOUNCER)
    assert build_stress_filter(scansion, marked_text.index("["), marked_text.index("]") - 1, ends_line).patterns == set(
        patterns.split()
    )


def test_build_stress_filter_returns_none_for_free_verse_and_full_line():
    line = "My father kept a ladder in the shed "
    assert build_stress_filter(scan_line(line, None, PRONOUNCER), 3, 9) is None
    assert build_stress_filter(scan_line(line, PENTAMETER, PRONOUNCER), len(line), len(line)) is None


def test_find_rhymes_lists_phrases_and_multisyllabic_rhymes():
    rhymes = find_rhymes(WordQuery("backpack"), PRONOUNCER, limit=40)
    labels = [rhyme.label for rhyme in rhymes]
    assert labels.index("flashback (multisyllabic)") < labels.index("black") < labels.index("black track (phrase)")
    assert len(rhymes) == 40
    assert find_rhyme_kinds("poet")["know it"] == "perfect"
    assert find_rhyme_kinds("hospital")["possible"] == "slant"
    assert "know it" not in find_rhyme_kinds("poet", stress_filter=StressFilter.from_pattern("01"))
