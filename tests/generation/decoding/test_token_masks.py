from types import SimpleNamespace

import numpy as np
import pytest

from bard_desktop.generation.config import SEARCH
from bard_desktop.generation.constraints.automaton import Constraint, ProductAutomaton, Transition
from bard_desktop.generation.decoding.beams import Beam, BeamGroup, Origin
from bard_desktop.generation.decoding.token_masks import TokenMaskCache, find_allowed_edges, get_word_format
from bard_desktop.generation.decoding.token_trie import WordFormat, get_tries
from bard_desktop.generation.lexicon import Lexicon
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.words.vocabulary import load_vocabulary


class RandomConstraint(Constraint):
    """Has three overlapping transitions, each on a random `fraction` of the symbols, with random `gains`."""

    reads_punctuation = True

    def __init__(self, lexicon, fraction, rng):
        masks, gains = rng.random((3, lexicon.size)) < fraction, rng.normal(size=(3, lexicon.size))
        self.gains = np.where(masks, gains, -np.inf).max(0)
        self._transitions = [
            Transition(lexicon.pack_mask(mask), index, gain)
            for index, (mask, gain) in enumerate(zip(masks, gains, strict=True))
        ]

    def get_transitions(self, state):
        return self._transitions


@pytest.fixture(scope="module")
def lexicon():
    return Lexicon(Pronouncer(), included_words={word for word in load_vocabulary() if word.startswith("un")})


@pytest.mark.parametrize(("seed", "fraction"), [(0, 0.01), (1, 0.1), (2, 0.7)])
def test_find_allowed_edges_matches_brute_force(seed, fraction, lexicon, engine):
    rng, model = np.random.default_rng(seed), engine.model
    constraint, prefix = RandomConstraint(lexicon, fraction, rng), model.create_prefix("It was")
    automaton, scores = ProductAutomaton([constraint], lexicon), model.predict([prefix])
    cache = TokenMaskCache(lexicon, get_tries(lexicon, model), model)
    origins, paths = [], []
    for text in ("It was", "It was", ""):
        group = BeamGroup(prefix, automaton, SimpleNamespace(bias=rng.normal(size=lexicon.size)), True, 1)
        beam = Beam(group, prefix, automaton.initial_state, text, (), 0.0, 0.0)
        nodes = [(cache.get_mask(beam).trie.root, ())]
        for node, path in nodes:
            if not node.is_leaf:
                origins.append(Origin(0, beam, node))
                paths.append(path)
                nodes += [(node.get_child(edge), (*path, token)) for edge, token, *_ in node.edge_table.tolist()]
    allowed = find_allowed_edges(origins, [cache.get_mask(origin.beam) for origin in origins], scores)
    assert (np.diff(allowed.origins) >= 0).all()
    token_lists = {
        word_format: model.tokenizer.encode_all(list(map(word_format.format_word, lexicon.spellings)))
        for word_format in {get_word_format(origin.beam) for origin in origins}
    }
    for index, ((_, beam, _), path) in enumerate(zip(origins, paths, strict=True)):
        values, expected, depth = constraint.gains + beam.group.word_bias.bias, {}, len(path)
        for value, tokens in zip(values, token_lists[get_word_format(beam)], strict=True):
            if value > -np.inf and len(tokens) > depth and tuple(tokens[:depth]) == path:
                score = value - SEARCH.token_penalty * (len(tokens) - depth - 1)
                expected[tokens[depth]] = max(score, expected.get(tokens[depth], -np.inf))
        if not path:
            ranked = sorted(expected, key=lambda token: -expected[token] - scores[0][token])
            expected = {token: expected[token] for token in ranked[: SEARCH.shortlist_size]}
        rows = allowed.origins == index
        actual = dict(zip(allowed.tokens[rows].tolist(), allowed.lookahead_scores[rows].tolist(), strict=True))
        assert actual == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("text", ["", "rain", "café", "Mr", "rain.", "rain—", "rain “", "o'"])
def test_get_word_format_matches_preceding_text(text):
    beam = SimpleNamespace(text=text, group=SimpleNamespace(is_capitalized=True))
    assert get_word_format(beam) == WordFormat.from_preceding_text(text, True)
