"""Training of the verdict classifier, on corpus lines in their own meter, lines in other meters, and prose.

No labelled line is used, so the labelled data is a test set for this model.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from bard_desktop.prosody.meter import FOOT_PATTERNS, PENTAMETER, Meter
from bard_desktop.prosody.scansion.classification import is_excluded_from_meter, is_low_strain_match
from bard_desktop.prosody.scansion.parser import TRIPLE_FEET, ScansionModel
from bard_desktop.prosody.scansion.segmentation import split_segments
from bard_desktop.prosody.scansion.verdict_model import extract_verdict_features, get_meter_group
from tools.scansion.corpora import PRONOUNCER, count_syllables
from tools.scansion.optimization import fit_logistic

# For each (meter group, alternative): the fraction of metrical training lines that it refuses, which sets its bias.
REFUSAL_RATES = {
    ("pentameter", "prose"): 0.0095,
    ("pentameter", "size"): 0.0155,
    ("pentameter", "length"): 0.0012,
    ("duple", "prose"): 0.003,
    ("duple", "size"): 0.005,
    ("triple", "size"): 0.015,
}
# Added to those biases. Labelled pentameter is more varied than the sonnets on which the rates are measured.
BIAS_OFFSETS = {("pentameter", "prose"): -0.15, ("pentameter", "size"): -0.15}
REGULARIZATION = 7.0
MIN_FEATURE_COUNT = 8


class VerdictExample(NamedTuple):
    text: str
    meter: Meter
    alternative: str | None  # what `text` is instead of `meter`, or None if it is metrical


def select_by_length(texts: list[str], meter: Meter, count: int) -> list[str]:
    """Return the first `count` of `texts` that have as many syllables as the duple `meter`, or one more."""
    length = len(meter.pattern)
    plausible_texts = (text for text in texts if 2.8 * length <= len(text) <= 6.2 * length)
    return list(islice((text for text in plausible_texts if count_syllables(text) - length in (0, 1)), count))


def split_clauses(sentences: list[str]) -> list[str]:
    """Return the distinct spans of one or two clauses in `sentences`. The latter have a pause, as verse often does."""
    spans = []
    for sentence in sentences:
        clauses = re.findall(r"[^,;:.!?]+[,;:.!?]?", sentence)
        spans += [*clauses, *map(str.__add__, clauses, clauses[1:], strict=False)]
    return list(dict.fromkeys(map(str.strip, spans)))


def _take_syllables(text: str, syllable_count: int) -> str | None:
    """Return the first words of `text` if they have exactly `syllable_count` syllables."""
    words = text.split()
    prefixes = (" ".join(words[:length]) for length in range(1, syllable_count + 1))
    return next((prefix for prefix in prefixes if count_syllables(prefix) == syllable_count), None)


def build_trochaic_lines(tetrameters: list[str], rng: random.Random) -> list[str]:
    """Return trochaic lines of 10 or 11 syllables, which the corpus lacks, by prefixing whole feet to `tetrameters`."""
    lines = []
    for text in tetrameters:
        if prefix_length := {7: 4, 8: 2}.get(count_syllables(text)):
            prefixes = (_take_syllables(other, prefix_length) for other in rng.sample(tetrameters, 8))
            lines += [f"{prefix} {text}" for prefix in prefixes if prefix][:2]
    return lines


def find_wrong_meters(meter: Meter, syllable_count: int) -> list[Meter]:
    """Return meters of about `syllable_count` syllables whose foot size and beat count differ from those of `meter`."""
    meters = []
    for foot in FOOT_PATTERNS:
        other = Meter(foot, min(max(round((syllable_count - 0.1) / len(FOOT_PATTERNS[foot])), 1), 10))
        if (
            (foot in TRIPLE_FEET) != (meter.foot in TRIPLE_FEET)
            and other.foot_count != meter.foot_count
            and (other.is_rising or not meter.is_rising)
        ):
            meters.append(other)
    return meters


def drop_leading_slacks(text: str, meter: Meter, model: ScansionModel) -> list[str]:
    """Return the suffixes of `text` that omit words before its first beat. Anapestic lines thus give dactylic ones."""
    segments = split_segments(text, PRONOUNCER)
    parse = model.parse_line(segments, meter.foot, PRONOUNCER).get(meter.foot_count)
    slack_word_count = len(list(takewhile(lambda option: "1" not in option.beats, parse.options))) if parse else 0
    return [text[segment.start :] for segment in segments[1 : slack_word_count + 1]]


def _is_strict_trochaic(text: str, model: ScansionModel) -> bool:
    segments = split_segments(text, PRONOUNCER)
    parse = model.parse_line(segments, "trochaic", PRONOUNCER).get(4)
    return parse is not None and is_low_strain_match(segments, parse, Meter("trochaic", 4))


def generate_examples(
    rows: list[dict], pentameters: list[str], clauses: list[str], model: ScansionModel, rng: random.Random
) -> Iterator[VerdictExample]:
    """Yield the examples for corpus `rows`, which have a Meter under "in", more `pentameters`, and prose `clauses`."""
    yield from (VerdictExample(text, PENTAMETER, None) for text in pentameters)
    for row in rows:
        yield VerdictExample(row["text"], row["in"], None)
        for meter in find_wrong_meters(row["in"], count_syllables(row["text"])):
            if meter == PENTAMETER or rng.random() < 0.3:
                yield VerdictExample(row["text"], meter, "size")
        if row["in"] == Meter("anapestic", 4):
            suffixes = drop_leading_slacks(row["text"], row["in"], model)
            yield from (VerdictExample(text, PENTAMETER, "size") for text in select_by_length(suffixes, PENTAMETER, 2))
    tetrameters = [row["text"] for row in rows if row["in"] == Meter("trochaic", 4)]
    for text in build_trochaic_lines([text for text in tetrameters if _is_strict_trochaic(text, model)], rng):
        yield VerdictExample(text, PENTAMETER, "length")
    for meter, count in ((PENTAMETER, 7000), (Meter("iambic", 4), 900), (Meter("trochaic", 4), 600)):
        yield from (VerdictExample(text, meter, "prose") for text in select_by_length(clauses, meter, count))


def fit_verdict(examples: Iterator[VerdictExample], model: ScansionModel) -> dict[str, float]:
    """Return the weights of each model in REFUSAL_RATES, fitted on the `examples` that no rule decides."""
    features_by_class, metrical_counts = defaultdict(list), Counter()
    for text, meter, alternative in examples:
        segments = split_segments(text, PRONOUNCER)
        parses_by_beat_count = model.parse_line(segments, meter.foot, PRONOUNCER)
        parse = parses_by_beat_count.get(meter.foot_count)
        metrical_counts[get_meter_group(meter)] += alternative is None
        if (
            parse
            and not is_low_strain_match(segments, parse, meter)
            and not is_excluded_from_meter(parse, meter, parses_by_beat_count)
        ):
            features = extract_verdict_features(segments, parse, meter, PRONOUNCER, model)
            features_by_class[get_meter_group(meter), alternative].append(features)
    all_weights = {}
    for (group, alternative), refusal_rate in REFUSAL_RATES.items():
        metrical, unmetrical = features_by_class[group, None], features_by_class[group, alternative]
        counts = Counter(name for features in metrical + unmetrical for name, _ in features)
        labelled = [
            ([feature for feature in features if counts[feature[0]] >= MIN_FEATURE_COUNT], is_off, 1.0)
            for is_off, class_features in ((False, metrical), (True, unmetrical))
            for features in class_features
        ]
        weights = fit_logistic(labelled, {}, REGULARIZATION)
        scores = sorted(map(ScansionModel(weights).score_features, metrical), reverse=True)
        weights["bias"] -= scores[round(refusal_rate * metrical_counts[group])]
        weights["bias"] += BIAS_OFFSETS.get((group, alternative), 0.0)
        all_weights |= {f"off|{group}|{alternative}|{name}": weight for name, weight in weights.items()}
    return all_weights
