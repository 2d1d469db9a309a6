"""Tests of the files bundled for a default model: the critic, the ranker, voice adapters and diction."""

from dataclasses import replace
from math import inf

import numpy as np
import pytest

from bard_desktop.generation.config import CONTINUATION, CRITIC, LINE_SUGGESTION, SearchBudget
from bard_desktop.generation.decoding.predictors import compute_token_logprobs
from bard_desktop.generation.editing import draft_revision, ranker
from bard_desktop.generation.editing.ranker import load_ranker
from bard_desktop.generation.lexicon import ALL_SYMBOLS
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.request_context import load_request_context
from bard_desktop.generation.requests import Candidate, ContinueRequest, GenerationOptions, LineRequest
from bard_desktop.generation.scoring import critic
from bard_desktop.generation.scoring.critic import CriticScores
from bard_desktop.generation.tasks import continuation, revision
from bard_desktop.inference.catalog import load_manifest
from bard_desktop.inference.language_model import CRITIC_FILE, DICTION_FILE
from bard_desktop.inference.lora import read_adapter, read_tensor_file
from bard_desktop.poem.analysis.analyzer import analyze_poem
from bard_desktop.poem.forms import get_form
from bard_desktop.poem.model import Brief, Line, Poem
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.tokenizer import extract_normalized_words
from bard_desktop.voices.base_adapter import compute_base_digest, has_base_digest
from bard_desktop.voices.registry import DEFAULT_VOICE, find_voice, get_bundled_adapter_directory
from bard_desktop.voices.voice import load_bundled_voices

SEEDED_OPTIONS = GenerationOptions(seed=1)


def build_prompt(engine, texts, author="", options=SEEDED_OPTIONS, form="shakespearean"):
    poem = Poem(lines=tuple(map(Line, texts)), form=form, brief=Brief(author=author))
    context = engine.create_context(poem, options)
    view = PoemView.from_poem(poem, len(texts), context.request_context.pronouncer)
    return context, context.prompt_builder.build_prefix(view, len(texts))


@pytest.mark.parametrize("spec", [spec for spec in load_manifest() if spec.adapter], ids=lambda spec: spec.adapter)
def test_default_model_bundles_critic_diction_and_adapters(spec):
    voice_names = {voice.name for voice in load_bundled_voices()} - {DEFAULT_VOICE}
    assert read_tensor_file(spec.adapter_directory, DICTION_FILE).keys() == voice_names
    assert len(read_tensor_file(spec.adapter_directory, CRITIC_FILE)["offsets"]) == len(critic.PROBE_POSITIONS)
    assert load_ranker(spec.adapter_directory).score_weights
    for name in voice_names:
        directory = get_bundled_adapter_directory(find_voice(name), spec.adapter_directory)
        assert has_base_digest(directory, compute_base_digest(spec))
        assert read_adapter(directory)


@pytest.mark.parametrize(
    ("row", "forced_text"),
    [
        (2, "A man is stacking benches in the shark."),
        (3, "The woman at the kiosk pulls it brown."),
        (7, "The little flags above the pier are pill."),
        (13, "While I undo the wire around the ate."),
    ],
)
def test_critic_scores_forced_rhyme_below_valid_rhyme(tuned_engine, sonnet, row, forced_text):
    model, (_, prefix) = tuned_engine.model, build_prompt(tuned_engine, sonnet[:row])
    probes = [
        critic.get_probe_prefixes(model, prefix.append_tokens(model.tokenizer.encode(text)), text)
        for text in (sonnet[row], forced_text)
    ]
    model.predict([prefixes[-1] for prefixes in probes])
    valid_sense, forced_sense = (critic.score_line(model, prefixes).sense for prefixes in probes)
    assert forced_sense < min(valid_sense - 0.3, CRITIC.sense_threshold)


@pytest.mark.parametrize("options", [{}, {"end_word": "mill"}, {"options": GenerationOptions(seed=1, blend="Hardy")}])
def test_suggest_lines_includes_critic_score(tuned_engine, sonnet, options):
    request = LineRequest(Poem(lines=tuple(map(Line, sonnet))), 7, **{"options": SEEDED_OPTIONS} | options)
    candidates = tuned_engine.suggest_lines(request)
    assert len({candidate.parts["sense"] for candidate in candidates}) == len(candidates) == 8
    assert all(candidate.score == pytest.approx(sum(candidate.parts.values())) for candidate in candidates)
    assert "end_word" not in options or {extract_normalized_words(candidate.text)[-1] for candidate in candidates} == {
        "mill"
    }


def test_suggest_lines_keeps_existing_end_word_unless_banned(tuned_engine, sonnet):
    poem = Poem(lines=tuple(map(Line, [*sonnet[:2], "A man is stacking benches there with Clark,", *sonnet[3:]])))

    def suggest_end_words(*banned):
        candidates = tuned_engine.suggest_lines(
            LineRequest(poem, 2, GenerationOptions(seed=1, banned=banned), count=16)
        )
        return {candidate.text.split()[-1] for candidate in candidates}

    assert {"Clark,"} < suggest_end_words()
    assert not any("Clark" in ending for ending in suggest_end_words("clark"))


def suggest_replacements(engine, sonnet, row, text, **options):
    poem = Poem(lines=tuple(map(Line, [*sonnet[:row], text, *sonnet[row + 1 :]])), form="shakespearean")
    return engine.suggest_lines(LineRequest(poem, row, SEEDED_OPTIONS, **options))


@pytest.mark.parametrize("word", ["horses", "tractor"])
def test_suggest_lines_paraphrases_prose_note(tuned_engine, sonnet, word):
    candidates = suggest_replacements(
        tuned_engine, sonnet, 5, f"something about us looking at the {word} up there for ages"
    )
    assert any(word[:5] in candidate.text for candidate in candidates)
    assert not any(word[:5] in candidate.text for candidate in suggest_replacements(tuned_engine, sonnet, 5, ""))


def test_suggest_lines_follows_instruction_without_copying_it(tuned_engine, sonnet):
    candidates = suggest_replacements(tuned_engine, sonnet, 5, sonnet[5], instruction="mention the chimneys")
    assert any("chimney" in candidate.text for candidate in candidates[:3])
    assert not any("mention" in candidate.text for candidate in candidates)


def test_suggest_lines_does_not_keep_part_of_overlong_line(tuned_engine):
    poem = Poem(lines=(Line("the tide goes out"), Line("and over the sand " * 300)), form="free")
    (candidate,) = tuned_engine.suggest_lines(LineRequest(poem, 1, SEEDED_OPTIONS, 1, instruction="mention a gull"))
    assert len(candidate.text) < 100


@pytest.mark.parametrize("word", ["houses", "hill"])
def test_suggest_lines_omits_source_word_that_instruction_excludes(tuned_engine, sonnet, word):
    candidates = suggest_replacements(tuned_engine, sonnet, 5, sonnet[5], instruction=f"lose the {word}", count=4)
    assert word in sonnet[5] and len(candidates) >= 4
    assert not any(word in extract_normalized_words(candidate.text) for candidate in candidates)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("and on the hill " * 400, {}),
        ("(was: 雪) <|endoftext|>", {}),
        ("* * *", {}),
        ("And count the empty houses on the hill.", {"like": "And watch the gulls go over by the mill."}),
        ("And count the empty houses on the hill.", {"pair": True}),
        ("And count the empty houses on the road.", {"mend": True}),
    ],
    ids=["overlong", "markup", "wordless", "like", "pair", "mend"],
)
def test_suggest_lines_returns_valid_line_for_any_existing_text(tuned_engine, sonnet, text, options):
    (candidate,) = suggest_replacements(tuned_engine, sonnet, 5, text, count=1, **options)
    texts = dict(enumerate(sonnet)) | {5: candidate.text} | dict(filter(None, [candidate.partner]))
    row = analyze_poem(list(texts.values()), get_form("shakespearean"), Pronouncer()).rows[5]
    assert row.scansion.verdict in ("regular", "varied")
    assert row.rhyme and not row.missed_rhyme


def test_prompt_builder_adds_notes_only_for_single_line(tuned_engine, sonnet):
    poem = Poem(lines=tuple(map(Line, sonnet)))
    view = PoemView.from_poem(poem, 4, Pronouncer())
    assert view.format_notes(4) == f"(next: {sonnet[5]})\n(rhyme: fog)\n"
    assert view.replace_texts({5: "", 6: ""}).format_notes(4) == ""
    single_line_prefix, poem_prefix = (
        tuned_engine.create_context(poem, SEEDED_OPTIONS, is_edit=is_edit).prompt_builder.build_prefix(view, 4)
        for is_edit in (True, False)
    )
    assert single_line_prefix.length - poem_prefix.length == len(
        tuned_engine.model.tokenizer.encode(view.format_notes(4))
    )


def test_revise_pair_preserves_form_and_does_not_lower_score(tuned_engine, monkeypatch):
    revisions = []

    def record_revision(context, hypothesis, pair, generate_line):
        revisions.append((pair, hypothesis, revision.revise_pair(context, hypothesis, pair, generate_line)))
        return revisions[-1][-1]

    monkeypatch.setattr(continuation, "DEFAULT_BUDGET", SearchBudget(hypothesis_count=1, beam_count=2))
    monkeypatch.setattr(continuation, "REVISION_BUDGET", SearchBudget(hypothesis_count=4, beam_count=12))
    monkeypatch.setattr(continuation, "has_low_sense", lambda hypothesis, pair: True)
    monkeypatch.setattr(continuation, "revise_pair", record_revision)
    request = ContinueRequest(
        Poem(form="shakespearean", brief=Brief("a gate")), extent="stanza", options=SEEDED_OPTIONS
    )
    lines = list(tuned_engine.continue_poem(request))

    ((pair, first, best),) = revisions
    assert pair == [1, 3]
    assert best.score >= first.score
    assert best.view.texts[0:4:2] == first.view.texts[0:4:2]
    assert [(line.row, line.text) for line in lines] == list(enumerate(best.view.texts[:4]))
    for row in analyze_poem(best.view.texts[:4], get_form("shakespearean"), Pronouncer()).rows[:4]:
        assert row.scansion.verdict in ("regular", "varied")
        assert not row.missed_rhyme


def test_continue_poem_revises_only_generated_lines(tuned_engine, sonnet, monkeypatch):
    monkeypatch.setattr(continuation, "DEFAULT_BUDGET", SearchBudget(hypothesis_count=1, beam_count=2))
    monkeypatch.setattr(draft_revision, "_MIN_SENSE_PART", inf)
    monkeypatch.setattr(
        draft_revision, "CONTINUATION", replace(CONTINUATION, revision_margin=0, max_next_line_loss=inf)
    )
    monkeypatch.setattr(ranker, "LINE_SUGGESTION", replace(LINE_SUGGESTION, min_acceptability=0))
    poem = Poem(lines=tuple(map(Line, [*sonnet[:6], "", sonnet[7], "They wait", *sonnet[9:]])), form="shakespearean")
    *drafted, revised = tuned_engine.continue_poem(ContinueRequest(poem, options=SEEDED_OPTIONS))

    assert [(line.row, line.is_revision) for line in (*drafted, revised)] == [(6, False), (8, False), (6, True)]
    assert revised.text != drafted[0].text
    row = analyze_poem(revised.apply_to_poem(poem).texts, get_form("shakespearean"), Pronouncer()).rows[6]
    assert row.scansion.verdict in ("regular", "varied")
    assert row.rhyme and not row.missed_rhyme


def test_build_revision_spec_keeps_first_word_only_after_run_on_line(sonnet):
    poem = Poem(lines=tuple(map(Line, sonnet)))
    view, lexicon = PoemView.from_poem(poem, 0, Pronouncer()), load_request_context(poem, SEEDED_OPTIONS).lexicon
    first_words = [draft_revision.build_revision_spec(view, index, lexicon).first_words for index in range(3)]
    assert first_words == [ALL_SYMBOLS, lexicon.look_up_symbols(["and"]), ALL_SYMBOLS]


def test_select_weak_lines_orders_by_sense_and_skips_refrains():
    view = PoemView.from_poem(Poem(form="villanelle"), 0, Pronouncer())
    senses = {0: 0.0, 1: 1.5, 2: 0.0, 3: 3.0, 4: 1.0}
    candidates = {index: Candidate("", 0.0, parts=CriticScores(sense).parts) for index, sense in senses.items()}
    assert draft_revision.select_weak_lines(view, candidates) == [4, 1]


def test_find_revisable_pair_skips_typed_line():
    def find_pair(*texts):
        poem = Poem(lines=tuple(map(Line, texts)), form="shakespearean")
        return revision.find_revisable_pair(PoemView.from_poem(poem, 1, Pronouncer()), [1, 2, 3])

    assert find_pair("The ferry leaves the harbor after dark", "") == [1, 3]
    assert find_pair("The ferry leaves the harbor after dark", "And takes") == []


# Model-written, each in the style of one poet.
PASTICHES = {
    "Dickinson": "The Noon — withdrew her Ladder —\nAnd left the Bee — alone —\n",
    "Whitman": "I see the ferrymen, the lumbermen, the young mechanics of these States, (I am of them also,)\n",
    "Byron": "Adieu! and if thy bosom e'er\nShould deign to breathe one fond regret,\n",
}


def test_voice_predictor_assigns_highest_logprob_to_matching_pastiche(tuned_engine):
    def compute_logprob(author, text):
        context, prefix = build_prompt(tuned_engine, [], author, form="free")
        return sum(compute_token_logprobs(context.predictor, [(prefix, context.model.tokenizer.encode(text))])[0])

    for author, text in PASTICHES.items():
        assert max(PASTICHES, key=lambda other, text=text: compute_logprob(other, text)) == author


def test_interpolated_predictor_matches_single_voice_at_extreme_weights(tuned_engine):
    def predict_probabilities(author, **options):
        context, prefix = build_prompt(tuned_engine, [], author, GenerationOptions(**options), form="free")
        return np.exp(context.predictor.predict([prefix])[0])

    hardy, whitman = predict_probabilities("Hardy"), predict_probabilities("Whitman")
    distance = np.abs(hardy - whitman).sum()
    for weight, voice in ((0, hardy), (1, whitman)):
        assert np.abs(predict_probabilities("Hardy", blend="Whitman", blend_share=weight) - voice).sum() < distance / 4
