"""The ranker: linear models over a candidate's features, which predict its rank and acceptability."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from math import exp
from pathlib import Path

from msgspec import Struct, field

from bard_desktop.common.json_files import read_json
from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.generation.config import LINE_SUGGESTION
from bard_desktop.generation.editing.features import Features
from bard_desktop.generation.requests import Candidate, ScorePart, ScoreParts

RANKER_FILE = "ranker.json"
FEATURE_PARTS = {
    "logprob": ScorePart.FLUENCY,
    "min logprob": ScorePart.FLUENCY,
    "ending logprob": ScorePart.UNFORCED_RHYME,
    "next line": ScorePart.NEXT_LINE,
    "sense": ScorePart.SENSE,
    "quality": ScorePart.POETRY,
    "meter": ScorePart.METER,
    "rhyme": ScorePart.RHYME,
    "habits": ScorePart.STYLE,
    **dict.fromkeys(("kind", "meaning", "copying", "changes", "same end", "instruction"), ScorePart.REQUEST),
}
"""The score part to which each feature contributes."""
_PREFERENCE_PARTS = (
    ScorePart.THEME,
    ScorePart.SURPRISE,
    ScorePart.REPETITION,
    ScorePart.ALLITERATION,
    ScorePart.INTERNAL_RHYME,
    ScorePart.LENGTH,
)
"""Parts that follow the user's options or the form, and are therefore added unchanged."""


class Ranker(Struct, frozen=True):
    score_weights: Features = field(name="score")
    """Nats per unit of each feature."""
    acceptability_weights: Features = field(name="soundness")
    """Log-odds per unit of each feature. If empty, no candidate is weak."""
    acceptability_intercept: float = field(name="intercept")

    def compute_parts(self, features: Features) -> ScoreParts:
        parts: ScoreParts = defaultdict(float)
        for name, value in features.items():
            parts[FEATURE_PARTS[name.partition(":")[0]]] += self.score_weights.get(name, 0.0) * value
        return dict(parts)

    def predict_acceptability(self, features: Features) -> float:
        """Return the probability that a line with `features` is labelled 1 or 2: coherent, and as requested."""
        log_odds = self.acceptability_intercept + sum(
            weight * features.get(name, 0.0) for name, weight in self.acceptability_weights.items()
        )
        return 1 / (1 + exp(-max(log_odds, -50.0))) if self.acceptability_weights else 1.0

    def score_candidate(self, candidate: Candidate, features: Features) -> Candidate:
        """Return `candidate` with its final score."""
        parts = self.compute_parts(features) | {
            part: gain for part, gain in candidate.parts.items() if part in _PREFERENCE_PARTS
        }
        is_weak = self.predict_acceptability(features) < LINE_SUGGESTION.min_acceptability
        return replace(candidate, score=sum(parts.values()), parts=parts, is_weak=is_weak)


@cache
def load_ranker(adapter_directory: Path | None) -> Ranker:
    """Return the ranker fitted for the adapter in `adapter_directory`, or the default one for None."""
    return read_json((adapter_directory or RESOURCES_DIRECTORY) / RANKER_FILE, Ranker)
