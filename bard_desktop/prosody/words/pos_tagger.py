"""Part-of-speech tagging with nltk's perceptron tagger, restricted to each word's vocabulary tags."""

import gzip
from collections.abc import Sequence
from functools import cache

lazy from nltk.tag import PerceptronTagger
lazy from nltk.tag.perceptron import AveragedPerceptron

from bard_desktop.common.json_files import decode_json
from bard_desktop.prosody.tokenizer import normalize_word
from bard_desktop.prosody.words.vocabulary import WORD_TABLE_DIRECTORY, load_vocabulary

_OPEN_TAGS = frozenset({"NN", "NNS", "JJ", "RB", "VB", "VBP", "VBZ", "VBD", "VBN", "VBG"})
# Score bonus for a word's common tags, so that a rare tag requires strong evidence.
_COMMON_TAG_WEIGHT = 12.0
_DETERMINERS = frozenset({"DT", "PRP$", "WP$", "NN'S", "CD"})
_MODIFIERS = frozenset({"JJ", "JJR", "JJS", "VBN", "VBG", "NN", "ABNN"})


def tag_words(words: Sequence[str]) -> list[str]:
    """Return one tag per item of `words`, from the tag set of `VocabularyEntry.tags`. Punctuation is its own tag."""
    tagger = _load_tagger()
    entries = [load_vocabulary().get(normalize_word(word)) for word in words]
    # Verse capitalizes the first word of a line, which the tagger would otherwise take for a proper noun.
    spellings = [
        entry.word if entry else word if index else normalize_word(word)
        for index, (word, entry) in enumerate(zip(words, entries, strict=True))
    ]
    context = [*tagger.START, *map(tagger.normalize, spellings), *tagger.END]
    model = AveragedPerceptron(tagger.model.weights)
    previous_tag, second_previous_tag = tagger.START
    tags: list[str] = []
    for index, (word, entry) in enumerate(zip(spellings, entries, strict=True)):
        common_tags = entry.tags if entry else _infer_unlisted_tags(word)
        model.classes = {"NN" if tag == "ABNN" else tag for tag in common_tags | (entry.rare_tags if entry else set())}
        features = tagger._get_features(index, word, context, previous_tag, second_previous_tag)
        tag, _ = model.predict(features | {f"common {tag}": 1 for tag in common_tags})
        is_bare_noun = tag == "NN" and "ABNN" in common_tags and ("NN" not in common_tags or not _has_determiner(tags))
        tags.append("ABNN" if is_bare_noun else tag)
        previous_tag, second_previous_tag = _get_trailing_tag(tag), previous_tag
    return tags


def _infer_unlisted_tags(word: str) -> frozenset[str]:
    if not any(map(str.isalnum, word)):
        return frozenset({word})
    if word[0].isdigit():
        return frozenset({"CD"})
    if normalize_word(word).endswith("'s"):
        return frozenset({"NN'S"})
    return frozenset({"NNP"}) if word[0].isupper() else _OPEN_TAGS


def _has_determiner(tags: Sequence[str]) -> bool:
    return next((tag for tag in reversed(tags) if tag not in _MODIFIERS), "") in _DETERMINERS


def _get_trailing_tag(tag: str) -> str:
    """Return the Penn tag of the last token of a word tagged `tag`. Penn splits contractions and possessives."""
    return "POS" if tag == "NN'S" else tag.rpartition("+")[2]


@cache
def _load_tagger() -> PerceptronTagger:
    tagger = PerceptronTagger(load=False)
    tagger.decode_json_params(decode_json(gzip.decompress((WORD_TABLE_DIRECTORY / "tagger.json.gz").read_bytes())))
    tagger.model.weights |= {f"common {tag}": {tag: _COMMON_TAG_WEIGHT} for tag in tagger.classes}
    return tagger
