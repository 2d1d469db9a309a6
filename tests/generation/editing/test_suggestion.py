import random
import re
from dataclasses import replace

import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.generation.constraints.meter import count_min_syllables, count_syllables
from bard_desktop.generation.constraints.rhyme import find_rhyme_gains
from bard_desktop.generation.constraints.templates import TAG_DESCRIPTIONS, Template, extract_template
from bard_desktop.generation.editing import suggestion
from bard_desktop.generation.editing.plan import validate_line_request
from bard_desktop.generation.editing.ranker import Ranker, load_ranker
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.request_context import load_request_context
from bard_desktop.generation.requests import GenerationOptions, InfeasibleRequestError, LineRequest
from bard_desktop.generation.scoring.ngram_filter import NgramFilter
from bard_desktop.poem.analysis.analyzer import analyze_poem
from bard_desktop.poem.forms import get_form
from bard_desktop.poem.model import Brief, Line, Poem
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.pronunciation.user_dictionary import save_user_dictionary
from bard_desktop.prosody.rhyme.classification import classify_rhyme
from bard_desktop.prosody.scansion.scanner import scan_line
from bard_desktop.prosody.tokenizer import extract_normalized_words
from bard_desktop.prosody.words.vocabulary import is_offensive, load_vocabulary
from bard_desktop.voices.bundled_poems import read_bundled_poems

PRONOUNCER = Pronouncer()
SEEDED_OPTIONS = GenerationOptions(seed=1)
BALLAD = ["The miller had a yellow cat", "That slept beside the door,", "And every night it caught a rat", ""]
LIMERICK = ["A man who was fond of the rain", "Stood out on the roof of a train.", "He was wet to the skin", "", ""]


def create_poem(texts, form="shakespearean", changes=None, **fields):
    return Poem(
        lines=tuple(Line((changes or {}).get(index, text)) for index, text in enumerate(texts)), form=form, **fields
    )


def analyze_replacement(poem, row, text):
    texts = [*poem.texts[:row], text, *poem.texts[row + 1 :]]
    return analyze_poem(texts, get_form(poem.form), PRONOUNCER).rows[row]


def matches_template(text, pattern):
    items = [item for item in Template(pattern).items if item[0].isalpha()]
    words = ["a" if word == "an" else word for word in extract_normalized_words(text)]
    return len(items) == len(words) and all(
        item in load_vocabulary()[word].tags
        if item in TAG_DESCRIPTIONS
        else item.replace("an", "a") == word.replace("an", "a")
        for item, word in zip(items, words, strict=True)
    )


@pytest.mark.parametrize("row", [0, 6, 13])
def test_suggest_lines_returns_eight_distinct_valid_candidates(engine, sonnet, row):
    poem = create_poem(sonnet)
    candidates = engine.suggest_lines(LineRequest(poem, row, SEEDED_OPTIONS))
    texts = [candidate.text for candidate in candidates]
    assert len(set(map(extract_normalized_words, texts))) == 8
    assert len({extract_normalized_words(text)[-1] for text in texts}) > 1
    assert len({extract_normalized_words(text)[:-1] for text in texts}) == 8
    assert [candidate.score for candidate in candidates] == sorted(
        (candidate.score for candidate in candidates), reverse=True
    )
    for candidate in candidates:
        row_analysis = analyze_replacement(poem, row, candidate.text)
        assert row_analysis.scansion.verdict in ("regular", "varied")
        assert row_analysis.rhyme_kind == "perfect"
        assert candidate.score == pytest.approx(sum(candidate.parts.values()))
        assert (candidate.parts["next line"] < 0) == (row < 13)
        assert row < 13 or candidate.text[-1] in ".?!"


@pytest.mark.parametrize("seed", range(16))
def test_suggest_lines_satisfies_or_rejects_random_constraints(engine, sonnet, seed):
    rng = random.Random(seed)
    poem = rng.choice(
        [
            create_poem(sonnet),
            create_poem(sonnet),
            create_poem(sonnet, "blank-verse"),
            create_poem(BALLAD, "ballad"),
            create_poem(LIMERICK, "limerick"),
        ]
    )
    row = rng.randrange(len(poem.lines))

    def sample_optional_value(*choices):
        return rng.choice(choices) if rng.random() < 0.35 else ""

    options = GenerationOptions(
        seed=seed,
        banned=tuple(sample_optional_value("the", "and of", "water").split()),
        slant_rhymes=rng.random() < 0.3,
        feminine_endings=rng.random() < 0.3,
        inversions=rng.random() < 0.3,
        alliteration=rng.random(),
    )
    request = LineRequest(
        poem,
        row,
        options,
        count=3,
        template=sample_optional_value("THE JJ NN OF NN", "PRP VBD A JJ NN IN THE NN", "THE NN"),
        keep=sample_optional_value("The ...", "... of ...", "And Zorblat ...", "I ... the ..."),
        required=tuple(sample_optional_value("stone", "quiet", "Lisbon").split()),
    )
    try:
        validate_line_request(request)
    except InfeasibleRequestError as error:
        # The error must name a constraint of the request, and removing the named ones must make it feasible.
        message = str(error)
        relaxed = replace(
            request,
            template="" if "template" in message else request.template,
            keep="" if "kept" in message else request.keep,
            required=() if "required" in message else request.required,
            options=replace(options, banned=()) if "banned" in message else options,
        )
        assert relaxed != request
        validate_line_request(replace(relaxed, template="", keep=""))
        return
    for candidate in engine.suggest_lines(request):
        words, row_analysis = extract_normalized_words(candidate.text), analyze_replacement(poem, row, candidate.text)
        assert row_analysis.scansion.verdict in ("regular", "varied")
        assert not row_analysis.missed_rhyme
        assert re.match(".*".join(re.escape(part.strip()) for part in request.keep.split("...")), candidate.text)
        assert {word.lower() for word in request.required} <= set(words)
        literal_words = extract_normalized_words(request.keep + " " + " ".join(request.required))
        assert all(words.count(word) <= literal_words.count(word) for word in options.banned)
        assert all(word in literal_words or (word in load_vocabulary() and not is_offensive(word)) for word in words)
        if request.template and set(words) <= set(load_vocabulary()):
            assert matches_template(candidate.text, request.template)


def test_suggest_lines_is_deterministic_for_seed(engine, sonnet):
    request = LineRequest(create_poem(sonnet), 5, SEEDED_OPTIONS)
    first = [candidate.text for candidate in engine.suggest_lines(request)]
    other = [candidate.text for candidate in engine.suggest_lines(replace(request, options=GenerationOptions(seed=2)))]
    engine.suggest_lines(LineRequest(create_poem(sonnet), 10, SEEDED_OPTIONS))
    assert [candidate.text for candidate in engine.suggest_lines(request)] == first != other


def test_suggest_lines_preserves_kept_text_and_end_word(engine, sonnet):
    poem = create_poem(sonnet, changes={2: ""})
    for candidate in engine.suggest_lines(LineRequest(poem, 2, SEEDED_OPTIONS, keep="My sister’s … the bark", count=3)):
        assert re.fullmatch(r"My sister’s .+the bark\W?", candidate.text)
    for candidate in engine.suggest_lines(
        LineRequest(poem, 2, SEEDED_OPTIONS, end_word="Ozark", count=3, required=("a",))
    ):
        assert extract_normalized_words(candidate.text)[-1] == "ozark"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"template": "THE OF AND"}, "at most 3 syllables; the line needs 10"),
        ({"template": "THE " * 12}, "at least 12 syllables"),
        ({"template": "THE XQZ NN"}, "“XQZ” in the template"),
        ({"end_word": "table"}, "“table” does not rhyme with “dark” in line 1"),
        ({"keep": "The river and the road and all the fields beyond the town ..."}, "kept words have 14 syllables"),
        ({"required": ("rain",), "options": GenerationOptions(banned=("rain",))}, "both required and banned"),
        (
            {"template": "THE JJ NN OF NN", "options": GenerationOptions(banned=("of",))},
            "the template and the banned words",
        ),
        ({"keep": "word " * 100}, "at most 300 characters"),
    ],
)
def test_validate_line_request_rejects_infeasible_request(sonnet, options, message):
    with pytest.raises(BardError, match=message):
        validate_line_request(LineRequest(create_poem(sonnet), 2, **options))


def test_suggest_lines_falls_back_to_labelled_slant_rhyme(engine, sonnet):
    poem = create_poem(sonnet, changes={0: "The ferry leaves the harbor by its depth"})
    try:
        candidates = engine.suggest_lines(LineRequest(poem, 2, SEEDED_OPTIONS, count=2))
    except InfeasibleRequestError as error:
        assert "rhymes with “depth” in line 1" in str(error)
    else:
        assert all(candidate.rhyme.startswith("slant rhyme with “depth”") for candidate in candidates)


def test_suggest_lines_rhymes_with_feminine_ending(engine, sonnet):
    poem = create_poem(sonnet, changes={0: "The ferry leaves the harbor, slowly turning"})
    for candidate in engine.suggest_lines(LineRequest(poem, 2, SEEDED_OPTIONS, count=3)):
        assert classify_rhyme(candidate.text, "turning", PRONOUNCER) == "perfect"


def test_suggest_lines_uses_user_dictionary_for_rhyme(engine, sonnet):
    save_user_dictionary({"Siobhan": "shiv-AIN"})
    poem = create_poem(sonnet, changes={0: "The ferry leaves the harbor with Siobhan"})
    for candidate in engine.suggest_lines(LineRequest(poem, 2, SEEDED_OPTIONS, count=3)):
        assert classify_rhyme(candidate.text, "rain", PRONOUNCER)


@pytest.mark.parametrize(
    "invalid_text", ["A man is stacking benches in the road.", "A man is stacking up the wooden benches in the park."]
)
def test_suggest_lines_repair_changes_at_most_two_words(engine, sonnet, invalid_text):
    poem = create_poem(sonnet, changes={2: invalid_text})
    best = engine.suggest_lines(LineRequest(poem, 2, SEEDED_OPTIONS, mend=True, count=3))[0]
    row_analysis = analyze_replacement(poem, 2, best.text)
    assert row_analysis.scansion.verdict in ("regular", "varied")
    assert row_analysis.rhyme_kind
    assert len(set(extract_normalized_words(invalid_text)) - set(extract_normalized_words(best.text))) <= 2
    with pytest.raises(InfeasibleRequestError, match="nothing to mend"):
        engine.suggest_lines(LineRequest(create_poem(sonnet), 2, mend=True))


def test_suggest_lines_excludes_seen_and_source_lines(engine, sonnet):
    request = LineRequest(create_poem(sonnet), 4, SEEDED_OPTIONS, count=4)
    seen = tuple(candidate.text for candidate in engine.suggest_lines(request))
    assert not {
        extract_normalized_words(candidate.text) for candidate in engine.suggest_lines(replace(request, seen=seen))
    } & set(map(extract_normalized_words, seen))
    source_words = extract_normalized_words(sonnet[4])
    for candidate in engine.suggest_lines(replace(request, like=sonnet[4])):
        words = extract_normalized_words(candidate.text)
        assert words != source_words
        assert words[:2] == source_words[:2] or words[-2:] == source_words[-2:]


def test_suggest_lines_returns_rhyming_pair(engine, sonnet):
    for candidate in engine.suggest_lines(LineRequest(create_poem(sonnet), 3, SEEDED_OPTIONS, pair=True, count=3)):
        row, text = candidate.partner
        assert row == 1
        assert classify_rhyme(candidate.text, text, PRONOUNCER) == "perfect"


def test_suggest_lines_new_template_differs_from_existing_grammar(engine, sonnet):
    candidates = engine.suggest_lines(LineRequest(create_poem(sonnet), 4, SEEDED_OPTIONS, template="new"))
    for candidate in candidates:
        assert candidate.template == extract_template(candidate.text).pattern != extract_template(sonnet[4]).pattern
        assert not candidate.text.startswith("We ")


def test_suggest_lines_warns_about_theme_without_embedding(engine, sonnet, monkeypatch):
    messages = []
    monkeypatch.setattr(engine, "_notify_user", messages.append)
    assert engine.suggest_lines(
        LineRequest(create_poem(sonnet, brief=Brief(theme="zxqvb")), 4, SEEDED_OPTIONS, count=1)
    )
    assert "“zxqvb” has a vector" in messages[0]


def test_suggest_lines_matches_free_verse_length_and_case(engine):
    poem = create_poem(["the tide goes out", "and leaves a shoe", "", "nobody comes"], "free")
    for candidate in engine.suggest_lines(LineRequest(poem, 1, SEEDED_OPTIONS, count=3)):
        assert 2 <= len(scan_line(candidate.text, None, PRONOUNCER).beats) <= 8
        assert candidate.text[0].islower() or candidate.text.startswith("I")


@pytest.mark.parametrize(("word", "rhyme", "weak_form_rhyme"), [("been", "skin", "done"), ("around", "ground", "town")])
def test_find_rhyme_gains_ignores_weak_forms(word, rhyme, weak_form_rhyme):
    lexicon = load_request_context(Poem(), SEEDED_OPTIONS).lexicon
    rhymes = {lexicon.keys[symbol] for symbol in find_rhyme_gains(word, lexicon, False)}
    assert rhyme in rhymes
    assert weak_form_rhyme not in rhymes


def test_lexicon_excludes_syllabic_past_tense():
    lexicon = load_request_context(Poem(), SEEDED_OPTIONS).lexicon
    trochees = lexicon.by_beat_pattern["10"]
    assert lexicon.look_up_symbols(["learned", "blessed", "cursed"]) & trochees == 0
    assert (lexicon.look_up_symbols(["naked", "wanted"]) & trochees).bit_count() == 2


def test_suggest_lines_rhymes_with_promoted_syllable(engine, sonnet):
    poem = create_poem(sonnet, changes={0: "The ferry leaves us to the wilderness"})
    for candidate in engine.suggest_lines(LineRequest(poem, 2, SEEDED_OPTIONS, count=3)):
        assert analyze_replacement(poem, 2, candidate.text).rhyme


def test_ngram_filter_allows_original_first_word_in_training_poem(engine):
    texts = read_bundled_poems()[0].splitlines()
    keep = f"... {texts[1].split()[-1]}"
    assert engine.suggest_lines(
        LineRequest(create_poem(texts), 1, SEEDED_OPTIONS, keep=f"{texts[1].split()[0]} {keep}", count=1)
    )
    assert not NgramFilter().contains_training_ngram(
        f"{texts[1].split()[0]} zebra", *PoemView.from_poem(create_poem(texts), 1, PRONOUNCER).get_adjacent_texts(1)
    )
    assert NgramFilter().contains_training_ngram(f"{texts[1].split()[0]} zebra", texts[0])


def test_meter_constraint_rejects_literal_after_last_beat(sonnet):
    options, nine_syllables = GenerationOptions(feminine_endings=True), "The little flags above the pier are"
    validate_line_request(LineRequest(create_poem(sonnet), 7, options, keep=f"{nine_syllables[:-4]} ... still"))
    with pytest.raises(InfeasibleRequestError):
        validate_line_request(LineRequest(create_poem(sonnet), 7, options, keep=f"{nine_syllables} ... still"))


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("  A man — is stacking “benches” in the park...", "benches"),
        ("A man is stacking benches in the park.", "A man"),
        ("A man is stacking benches in the park.", "park"),
        ("a man is stacking up all of the wooden benches in the road", "wooden"),
    ],
    ids=["typography", "opening", "end word", "faulty line"],
)
def test_suggest_lines_changes_only_replaced_phrase(engine, sonnet, text, phrase):
    before, _, after = text.partition(phrase)
    request = LineRequest(
        create_poem(sonnet, changes={2: text}), 2, SEEDED_OPTIONS, 4, replace_span=(len(before), len(before + phrase))
    )
    candidates = engine.suggest_lines(request)
    assert len(candidates) == 4
    for candidate in candidates:
        assert re.fullmatch(rf"{re.escape(before)}\w.*{re.escape(after)}", candidate.text)
        assert candidate.text != text
        assert count_min_syllables(candidate.text, PRONOUNCER) <= count_syllables(text, PRONOUNCER)
        assert bool(classify_rhyme(candidate.text, "dark", PRONOUNCER)) == ("park" in text)


@pytest.mark.parametrize("keep", ["And rubs it off ... and goes away.", "... it on his shirt and goes away."])
def test_suggest_lines_adds_no_syllable_to_kept_words(engine, keep):
    for candidate in engine.suggest_lines(LineRequest(create_poem([""], "blank-verse"), 0, SEEDED_OPTIONS, keep=keep)):
        assert count_min_syllables(candidate.text, PRONOUNCER) <= 10


def test_suggest_lines_streams_each_candidate_once(engine, sonnet):
    batches = []
    request = LineRequest(create_poem(sonnet), 5, SEEDED_OPTIONS, instruction="make it a question, without houses")
    candidates = engine.suggest_lines(request, batches.append)
    assert len(batches) == 2
    assert sorted(candidate.text for batch in batches for candidate in batch) == sorted(
        candidate.text for candidate in candidates
    )
    assert all(candidate.text.endswith("?") and "house" not in candidate.text for candidate in candidates)


def test_suggest_lines_changes_partner_if_all_full_rhymes_are_weak(engine, sonnet, monkeypatch):
    class SelectiveRanker(Ranker, frozen=True):
        def score_candidate(self, candidate, features):
            is_weak = classify_rhyme(candidate.text, "dark", PRONOUNCER) is not None
            return replace(super().score_candidate(candidate, features), is_weak=is_weak)

    messages = []
    monkeypatch.setattr(suggestion, "load_ranker", lambda _: SelectiveRanker(load_ranker(None).score_weights, {}, 0.0))
    monkeypatch.setattr(engine, "_notify_user", messages.append)
    candidates = engine.suggest_lines(LineRequest(create_poem(sonnet, changes={2: ""}), 2, SEEDED_OPTIONS, count=2))
    assert "“dark” in line 1" in messages[0]
    assert [candidate.is_weak for candidate in candidates if not candidate.partner] == [True, True]
    row, partner_text = candidates[0].partner
    assert row == 0 and partner_text.startswith("The ferry leaves the harbor after ") and partner_text != sonnet[0]
    assert classify_rhyme(candidates[0].text, partner_text, PRONOUNCER)


@pytest.mark.parametrize(
    ("text", "fields", "pattern"),
    [
        ("A man is stacking benches in the park,", {}, r"[^.?!]"),
        ("A man is stacking benches in the park.", {"keep": "A man ... the park"}, r"[.?!]"),
        ("", {"keep": "Who stacks ...", "instruction": "make it a question"}, r"\?"),
    ],
)
def test_suggest_lines_ends_with_required_mark(engine, sonnet, text, fields, pattern):
    candidates = engine.suggest_lines(
        LineRequest(create_poem(sonnet, changes={2: text}), 2, SEEDED_OPTIONS, 4, **fields)
    )
    assert len(candidates) == 4
    assert all(re.fullmatch(pattern, candidate.text[-1]) for candidate in candidates)
