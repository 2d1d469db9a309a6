"""Training of the classifier that decides whether a poem is free verse."""

import random
from collections.abc import Iterator
from itertools import batched
from typing import NamedTuple

from bard_desktop.prosody.scansion.features import Features
from bard_desktop.prosody.scansion.meter_inference import fit_poem_meter
from bard_desktop.prosody.scansion.parser import ScansionModel
from tools.scansion.corpora import PRONOUNCER, read_informal_poems
from tools.scansion.optimization import fit_logistic

MAX_LINES = 24
MAX_JOINED_LINE_LENGTH = 90  # in characters
UNRHYMED_WEIGHT = 0.3
PREFIX_LENGTHS = (1, 2, 3, 4, 6, 9)
PREFIX_WEIGHT = 0.25
MODEL_WRITTEN_WEIGHT = 3.0  # these poems are few, and the closest to what users write
METRICAL_POEM_COUNT, WHITMAN_POEM_COUNT, LINEATED_POEM_COUNT = 900, 140, 400
# Poets in the corpus who wrote both kinds of verse, so that their poems have no label.
MIXED_POETS = ("Amy Lowell", "Matthew Arnold")
FREE_VERSE_BIAS = 0.4  # an uncertain poem gets no meter
REGULARIZATION = 0.03


class PoemExample(NamedTuple):
    lines: list[str]
    is_free: bool
    source: str
    poet: str  # the cross-validation group; a free verse poem is its own group, because there are only two poets


def lineate_prose(sentences: list[str], rng: random.Random) -> list[str]:
    """Return a poem made by breaking random `sentences` into lines of a random mean length."""
    words = " ".join(f"{sentence}." for sentence in rng.sample(sentences, 20)).split()
    mean_length, lines = rng.choice((1.5, 2, 3, 4, 5, 6, 7, 8)), []
    for _ in range(rng.randint(3, 16)):
        length = max(round(rng.gauss(mean_length, mean_length / 3)), 1)
        lines.append(" ".join(words[:length]))
        del words[:length]
    return list(filter(None, lines))


def generate_poem_examples(
    corpus: list[dict], contemporary: list[dict], sentences: list[str], rng: random.Random
) -> Iterator[PoemExample]:
    """Yield poems labelled by their author or form: Whitman's are free verse, and those of other poets are metrical."""
    whitman = [poem for poem in corpus if "Whitman" in poem["author"]]
    metrical = [poem for poem in corpus if "Whitman" not in poem["author"] and poem["author"] not in MIXED_POETS]
    for poem in rng.sample(metrical, METRICAL_POEM_COUNT):
        lines = poem["lines"][:MAX_LINES]
        yield PoemExample(lines, False, "corpus", poem["author"])
        if len(lines) >= 12 and max(map(len, lines)) < MAX_JOINED_LINE_LENGTH / 2:
            # The corpus has few poems in long meters, so pairs of short lines stand for them.
            yield PoemExample(
                list(map(" ".join, batched(lines, 2, strict=False)))[:-1], False, "joined", poem["author"]
            )
    for poem in rng.sample(whitman, WHITMAN_POEM_COUNT):
        yield PoemExample(poem["lines"][:MAX_LINES], True, "corpus", poem["title"])
    for poem in contemporary:
        if poem["form"] == "free" or rng.random() < 0.3:
            yield PoemExample(poem["lines"], poem["form"] == "free", "model-written", poem["title"])
    yield from (PoemExample(lines, True, "model-written", lines[0]) for lines in read_informal_poems())
    for index in range(LINEATED_POEM_COUNT):
        yield PoemExample(lineate_prose(sentences, rng), True, "lineated prose", str(index))


def extract_training_rows(example: PoemExample, model: ScansionModel) -> list[tuple[Features, bool, float]]:
    """Return (features, is_free, weight) for the whole poem and then for its prefixes, which stand for short drafts."""
    poem_weight = MODEL_WRITTEN_WEIGHT if example.source == "model-written" else 1.0
    prefixes = [(example.lines[:length], PREFIX_WEIGHT) for length in PREFIX_LENGTHS if length < len(example.lines)]
    rows = [
        (fit_poem_meter(lines, PRONOUNCER, model)[1], example.is_free, weight * poem_weight)
        for lines, weight in [(example.lines, 1.0), *prefixes]
    ]
    if not example.is_free and len(example.lines) >= 8:
        # The corpus has few unrhymed metrical poems, so each poem is also learned without its rhymes.
        features = [feature for feature in rows[0][0] if not feature[0].startswith(("free|rhyme", "free|consonance"))]
        rows.append((features, False, UNRHYMED_WEIGHT))
    return rows


def fit_free_verse(rows_by_poem: list[list[tuple[Features, bool, float]]]) -> dict[str, float]:
    weights = fit_logistic([row for rows in rows_by_poem for row in rows], {}, REGULARIZATION)
    return weights | {"free|bias": weights["free|bias"] + FREE_VERSE_BIAS}
