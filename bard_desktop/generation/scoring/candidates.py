"""The pipeline from line specs to proposals: beam search, then validation, then scoring."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from bard_desktop.generation.config import CRITIC, SCORING
from bard_desktop.generation.constraints.infeasibility import explain_infeasibility
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.constraints.validation import validate_line
from bard_desktop.generation.context import GenerationContext
from bard_desktop.generation.decoding.beams import BeamGroup, Hypothesis
from bard_desktop.generation.requests import Candidate, ScorePart, ScoreParts
from bard_desktop.generation.scoring.critic import score_last_word
from bard_desktop.generation.scoring.line_scorer import LineScorer, build_candidate
from bard_desktop.prosody.tokenizer import extract_normalized_words


@dataclass(frozen=True)
class SearchRequest:
    """One beam group of `width` beams for each of `specs`, at the position of `line_context`."""

    line_context: LineContext
    specs: Sequence[LineSpec]
    width: int
    score_offset: float = 0.0


class Proposal(NamedTuple):
    """A candidate with the search state that reranking needs."""

    candidate: Candidate
    hypothesis: Hypothesis
    line_context: LineContext

    def update_score(self, changed_parts: ScoreParts) -> Proposal:
        """Return a copy in which `changed_parts` are added to the score parts, or replace them."""
        parts = self.candidate.parts | changed_parts
        return self._replace(candidate=replace(self.candidate, score=sum(parts.values()), parts=parts))


class _GroupSource(NamedTuple):
    """The inputs from which a beam group was built."""

    line_context: LineContext
    spec: LineSpec
    scorer: LineScorer


def _create_beam_groups(context: GenerationContext, requests: Sequence[SearchRequest]) -> dict[BeamGroup, _GroupSource]:
    """Return a beam group for each feasible spec of `requests`."""
    scorers = {request.line_context: LineScorer(request.line_context) for request in requests}
    sources = {}
    for request in requests:
        line_context, scorer = request.line_context, scorers[request.line_context]
        prompt_prefix = context.prompt_builder.build_prefix(line_context.view, line_context.line_index)
        is_capitalized = line_context.view.is_capitalized(line_context.line_index)
        for spec in request.specs:
            automaton = line_context.build_automaton(spec)
            if automaton.is_satisfiable():
                prefix = prompt_prefix.append_tokens(context.model.tokenizer.encode(spec.prompt_suffix))
                offset = request.score_offset - SCORING.end_word_hint_penalty * spec.has_end_word_hint
                group = BeamGroup(prefix, automaton, scorer.get_word_bias(spec), is_capitalized, request.width, offset)
                sources[group] = _GroupSource(line_context, spec, scorer)
    return sources


def _compute_model_parts(context: GenerationContext, hypothesis: Hypothesis, spec: LineSpec) -> ScoreParts:
    """Return the fluency of `hypothesis` and, if there is a critic, its scores at the last word."""
    logprob = hypothesis.logprob - SCORING.end_word_hint_penalty * spec.has_end_word_hint
    if not context.has_critic:
        return {ScorePart.FLUENCY: logprob}
    critic_scores = score_last_word(context.model, hypothesis.prefix, hypothesis.text)
    return {ScorePart.FLUENCY: CRITIC.fluency_weight * logprob, **critic_scores.parts}


def generate_proposals(
    context: GenerationContext,
    requests: Sequence[SearchRequest],
    beam_count: int,
    max_count: int = 80,
) -> list[Proposal]:
    """Run one search of `beam_count` beams for `requests`, and return up to `max_count` valid lines.

    Raises `InfeasibleRequestError` if no spec is feasible.
    """
    sources = _create_beam_groups(context, requests)
    if not sources:
        raise explain_infeasibility(requests[0].line_context, requests[0].specs[0])
    results = [
        (hypothesis, _compute_model_parts(context, hypothesis, sources[hypothesis.group].spec))
        for hypothesis in context.search.find_lines(list(sources), beam_count)
    ]
    # Validation is slower than search, so only the best few hypotheses per wording and per end word are validated.
    results.sort(key=lambda result: result[0].logprob - result[0].score - sum(result[1].values()))
    accepted_counts: Counter[tuple] = Counter()
    proposals: list[Proposal] = []
    for hypothesis, model_parts in results:
        line_context, spec, scorer = sources[hypothesis.group]
        words = extract_normalized_words(hypothesis.text)
        limits = {
            (line_context, hypothesis.text): 1,
            (line_context, words): 2,
            (line_context, words[-1:], hypothesis.group): 2 * hypothesis.group.width,
        }
        is_within_limits = all(accepted_counts[key] < limit for key, limit in limits.items())
        if is_within_limits and (line := validate_line(line_context, spec, hypothesis.text)):
            accepted_counts.update(limits.keys())
            parts = model_parts | scorer.compute_score_parts(spec, line, hypothesis.symbols)
            proposals.append(Proposal(build_candidate(line_context, spec, line, parts), hypothesis, line_context))
            if len(proposals) >= max_count:
                break
    return proposals
