"""Line-level beam search over a stanza. Multiple hypotheses allow pruning a line whose rhymes score low."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bard_desktop.generation.config import CONTINUATION, SearchBudget
from bard_desktop.generation.constraints.lexical import get_last_word
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.context import GenerationContext
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.protocols import TokenPrefix
from bard_desktop.generation.requests import Candidate
from bard_desktop.generation.scoring.candidates import Proposal, SearchRequest, generate_proposals
from bard_desktop.generation.scoring.diversity import select_diverse_items
from bard_desktop.generation.scoring.reranking import add_prose_scores, rerank_candidates


@dataclass(frozen=True)
class StanzaHypothesis:
    view: PoemView
    candidates: dict[int, Candidate] = field(default_factory=dict)
    """The generated lines, by line index."""
    cached_prefix: TokenPrefix | None = None
    """A reference that keeps the tokens of the hypothesis in the KV cache."""

    @property
    def score(self) -> float:
        return sum(candidate.score for candidate in self.candidates.values())

    def add_line(self, line_index: int, candidate: Candidate, prefix: TokenPrefix | None = None) -> StanzaHypothesis:
        """Return a copy with `candidate` at `line_index`."""
        view = self.view.replace_texts({line_index: candidate.text})
        return StanzaHypothesis(view, self.candidates | {line_index: candidate}, prefix or self.cached_prefix)


def extend_hypotheses(
    context: GenerationContext,
    hypotheses: Sequence[StanzaHypothesis],
    line_contexts: Sequence[LineContext],
    specs: Sequence[LineSpec],
    budget: SearchBudget,
) -> list[StanzaHypothesis]:
    """Return the best extensions of `hypotheses` by one line. `line_contexts` has that line's context in each."""
    parents = dict(zip(line_contexts, hypotheses, strict=True))
    beam_count = budget.beam_count * (budget.rhyme_beam_multiplier if line_contexts[0].partners else 1)
    width = max(1, min(beam_count, 2 * beam_count // len(hypotheses)) // len(specs))
    requests = [SearchRequest(line_context, specs, width, parent.score) for line_context, parent in parents.items()]

    view, line_index, lexicon = line_contexts[0].view, line_contexts[0].line_index, context.request_context.lexicon
    open_rhyme_lines = [
        index
        for index in (*hypotheses[0].candidates, line_index)
        if any(partner != line_index and not view.is_written(partner) for partner in view.get_rhyme_partners(index))
    ]

    def get_open_rimes(proposal: Proposal) -> set[int]:
        texts = (
            proposal.candidate.text if index == line_index else proposal.line_context.view.texts[index]
            for index in open_rhyme_lines
        )
        return {lexicon.rime_ids[symbol] for text in texts for symbol in lexicon.encode_words(get_last_word(text))}

    def get_texts(proposal: Proposal) -> list[str]:
        candidates = (*parents[proposal.line_context].candidates.values(), proposal.candidate)
        return [candidate.text for candidate in candidates]

    def get_total_score(proposal: Proposal) -> float:
        return parents[proposal.line_context].score + proposal.candidate.score

    def select_top_proposals(proposals: Sequence[Proposal], count_per_hypothesis: float) -> list[Proposal]:
        count = int(count_per_hypothesis * budget.hypothesis_count)
        return select_diverse_items(proposals, count, get_total_score, get_texts, get_open_rimes)

    max_count = CONTINUATION.proposals_per_hypothesis * budget.hypothesis_count
    proposals = generate_proposals(context, requests, beam_count, max_count)
    proposals = rerank_candidates(context, select_top_proposals(proposals, CONTINUATION.reranked_per_hypothesis))
    proposals = select_top_proposals(proposals, CONTINUATION.prose_scored_per_hypothesis)
    proposals = add_prose_scores(context.model, proposals, CONTINUATION.prose_context_word_count)
    return [
        parents[proposal.line_context].add_line(line_index, proposal.candidate, proposal.hypothesis.prefix)
        for proposal in select_top_proposals(proposals, 1)
    ]
