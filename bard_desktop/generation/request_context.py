"""The model-free state that all lines of one request share."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from bard_desktop.common.errors import BardError
from bard_desktop.generation.constraints.person import find_excluded_pronouns
from bard_desktop.generation.constraints.rhyme import EndWordConstraintBuilder
from bard_desktop.generation.lexicon import Lexicon
from bard_desktop.generation.requests import GenerationOptions
from bard_desktop.generation.scoring.ngram_filter import NgramFilter
from bard_desktop.generation.scoring.theme import compute_theme_similarities
from bard_desktop.generation.scoring.word_bias import BiasTerms, compute_bias_terms
from bard_desktop.poem.model import MAX_PLAN_ITEM_COUNT, MAX_PLAN_ITEM_LENGTH, MAX_TONE_LENGTH, Poem
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.pronunciation.user_dictionary import load_user_dictionary
from bard_desktop.prosody.tokenizer import extract_normalized_words, normalize_word
from bard_desktop.prosody.words.vocabulary import get_lemma, is_offensive
from bard_desktop.voices.registry import find_voice
from bard_desktop.voices.voice import Voice

MAX_BRIEF_LENGTH = 1000
"""Characters in the title, theme and summary together."""


@lru_cache(maxsize=1)
def _load_tables(british: bool, user_entries: tuple[tuple[str, str], ...]) -> tuple[Lexicon, EndWordConstraintBuilder]:
    lexicon = Lexicon(Pronouncer(british, dict(user_entries)))
    return lexicon, EndWordConstraintBuilder(lexicon)


class RequestContext:
    """A poem and its options, with the lexicon, voices, n-gram filter and random generator that they select."""

    def __init__(
        self,
        poem: Poem,
        options: GenerationOptions,
        voices: Sequence[Voice],
        user_dictionary: Mapping[str, str],
        ngram_filter: NgramFilter,
    ) -> None:
        self.poem, self.options, self.voices, self.ngram_filter = poem, options, voices, ngram_filter
        self.voice_weights = list(zip((voice.name for voice in voices), options.voice_weights, strict=True))
        self.lexicon, self.end_word_builder = _load_tables(poem.british, tuple(sorted(user_dictionary.items())))
        self.pronouncer = self.lexicon.pronouncer
        self.rng = np.random.default_rng(None if options.seed is None else options.seed % 2**63)
        self.topic = " ".join([poem.brief.theme, poem.brief.summary]).strip() or poem.title
        self.excluded_pronouns = find_excluded_pronouns(poem)

    @cached_property
    def theme_similarities(self) -> np.ndarray | None:
        """The cosine similarity of each symbol to `topic`, or None if `topic` has no embedding."""
        return compute_theme_similarities(self.topic, self.lexicon, self.options.vectors)

    @cached_property
    def bias_terms(self) -> BiasTerms:
        return compute_bias_terms(self.lexicon, self.options, self.theme_similarities)

    @property
    def theme_warning(self) -> str:
        """A message for the user if the theme and summary have no embedding, otherwise empty."""
        if self.theme_similarities is not None or not (self.poem.brief.theme + self.poem.brief.summary).strip():
            return ""
        return (
            f"No word of “{self.topic}” has a vector, so it affects only the prompt, not the word scores. "
            "Add a more common word to it."
        )

    def is_allowed_word(self, word: str) -> bool:
        """Return whether `word`, which need not be in the lexicon, is neither offensive nor a form of a banned word."""
        return not is_offensive(word) and get_lemma(normalize_word(word)) not in self._banned_lemmas

    @cached_property
    def _banned_lemmas(self) -> set[str]:
        return set(map(get_lemma, extract_normalized_words(" ".join(self.options.banned))))


def _validate_brief(poem: Poem) -> None:
    brief = poem.brief
    brief_length = len(poem.title) + len(brief.theme) + len(brief.summary)
    if brief_length > MAX_BRIEF_LENGTH:
        raise BardError(
            f"the title, theme and summary can have at most {MAX_BRIEF_LENGTH} characters in total, "
            f"not {brief_length}: shorten them"
        )
    if len(brief.tone) > MAX_TONE_LENGTH:
        raise BardError(f"the tone can have at most {MAX_TONE_LENGTH} characters, not {len(brief.tone)}")
    if len(brief.plan) > MAX_PLAN_ITEM_COUNT:
        raise BardError(f"a plan can have at most {MAX_PLAN_ITEM_COUNT} items, not {len(brief.plan)}")
    for number, item in enumerate(brief.plan, 1):
        if len(item) > MAX_PLAN_ITEM_LENGTH:
            raise BardError(f"plan item {number} can have at most {MAX_PLAN_ITEM_LENGTH} characters, not {len(item)}")


def load_request_context(poem: Poem, options: GenerationOptions) -> RequestContext:
    """Read the voices and the user dictionary, and return the context for `poem` and `options`.

    Raises `BardError` if the brief exceeds a length limit, a voice is unknown or a user file is unreadable.
    """
    _validate_brief(poem)
    voices = [find_voice(poem.brief.author), *([find_voice(options.blend)] if options.blend else [])]
    ngram_filter = NgramFilter([voice.poems_file for voice in voices if voice.poems_file])
    return RequestContext(poem, options, voices, load_user_dictionary(), ngram_filter)
