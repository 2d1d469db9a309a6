"""Stochastic beam search over tokens, masked by an automaton. One forward pass advances the beams of all groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bard_desktop.generation.config import SEARCH
from bard_desktop.generation.constraints.automaton import LiteralTransition
from bard_desktop.generation.decoding.beams import (
    Beam,
    BeamGroup,
    Expansions,
    Hypothesis,
    Origin,
    count_earlier_duplicates,
    select_beams,
)
from bard_desktop.generation.decoding.predictors import compute_token_logprobs
from bard_desktop.generation.decoding.token_masks import (
    AllowedEdges,
    TokenMask,
    TokenMaskCache,
    find_allowed_edges,
    get_word_format,
)
from bard_desktop.generation.decoding.token_trie import TriesByFormat
from bard_desktop.generation.lexicon import Lexicon
from bard_desktop.generation.protocols import GenerationModel, Predictor
from bard_desktop.generation.punctuation import PUNCTUATION
from bard_desktop.generation.scoring.word_bias import compute_in_line_biases
from bard_desktop.prompts import normalize_typography

_ZERO_MEAN_GUMBEL_LOCATION = -0.577


@dataclass
class _Branches:
    """The continuations of the beams of one step."""

    origins: list[Origin] = field(default_factory=list)
    """Those that take an edge of a trie node."""
    masks: list[TokenMask] = field(default_factory=list)
    """The mask of each of `origins`."""
    forced: list[Origin] = field(default_factory=list)
    """Those that take a pending token, or else the line break."""


@dataclass
class BeamSearch:
    predictor: Predictor
    model: GenerationModel
    lexicon: Lexicon
    tries: TriesByFormat
    rng: np.random.Generator
    temperature: float
    """The scale of the Gumbel noise that is added to each token's score."""
    beam_multiplier: int = 1
    """The factor by which each search is wider than requested."""
    _finished: dict[BeamGroup, list[Hypothesis]] = field(default_factory=dict)

    def find_lines(self, groups: Sequence[BeamGroup], beam_count: int | None = None) -> list[Hypothesis]:
        """Return the hypotheses of all `groups`. If `beam_count` is given, it limits the total over all groups.

        A group can be searched only once.
        """
        (self._line_break_token, *_) = self.model.tokenizer.encode("\n")
        self._finished = {group: [] for group in groups}
        beam_count = beam_count and beam_count * self.beam_multiplier
        for group in groups:
            group.width *= self.beam_multiplier
        try:
            masks, beams = TokenMaskCache(self.lexicon, self.tries, self.model), self._create_initial_beams(groups)
            while beams and not self._should_stop_early(beams, beam_count):
                beams = select_beams(*self._expand_beams(beams, masks), self._finished, beam_count)
            return [hypothesis for hypotheses in self._finished.values() for hypothesis in hypotheses]
        finally:
            # The hypotheses would keep the beams of a cancelled search in the KV cache.
            self._finished = {}

    def _should_stop_early(self, beams: Sequence[Beam], beam_count: int | None) -> bool:
        """Return whether few `beams` remain and enough lines are finished.

        A pass with few beams costs nearly as much as a full one, and the last hypotheses rarely rank highest.
        """
        if len(beams) > SEARCH.early_stop_beam_count or not beam_count:
            return False
        if not all(self._finished[beam.group] for beam in beams):
            return False
        wordings = {hypothesis.symbols[:-1] for hypotheses in self._finished.values() for hypothesis in hypotheses}
        return len(wordings) >= 2 * beam_count

    def _create_initial_beams(self, groups: Sequence[BeamGroup]) -> list[Beam]:
        """Return the first beams of `groups`. A mandatory leading literal is scored in one pass, not per token."""
        beams = []
        for group in groups:
            automaton = group.automaton
            beam = Beam(group, group.prefix, automaton.initial_state, "", (), 0.0, group.score_offset)
            literals = () if automaton.get_transitions(beam.state) else automaton.get_literal_transitions(beam.state)
            beams += [self._enter_literal(beam, literal) for literal in literals] or [beam]
        logprobs = compute_token_logprobs(self.predictor, [(beam.prefix, beam.pending_tokens) for beam in beams])
        return [
            beam._replace(
                prefix=beam.prefix.append_tokens(beam.pending_tokens),
                pending_tokens=(),
                logprob=beam.logprob + sum(token_logprobs),
            )
            for beam, token_logprobs in zip(beams, logprobs, strict=True)
        ]

    def _enter_literal(self, beam: Beam, literal: LiteralTransition) -> Beam:
        separator = " " * (get_word_format(beam).has_leading_space and not literal.text.startswith(PUNCTUATION))
        return beam._replace(
            state=literal.state,
            text=_join_text(beam.text, separator + literal.text),
            gain=beam.gain + literal.gain,
            pending_tokens=tuple(self.model.tokenizer.encode(separator + normalize_typography(literal.text))),
        )

    def _expand_beams(self, beams: Sequence[Beam], masks: TokenMaskCache) -> tuple[list[Origin], Expansions]:
        """Run one forward pass for `beams`, record the lines that end, and return the other expansions."""
        # A GPU runs the pass while the branches are computed.
        scores = self.predictor.predict([beam.prefix for beam in beams])
        branches = self._collect_branches(beams, masks)
        origins, forced = branches.origins, branches.forced
        allowed = find_allowed_edges(origins, branches.masks, scores)
        indices = allowed.origins
        forced_tokens = np.array([(*origin.beam.pending_tokens, self._line_break_token)[0] for origin in forced], int)
        rows = np.array([origin.row for origin in origins + forced], int)
        logprobs = scores.gather_scores(
            np.concatenate([rows[indices], rows[len(origins) :]]), np.concatenate([allowed.tokens, forced_tokens])
        )
        expansions = self._select_best_edges(origins, allowed, logprobs[: len(indices)])
        literal_rows = []
        for origin, logprob in zip(forced, logprobs[len(indices) :].tolist(), strict=True):
            if tokens := (beam := origin.beam).pending_tokens:
                priority = beam.logprob + beam.gain + logprob - SEARCH.token_penalty * (len(tokens) - 1)
                literal_rows.append((len(origins), tokens[0], 0, logprob, 0.0, priority))
                origins.append(origin)
            else:
                self._finish_hypothesis(beam, logprob)
        if literal_rows:
            expansions = Expansions(*map(np.append, expansions, zip(*literal_rows, strict=True), strict=True))
        return origins, expansions

    def _collect_branches(self, beams: Sequence[Beam], masks: TokenMaskCache) -> _Branches:
        branches = _Branches()
        symbols = [(beam.node and beam.node.symbol) or 0 for beam in beams]
        in_line_biases = _compute_beam_biases(beams, np.arange(len(beams)), np.array(symbols)).tolist()
        for row, beam in enumerate(beams):
            if beam.pending_tokens:
                branches.forced.append(Origin(row, beam))
            elif (node := beam.node) is None:
                self._add_boundary_branches(branches, row, beam, masks)
            else:
                if not node.is_leaf:
                    branches.origins.append(Origin(row, beam, node))
                    branches.masks.append(masks.get_mask(beam))
                if node.symbol is not None:
                    for committed in self._commit_symbol(beam, node.symbol, in_line_biases[row]):
                        self._add_boundary_branches(branches, row, committed, masks)
        return branches

    def _add_boundary_branches(self, branches: _Branches, row: int, beam: Beam, masks: TokenMaskCache) -> None:
        """Add the continuations of `beam` at a symbol boundary: the line break, literals and new symbols."""
        automaton, state = beam.group.automaton, beam.state
        if automaton.is_accepting(state):
            branches.forced.append(Origin(row, beam))
        for literal in automaton.get_literal_transitions(state):
            branches.forced.append(Origin(row, self._enter_literal(beam, literal)))
        if automaton.get_transitions(state):
            branches.masks.append(mask := masks.get_mask(beam))
            branches.origins.append(Origin(row, beam, mask.trie.root))

    def _select_best_edges(self, origins: Sequence[Origin], allowed: AllowedEdges, logprobs: np.ndarray) -> Expansions:
        """Return the best `allowed` edges of each of `origins`."""
        beams, indices = [origin.beam for origin in origins], allowed.origins
        noises = self.rng.gumbel(_ZERO_MEAN_GUMBEL_LOCATION, size=len(logprobs)) * self.temperature
        in_line_biases = _compute_beam_biases(beams, indices, allowed.first_symbols)
        beam_scores = np.array([beam.logprob + beam.gain for beam in beams])
        priorities = logprobs + allowed.lookahead_scores + noises + in_line_biases + beam_scores[indices]
        limits = np.array([max(SEARCH.branching_factor, beam.group.width * (not beam.symbols)) for beam in beams])
        order = np.argsort(-priorities)
        best = order[count_earlier_duplicates(indices[order]) < limits[indices[order]]]
        is_open = np.ones(len(indices), bool)
        for index in best[allowed.first_symbols[best] < len(PUNCTUATION)].tolist():
            token, edge, logprob = allowed.tokens.item(index), allowed.edges.item(index), logprobs.item(index)
            is_open[index] = not self._finish_terminal_beam(origins[indices[index]], token, edge, logprob)
        return Expansions(indices, allowed.tokens, allowed.edges, logprobs, noises, priorities).select_rows(
            best[is_open[best]]
        )

    def _finish_terminal_beam(self, origin: Origin, token: int, edge: int, logprob: float) -> bool:
        """Finish the line and return True if `edge` is a punctuation mark that only the line break can follow.

        This saves a forward pass.
        """
        _, beam, node = origin
        if node is None or node.depth or (symbol := node.get_child(edge).symbol) is None:
            return False
        automaton = beam.group.automaton
        for state, _ in automaton.follow_symbol(beam.state, symbol):
            if not automaton.is_final(state):
                return False
        committed, *_ = self._commit_symbol(beam, symbol, 0.0)
        self._finish_hypothesis(committed._replace(prefix=beam.prefix.append_tokens([token])), logprob)
        return True

    def _commit_symbol(self, beam: Beam, symbol: int, in_line_bias: float) -> list[Beam]:
        """Return `beam` with `symbol` appended, once for each automaton transition on `symbol`."""
        group = beam.group
        if not (outcomes := group.automaton.follow_symbol(beam.state, symbol)):
            return []
        text = _join_text(beam.text, get_word_format(beam).format_word(self.lexicon.spellings[symbol]))
        symbols, total = (*beam.symbols, symbol), beam.gain + (group.word_bias.bias.item(symbol) + in_line_bias)
        return [Beam(group, beam.prefix, state, text, symbols, beam.logprob, total + gain) for state, gain in outcomes]

    def _finish_hypothesis(self, beam: Beam, last_logprob: float) -> None:
        logprob = beam.logprob + last_logprob
        hypothesis = Hypothesis(beam.group, beam.text, beam.symbols, logprob, logprob + beam.gain, beam.prefix)
        self._finished[beam.group].append(hypothesis)


def _compute_beam_biases(beams: Sequence[Beam], indices: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    """Return the in-line bias of `symbols[i]` after `beams[indices[i]]`, for each i."""
    return compute_in_line_biases([(beam.group.word_bias, beam.symbols) for beam in beams], indices, symbols)


def _join_text(text: str, suffix: str) -> str:
    """Append `suffix` to `text`, without its leading spaces if `text` ends in whitespace."""
    return text + suffix.lstrip(" ") if text[-1:].isspace() else text + suffix
