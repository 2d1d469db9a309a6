"""Ranking of single-word candidates for a fixed position: a line's end word, or a word to replace."""

from dataclasses import replace

import numpy as np

from bard_desktop.generation.config import LINE_SUGGESTION, SEARCH
from bard_desktop.generation.constraints.line_context import LineSpec
from bard_desktop.generation.context import GenerationContext
from bard_desktop.generation.decoding.predictors import compute_token_logprobs
from bard_desktop.generation.decoding.token_trie import WordFormat
from bard_desktop.generation.editing.plan import EditPlan
from bard_desktop.generation.editing.selection import build_literal_candidate, restore_surrounding_text
from bard_desktop.generation.lexicon import SymbolSet, merge_symbol_sets
from bard_desktop.generation.protocols import TokenPrefix
from bard_desktop.generation.requests import Candidate
from bard_desktop.generation.scoring.theme import compute_theme_similarities
from bard_desktop.prompts import HINT_OPEN, normalize_typography
from bard_desktop.prosody.tokenizer import extract_normalized_words
from bard_desktop.prosody.words.synonyms import get_synonyms


def _rank_words(
    context: GenerationContext,
    prefix: TokenPrefix,
    word_format: WordFormat,
    allowed: SymbolSet,
    gains: np.ndarray | None,
    count: int,
) -> dict[str, float]:
    """Return the `count` most probable `allowed` words after `prefix`, best first, with log-probability plus bonus.

    Words are preselected by the score of their first token, and then scored over all tokens.
    """
    lexicon, trie = context.request_context.lexicon, context.search.tries[word_format]
    gains = np.zeros(lexicon.size) if gains is None else gains
    scores = gains.astype(float)
    first_logprobs = context.predictor.predict([prefix])[0][trie.tokens[:, 0]]
    scores[trie.order] += first_logprobs - SEARCH.token_penalty * (trie.lengths - 1)
    symbols = np.flatnonzero(lexicon.unpack_mask(allowed & lexicon.words))
    symbols = symbols[np.argsort(-scores[symbols])[:count]]
    continuations = [
        (prefix, context.model.tokenizer.encode(word_format.format_word(lexicon.spellings[symbol])))
        for symbol in symbols
    ]
    logprobs = np.array(list(map(sum, compute_token_logprobs(context.predictor, continuations)))) + gains[symbols]
    return {lexicon.spellings[symbols[index]]: float(logprobs[index]) for index in np.argsort(-logprobs)}


def _extend_prompt(context: GenerationContext, plan: EditPlan, text: str) -> TokenPrefix:
    prompt = context.prompt_builder.build_prefix(plan.line_context.view, plan.line_context.line_index)
    return prompt.append_tokens(context.model.tokenizer.encode(text))


def rank_end_words(context: GenerationContext, plan: EditPlan, spec: LineSpec) -> dict[str, float]:
    """Return the allowed end words that the model predicts in a hint, best first, with their scores in nats."""
    constraint = plan.line_context.end_word_constraint
    allowed = constraint.allowed & plan.line_context.allowed_words & spec.vocabulary
    prefix, count = _extend_prompt(context, plan, spec.notes + HINT_OPEN), LINE_SUGGESTION.end_word_shortlist_size
    return _rank_words(context, prefix, WordFormat(True, False), allowed, constraint.gain, count)


def select_likely_openings(context: GenerationContext, plan: EditPlan, spec: LineSpec) -> SymbolSet:
    """Return the most probable first words of a line that satisfies `spec`."""
    line_context, lexicon = plan.line_context, context.request_context.lexicon
    automaton = line_context.build_automaton(spec)
    allowed = merge_symbol_sets(transition.symbols for transition in automaton.get_transitions(automaton.initial_state))
    word_format = WordFormat(False, line_context.view.is_capitalized(line_context.line_index))
    prefix, count = _extend_prompt(context, plan, spec.prompt_suffix), LINE_SUGGESTION.excluded_opening_count
    return lexicon.look_up_symbols(_rank_words(context, prefix, word_format, allowed, None, count))


def select_replaced_word(plan: EditPlan) -> SymbolSet:
    """Return the inflections of the replaced text if it is one content word, and otherwise the empty set."""
    lexicon = plan.line_context.request_context.lexicon
    symbols = lexicon.encode_words(plan.replaced_text)
    is_one_content_word = len(symbols) == 1 and lexicon.is_content[symbols[0]]
    return lexicon.select_inflections(symbols) if is_one_content_word else 0


def select_similar_words(plan: EditPlan) -> SymbolSet:
    """Return the synonyms of the replaced words, and their neighbours in the embeddings."""
    request_context, words = plan.line_context.request_context, extract_normalized_words(plan.replaced_text)
    lexicon = request_context.lexicon
    near_words = lexicon.look_up_symbols(synonym for word in words for synonym in get_synonyms(word))
    for word in words:
        if (similarities := compute_theme_similarities(word, lexicon, request_context.options.vectors)) is not None:
            near_words |= lexicon.pack_symbols(np.argsort(-similarities)[: LINE_SUGGESTION.near_word_count])
    return near_words


def _select_gap_words(plan: EditPlan, spec: LineSpec) -> SymbolSet:
    """Return the symbols that are valid single-word values for the only gap of `spec`."""
    automaton = plan.line_context.build_automaton(spec)
    states = [automaton.initial_state]
    if spec.pattern[0]:
        states = [literal.state for literal in automaton.get_literal_transitions(states[0])]
    return merge_symbol_sets(
        transition.symbols
        for state in states
        for transition in automaton.get_transitions(state)
        if automaton.is_accepting(transition.state) or automaton.get_literal_transitions(transition.state)
    )


def propose_word_replacements(
    context: GenerationContext, plan: EditPlan, spec: LineSpec, count: int
) -> list[Candidate]:
    """Return the line with each of the `count` most probable single words that `spec` allows in the gap."""
    start, end = plan.replace_span
    before, after = plan.source_text[:start], plan.source_text[end:]
    prefix = _extend_prompt(context, plan, spec.notes + normalize_typography(before))
    word_format = WordFormat(
        bool(before.strip()) and before[-1].isspace(), plan.replaced_text[0].isupper() and not before.strip()
    )
    allowed = _select_gap_words(plan, spec) & ~context.request_context.lexicon.look_up_symbols([plan.replaced_text])
    candidates = []
    for word, logprob in _rank_words(context, prefix, word_format, allowed, None, count).items():
        text = before + WordFormat.from_preceding_text(before, False).format_word(word).lstrip() + after
        if candidate := build_literal_candidate(plan, text):
            candidates.append(restore_surrounding_text(plan, replace(candidate, score=candidate.score + logprob)))
    return candidates
