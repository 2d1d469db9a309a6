"""Predictors that wrap a model, token sampling, and teacher-forced scoring of token sequences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from bard_desktop.generation.protocols import DeviceArray, GenerationModel, Predictor, TokenPrefix, TokenScores

PrefixContinuation = tuple[TokenPrefix, Sequence[int]]


@dataclass(frozen=True)
class PrefixPair:
    """The prefixes of two interpolated voices, to which the same tokens are appended."""

    first: TokenPrefix
    second: TokenPrefix

    def append_tokens(self, tokens: Iterable[int]) -> PrefixPair:
        tokens = list(tokens)
        return PrefixPair(self.first.append_tokens(tokens), self.second.append_tokens(tokens))

    @property
    def parent(self) -> PrefixPair | None:
        return PrefixPair(self.first.parent, self.second.parent) if self.first.parent and self.second.parent else None

    @property
    def probe_outputs(self) -> np.ndarray | None:
        return self.first.probe_outputs


@dataclass(frozen=True)
class InterpolatedPredictor:
    """Predicts the weighted geometric mean of the next-token distributions of each `PrefixPair`."""

    predictor: Predictor
    second_weight: float

    def predict(self, prefixes: Sequence[PrefixPair]) -> TokenScores:
        scores = self.predictor.predict([prefix for pair in prefixes for prefix in (pair.first, pair.second)])
        return scores.interpolate_pairs(self.second_weight)


@dataclass(frozen=True)
class BiasedPredictor:
    """Adds a per-token `bias` to the log-probabilities of `predictor`. The result is not normalized."""

    predictor: Predictor
    bias: DeviceArray

    def predict(self, prefixes: Sequence[Any]) -> TokenScores:
        return self.predictor.predict(prefixes).add_bias(self.bias)


def create_voice_predictor(
    model: GenerationModel, voice_weights: Sequence[tuple[str, float]], diction_strength: float
) -> Predictor:
    """Return a predictor for one voice, or for the interpolation of two.

    `voice_weights` has the name and weight of each voice. `diction_strength` scales their `model.diction` biases.
    """
    predictor = InterpolatedPredictor(model, voice_weights[1][1]) if len(voice_weights) == 2 else model
    biases = [
        diction_strength * weight * model.diction[name] for name, weight in voice_weights if name in model.diction
    ]
    if not biases:
        return predictor
    return BiasedPredictor(predictor, model.copy_to_device(np.array(biases, np.float32).sum(0)))


def sample_token(logprobs: np.ndarray, min_log_ratio: float, temperature: float, rng: np.random.Generator) -> int:
    """Sample among the tokens whose log-probability, relative to the highest one, exceeds `min_log_ratio`."""
    tokens = np.flatnonzero(logprobs > logprobs.max() + min_log_ratio)
    return int(tokens[np.argmax(logprobs[tokens] / temperature + rng.gumbel(size=len(tokens)))])


def compute_token_logprobs(predictor: Predictor, continuations: Sequence[PrefixContinuation]) -> list[list[float]]:
    """Return the log-probability of each token of each (prefix, tokens) pair, from one call of `predictor`."""
    prefixes = []
    for prefix, tokens in continuations:
        for token in tokens:
            prefixes.append(prefix)
            prefix = prefix.append_tokens([token])
    if not prefixes:
        return [[] for _ in continuations]
    targets = [token for _, tokens in continuations for token in tokens]
    logprobs = iter(predictor.predict(prefixes).gather_scores(np.arange(len(targets)), targets).tolist())
    return [list(islice(logprobs, len(tokens))) for _, tokens in continuations]
