"""Style penalties for low-quality text features that the model's log-likelihood does not penalize."""

import re
from functools import cache, lru_cache

from bard_desktop.common.json_files import read_json
from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.generation.config import STYLE_PENALTIES
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.prosody.tokenizer import extract_normalized_words

STOCK_PHRASES_PATH = RESOURCES_DIRECTORY / "habits.json"
"""The trigrams that the model overuses, with their costs."""
_PATTERN_PENALTIES = [
    (re.compile(pattern), penalty)
    for pattern, penalty in (
        (r"\b(\w+),? (?:and|or) \1\b", 4.0),  # "old and old"
        (r"\b(\w+),? \1\b", 5.0),
        (r"\blike (?:a|an|the) (?:bell|dream|star|bird|rose|flame|song|ghost|stone|child|sea|wind)\b", 2.5),
        (r"\b(?:i think of|all the (?:things|people|other))\b", 2.0),
        (r"^\w+[.;:?!]", 3.0),  # a sentence that ends after the first word
        (r"^(?:except|unless)\b", 2.0),
        (r"\bso \w+,? (?:and )?so \w+", 2.0),
        (
            r"\b(?:a bit|a while|a lot|as well|at all|of all|and all|and more|no more|you see|you know|for sure)\W*$",
            1.5,
        ),
        (r"[,.;:?!—] ?\w+\W*$", 1.5),  # an isolated last word, added only for the rhyme
        (r"\b(?:some|any|every)(?:thing|one|body)\b", 1.5),
    )
]


@cache
def _load_stock_phrases() -> dict[str, float]:
    return read_json(STOCK_PHRASES_PATH)


@lru_cache(maxsize=512)
def extract_trigrams(text: str) -> set[str]:
    """Return the normalized word trigrams of `text`, each joined by spaces."""
    words = extract_normalized_words(text)
    return {" ".join(words[index : index + 3]) for index in range(len(words) - 2)}


@lru_cache(maxsize=512)
def _get_opening_words(text: str) -> tuple[str, ...]:
    return extract_normalized_words(text)[:2]


def compute_style_penalty(text: str, view: PoemView, line_index: int) -> float:
    """Return the non-negative penalty, in nats, for `text` as line `line_index` of `view`."""
    lowercase_text = text.lower()
    total = sum(penalty for pattern, penalty in _PATTERN_PENALTIES if pattern.search(lowercase_text))
    total += STYLE_PENALTIES.extra_punctuation * max(0, len(re.findall(r"[,.;:?!—]", text[:-1])) - 1)
    opening, trigrams = _get_opening_words(text), extract_trigrams(text)
    total += STYLE_PENALTIES.stock_phrase_weight * sum(_load_stock_phrases().get(trigram, 0) for trigram in trigrams)
    for other_index in view.get_context_lines(line_index):
        other_text = view.texts[other_index]
        total += STYLE_PENALTIES.repeated_trigram * len(trigrams & extract_trigrams(other_text))
        other_opening = _get_opening_words(other_text)
        if other_opening[:1] == opening[:1]:
            scale = 1 if abs(other_index - line_index) == 1 else STYLE_PENALTIES.distant_opening_scale
            total += STYLE_PENALTIES.repeated_opening * (scale + (other_opening == opening))
    return total
