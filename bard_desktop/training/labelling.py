"""Generates missing themes and summaries with the local model, using prompts based on Sawicki et al."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bard_desktop.generation.decoding.predictors import compute_token_logprobs
from bard_desktop.generation.protocols import GenerationModel, TokenPrefix
from bard_desktop.prompts import normalize_typography
from bard_desktop.training.examples import POEM_TOKENS
from bard_desktop.voices.corpus import PoemRecord
from bard_desktop.voices.ngrams import NGRAM_LENGTH, hash_ngrams
from bard_desktop.voices.registry import THEMES

_PROMPT_START = f"These are the categories: {', '.join(THEMES)}.\n\nThis is the poem:\n"
_THEME_CUE = "\n\nThe category that best describes this poem:"
_SUMMARY_CUE = "\n\nThis is the poem's summary, in one sentence:\n"
_SUMMARY_START = "This poem is about"
_MAX_SUMMARY_TOKENS = 40
_PRIOR_DISCOUNT = 0.8
"""The weight of the content-free prior subtracted from theme scores, since small models favour some themes."""


def has_missing_labels(poem: PoemRecord) -> bool:
    return not (poem.theme and poem.summary)


class Labeller:
    def __init__(self, model: GenerationModel) -> None:
        self._model = model
        (self._root,) = model.retain_contexts([_PROMPT_START])
        self._theme_tokens = model.tokenizer.encode_all([f" {theme}" for theme in THEMES])
        self._prior_scores = self._score_themes(self._create_prefix("..."))

    def label_poems(self, poems: Sequence[PoemRecord]) -> list[PoemRecord]:
        """Return `poems` with each empty `theme` and `summary` filled in. The summaries are generated in one batch."""
        prefixes = {poem: self._create_prefix(poem.text) for poem in poems}
        unsummarised = [poem for poem in poems if not poem.summary]
        summaries = dict(
            zip(unsummarised, self._generate_summaries([prefixes[poem] for poem in unsummarised]), strict=True)
        )
        return [
            replace(
                poem,
                theme=poem.theme or self._select_theme(prefixes[poem]),
                summary=poem.summary or _truncate_at_quotation(summaries[poem], poem.text),
            )
            for poem in poems
        ]

    def _create_prefix(self, text: str) -> TokenPrefix:
        return self._root.append_tokens(
            self._model.tokenizer.encode("\n".join(map(normalize_typography, text.splitlines())))[:POEM_TOKENS]
        )

    def _score_themes(self, poem_prefix: TokenPrefix) -> np.ndarray:
        prompt = poem_prefix.append_tokens(self._model.tokenizer.encode(_THEME_CUE))
        return np.array(
            list(map(sum, compute_token_logprobs(self._model, [(prompt, theme) for theme in self._theme_tokens])))
        )

    def _select_theme(self, poem_prefix: TokenPrefix) -> str:
        return THEMES[int(np.argmax(self._score_themes(poem_prefix) - _PRIOR_DISCOUNT * self._prior_scores))]

    def _generate_summaries(self, poem_prefixes: Sequence[TokenPrefix]) -> list[str]:
        """Decode one sentence greedily after each of `poem_prefixes`, with no repeated token bigram."""
        model = self._model
        cue = model.tokenizer.encode(_SUMMARY_CUE + _SUMMARY_START)
        active_prefixes = {index: poem_prefix.append_tokens(cue) for index, poem_prefix in enumerate(poem_prefixes)}
        generated_tokens: list[list[int]] = [[] for _ in poem_prefixes]
        while active_prefixes:
            for index, logprobs in zip(
                list(active_prefixes), model.predict(list(active_prefixes.values())), strict=True
            ):
                tokens, scores = generated_tokens[index], logprobs.copy()
                scores[
                    [
                        model.tokenizer.end_token,
                        *(following for previous, following in pairwise(tokens) if previous == tokens[-1]),
                    ]
                ] = -np.inf
                tokens.append(int(scores.argmax()))
                active_prefixes[index] = active_prefixes[index].append_tokens(tokens[-1:])
                if len(tokens) == _MAX_SUMMARY_TOKENS or set(model.tokenizer.decode(tokens[-1:])) & set(".!?\n"):
                    del active_prefixes[index]
        return [
            f"{_SUMMARY_START} {normalize_typography(model.tokenizer.decode(tokens))}" for tokens in generated_tokens
        ]


def _truncate_at_quotation(summary: str, poem: str) -> str:
    """Truncate `summary` where it starts to quote `poem`. A quotation would train the model to copy its prompt."""
    poem_hashes, words = set(hash_ngrams(poem)), summary.split()
    for end in range(len(words) + 1):
        if poem_hashes.intersection(hash_ngrams(" ".join(words[:end]))):
            return " ".join(words[: max(end - NGRAM_LENGTH + 2, len(_SUMMARY_START.split()) + 2)])
    return summary
