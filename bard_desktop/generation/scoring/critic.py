"""The critic: a linear probe that scores the sense and poetic quality of a line.

Its inputs are hidden states that the search has already computed. Log-likelihood overrates generic lines and incoherent
rhyming lines, whereas the middle layers separate both.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bard_desktop.generation.config import CRITIC
from bard_desktop.generation.protocols import GenerationModel, TokenPrefix
from bard_desktop.generation.requests import ScorePart, ScoreParts

PROBE_POSITIONS = ("last word", "last token", "line break")
"""The tokens of a line that are probed. The critic's matrices have one column per position and score kind."""


class CriticScores(NamedTuple):
    sense: float
    """From 0 (nonsense) to 4. See `CriticConfig.sense_threshold`."""
    quality: float = CRITIC.baseline_quality
    """From 0 (filler) to 9 (quotable)."""

    @property
    def parts(self) -> ScoreParts:
        """The scores as terms of a candidate's score, in nats."""
        sense_weight = CRITIC.sense_weight * (CRITIC.low_sense_multiplier if self.sense < CRITIC.sense_threshold else 1)
        return {
            ScorePart.SENSE: sense_weight * (self.sense - CRITIC.sense_threshold),
            ScorePart.POETRY: CRITIC.quality_weight * (self.quality - CRITIC.baseline_quality),
        }


def _get_last_word_prefix(line_prefix: TokenPrefix, text: str) -> TokenPrefix:
    return line_prefix if text[-1:].isalnum() else line_prefix.parent or line_prefix


def get_probe_prefixes(
    model: GenerationModel, line_prefix: TokenPrefix, text: str
) -> tuple[TokenPrefix, TokenPrefix, TokenPrefix]:
    """Return the prefix at each of `PROBE_POSITIONS`. `line_prefix` ends with the last token of `text`."""
    return (
        _get_last_word_prefix(line_prefix, text),
        line_prefix,
        line_prefix.append_tokens(model.tokenizer.encode("\n")),
    )


def _read_probe(model: GenerationModel, prefix: TokenPrefix, position: int) -> np.ndarray:
    offsets = model.critic_offsets
    assert prefix.probe_outputs is not None and offsets is not None
    return prefix.probe_outputs.reshape(-1, *offsets.shape)[:, position].sum(0) + offsets[position]


def score_last_word(model: GenerationModel, line_prefix: TokenPrefix, text: str) -> CriticScores:
    """Return the scores at the last word of `text` only. After a search, this needs no forward pass."""
    return CriticScores(*_read_probe(model, _get_last_word_prefix(line_prefix, text), 0).tolist())


def score_line(model: GenerationModel, probe_prefixes: Sequence[TokenPrefix]) -> CriticScores:
    """Return the weighted mean of the scores at `probe_prefixes`, which `model` must already have processed."""
    scores = [_read_probe(model, prefix, position) for position, prefix in enumerate(probe_prefixes)]
    return CriticScores(*np.dot(CRITIC.probe_weights, scores).tolist())
