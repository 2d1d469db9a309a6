"""Regeneration of a stanza's last rhyme pair if its critic score `sense` is low.

At the last line of a quatrain the remaining hypotheses share few rimes, so that line is most often incoherent. With the
other lines fixed, the pair can be searched over all rimes again.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bard_desktop.generation.config import CRITIC
from bard_desktop.generation.context import GenerationContext
from bard_desktop.generation.decoding.predictors import compute_token_logprobs
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.requests import InfeasibleRequestError, ScorePart
from bard_desktop.generation.scoring.critic import CriticScores
from bard_desktop.generation.tasks.stanza_search import StanzaHypothesis
from bard_desktop.prompts import normalize_typography

_MIN_SENSE_PART = CriticScores(sense=CRITIC.revision_threshold).parts[ScorePart.SENSE]


def find_revisable_pair(view: PoemView, stanza: Sequence[int]) -> list[int]:
    """Return the indices of the last line of `stanza` and its partner, in order, or an empty list.

    The line must have one partner, at most two lines above it, and all lines from there on must be empty.
    """
    last_index = stanza[-1]
    partners = view.get_rhyme_partners(last_index)
    if len(partners) != 1 or not 0 < last_index - partners[0] <= 2:
        return []
    is_generated = all(index in stanza and not view.texts[index] for index in range(partners[0], last_index + 1))
    return [partners[0], last_index] if is_generated else []


def has_low_sense(hypothesis: StanzaHypothesis, pair: Sequence[int]) -> bool:
    return any(hypothesis.candidates[index].parts.get(ScorePart.SENSE, 0) < _MIN_SENSE_PART for index in pair)


def revise_pair(
    context: GenerationContext,
    hypothesis: StanzaHypothesis,
    pair: Sequence[int],
    generate_line: Callable[[list[StanzaHypothesis], int], list[StanzaHypothesis]],
) -> StanzaHypothesis:
    """Regenerate the lines of `pair` with `generate_line`. Return the best result, or `hypothesis` if it is better."""
    other_candidates = {index: candidate for index, candidate in hypothesis.candidates.items() if index not in pair}
    cleared_view = hypothesis.view.replace_texts(dict.fromkeys(pair, ""))
    try:
        revisions = generate_line([StanzaHypothesis(cleared_view, other_candidates, hypothesis.cached_prefix)], pair[0])
        for line_index in range(pair[0] + 1, pair[1]):
            revisions = _rescore_fluency(context, revisions, line_index)
        revisions = generate_line(revisions, pair[1])
    except InfeasibleRequestError:
        return hypothesis
    return max([hypothesis, *revisions], key=lambda option: option.score)


def _rescore_fluency(
    context: GenerationContext, hypotheses: Sequence[StanzaHypothesis], line_index: int
) -> list[StanzaHypothesis]:
    """Return `hypotheses` with the score of `line_index` adjusted for its fluency after the new preceding line."""
    candidate = hypotheses[0].candidates[line_index]
    tokens = context.model.tokenizer.encode(normalize_typography(candidate.text) + "\n")
    prefixes = [context.prompt_builder.build_prefix(hypothesis.view, line_index) for hypothesis in hypotheses]
    logprobs = map(sum, compute_token_logprobs(context.predictor, [(prefix, tokens) for prefix in prefixes]))
    deltas = (CRITIC.fluency_weight * logprob - candidate.parts[ScorePart.FLUENCY] for logprob in logprobs)
    return [
        hypothesis.add_line(line_index, replace(candidate, score=candidate.score + delta))
        for hypothesis, delta in zip(hypotheses, deltas, strict=True)
    ]
