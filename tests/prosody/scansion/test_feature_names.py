import json
import re
from itertools import product

import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.prosody.meter import FOOT_PATTERNS, Meter
from bard_desktop.prosody.pronunciation.phones import Pronunciation
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.pronunciation.variants import CHANGE_PRIORS
from bard_desktop.prosody.scansion import features, parser
from bard_desktop.prosody.scansion.feature_names import find_unknown_features
from bard_desktop.prosody.scansion.meter_inference import fit_poem_meter
from bard_desktop.prosody.scansion.segmentation import split_segments
from bard_desktop.prosody.scansion.stress import extract_stress_features
from bard_desktop.prosody.scansion.verdict_model import extract_verdict_features

KINDS = list(features.PROMINENCE_BY_KIND)
FLAGS = (False, True)


def generate_parser_features():
    yield [("long gap", 1.0), ("no beat in word", 1.0)]
    for change in [*CHANGE_PRIORS, "run on", "run on the", "run on to", "run on many"]:
        yield features.extract_pronunciation_features(Pronunciation((), "", guessed=True, change=change), True)
    for word in [*features._KIND_BY_FUNCTION_WORD, "stone"]:
        yield features.extract_word_features(word) + features.extract_opening_features(word)
    prominences = set(features.PROMINENCE_BY_KIND.values())
    neighbors = ["", features.LINE_EDGE, *map("".join, product(("", ","), prominences))]
    for kind, flag in product(KINDS, FLAGS):
        yield from (features.extract_strain_features((kind,) * 3, index, flag) for index in range(3))
        yield from (features.extract_context_features(kind, *pair, flag) for pair in product(neighbors, repeat=2))
    previous_gaps = ["^", *map("".join, product(("", "^"), "01234"))]
    for arguments in product(FOOT_PATTERNS, previous_gaps, range(5)):
        yield features.extract_gap_features(*arguments, True) + features.extract_ending_features(*arguments)


def generate_stress_features():
    def encode_neighbors(kinds):
        return [features.LINE_EDGE, *map("".join, product(("", ","), kinds, "01"))]

    for word, beat in product([*features._KIND_BY_FUNCTION_WORD, "stone"], "01"):
        yield extract_stress_features((word, "content", beat, features.LINE_EDGE, features.LINE_EDGE, True))
    for kind, beat, neighbor in product(KINDS, "01", encode_neighbors(KINDS)):
        yield extract_stress_features(("", kind, beat, neighbor, neighbor, False))
    # Features of both neighbors depend only on prominence, so one kind of each prominence is enough.
    kinds = {prominence: kind for kind, prominence in features.PROMINENCE_BY_KIND.items()}.values()
    for context in product(kinds, "01", encode_neighbors(kinds), encode_neighbors(kinds)):
        yield extract_stress_features(("", *context, True))


def generate_classifier_features():
    model, pronouncer = parser.load_scansion_model(), Pronouncer()
    for text in ("The ferry leaves the harbour", "Even the old men, in a murmuring circle, are loved"):
        yield fit_poem_meter([text], pronouncer, model)[1]
        segments = split_segments(text, pronouncer)
        for foot, foot_count in product(FOOT_PATTERNS, range(1, 7)):
            for parse in model.parse_line(segments, foot, pronouncer).values():
                yield extract_verdict_features(segments, parse, Meter(foot, foot_count), pronouncer, model)


def test_feature_extractors_produce_every_bundled_weight_name():
    groups = [*generate_parser_features(), *generate_stress_features(), *generate_classifier_features()]
    names = {name for group in groups for name, _ in group}
    assert find_unknown_features(names) == []
    # Verdict features with several terms encode beat patterns, which are too many to enumerate.
    bundled_names = {
        re.sub(r"^off\|\w+\|\w+\|(.*[01|>].*)?", "", name) for name in parser.load_scansion_model().weights
    }
    assert bundled_names - names == {""}


@pytest.mark.parametrize("name", ["rareness", "strain|noun", "word|stone", "spondaic|ending|1", "stress|mid1>loud0"])
def test_load_scansion_model_rejects_unknown_feature_name(name, tmp_path, monkeypatch):
    weights_path = tmp_path / "weights.json"
    weights_path.write_text(json.dumps({"rarity": 1.0, name: 1.0}))
    monkeypatch.setattr(parser, "WEIGHTS_FILE", weights_path)
    with pytest.raises(BardError) as error:
        parser.load_scansion_model.__wrapped__()
    assert f'"{name}"' in str(error.value)
