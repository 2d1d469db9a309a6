"""Comparison of the product automaton with a brute-force checker, on a lexicon small enough to enumerate."""

import random
from itertools import product

import numpy as np
import pytest

from bard_desktop.generation.constraints.automaton import ProductAutomaton
from bard_desktop.generation.constraints.grammar import TemplateConstraint
from bard_desktop.generation.constraints.lexical import (
    EndWordConstraint,
    PunctuationConstraint,
    RequiredWordConstraint,
    VocabularyConstraint,
)
from bard_desktop.generation.constraints.meter import MeterConstraint, build_beat_patterns
from bard_desktop.generation.constraints.templates import Template
from bard_desktop.generation.lexicon import Lexicon
from bard_desktop.generation.pronunciation_table import compute_word_prosody, load_pronunciation_table
from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer

WORDS = ["the", "a", "an", "old", "cold", "rain", "rainbow", "garden", "alone", "stone", "forgotten"]
TEMPLATES = ["THE JJ NN", "A JJ NN", "JJ NN", "THE NN JJ", "NN NN"]
DIMETER = Meter.from_name("iambic dimeter")


@pytest.fixture(scope="module")
def lexicon():
    return Lexicon(Pronouncer(), included_words=WORDS)


def enumerate_lines(automaton, lexicon, state=None, words=()):
    """Return every word sequence that `automaton` accepts from `state`, asserting that no dead state is reached."""
    state = state or automaton.initial_state
    lines = {words} if automaton.is_accepting(state) else set()
    for transition in automaton.get_transitions(state):
        for symbol in np.flatnonzero(lexicon.unpack_mask(transition.symbols & lexicon.words)):
            completions = enumerate_lines(automaton, lexicon, transition.state, (*words, lexicon.keys[symbol]))
            assert completions, "a transition leads to a dead state"
            lines |= completions
    return lines


def satisfies_constraints(line, lexicon, patterns, template, end_words, banned, required):
    symbols = [lexicon.symbol_ids[word] for word in line]
    beat_sequences = product(*(lexicon.pronunciations[symbol].beats for symbol in symbols))
    if not any("".join(beats) in patterns and "".join(beats[:-1]) not in patterns for beats in beat_sequences):
        return False
    for word, next_word in zip(line, [*line[1:], ""], strict=True):
        if word in ("a", "an") and (not next_word or (next_word[0] in "aeiou") != (word == "an")):
            return False
    if template:
        items = template.split()
        tags = [
            lexicon.entries[symbol].tags | {"A" if word == "an" else word.upper()}
            for symbol, word in zip(symbols, line, strict=True)
        ]
        if len(items) != len(line) or not all(item in word_tags for item, word_tags in zip(items, tags, strict=True)):
            return False
    return line[-1] in end_words and not set(line) & set(banned) and set(required) <= set(line)


@pytest.mark.parametrize("seed", range(25))
def test_product_automaton_matches_brute_force_enumeration(seed, lexicon):
    rng = random.Random(seed)
    patterns = build_beat_patterns(DIMETER, feminine=rng.random() < 0.4, inversions=rng.random() < 0.4)
    template = rng.choice([None, None, None, *TEMPLATES])
    end_words, banned, required = (rng.sample(WORDS, count) for count in (6, rng.randint(0, 2), rng.randint(0, 1)))
    constraints = [
        MeterConstraint(DIMETER, patterns, lexicon),
        EndWordConstraint("ends", lexicon.look_up_symbols(end_words)),
        VocabularyConstraint("bans", ~lexicon.look_up_symbols(banned)),
        PunctuationConstraint(lexicon, must_end_sentence=False),
        *(RequiredWordConstraint(word, lexicon) for word in required),
        *([TemplateConstraint(Template(template), lexicon)] if template else []),
    ]
    automaton = ProductAutomaton(constraints, lexicon)
    all_lines = (line for length in range(1, 5) for line in product(WORDS, repeat=length))
    expected = {
        line
        for line in all_lines
        if line[-1] in end_words
        and satisfies_constraints(line, lexicon, patterns, template, end_words, banned, required)
    }
    assert enumerate_lines(automaton, lexicon) == expected
    assert automaton.is_satisfiable() == bool(expected)


@pytest.mark.parametrize("text", ["rain", "the garden,", "forgotten", "—"])
@pytest.mark.parametrize("lenient", [False, True])
def test_meter_constraint_bounds_the_states_of_a_literal(text, lenient, lexicon):
    constraint = MeterConstraint(DIMETER, build_beat_patterns(DIMETER, True, True), lexicon, lenient=lenient)
    states = [constraint.initial_state, *(item.state for item in constraint.get_transitions(constraint.initial_state))]
    outcomes = {state: {next_state for next_state, _ in constraint.consume_literal(state, text)} for state in states}
    assert any(outcomes.values())
    for state, next_states in outcomes.items():
        assert next_states <= set(constraint.bound_literal_states(state, text))


@pytest.mark.parametrize("british", [False, True])
def test_pronunciation_table_matches_computed_prosody(british):
    table, pronouncer = load_pronunciation_table(british), Pronouncer(british)
    for word in [*random.Random(0).sample(sorted(table), 600), "our", "every", "the", "fire", "into"]:
        assert table[word] == compute_word_prosody(word, pronouncer), "run python -m tools.words.build_composing_table"
