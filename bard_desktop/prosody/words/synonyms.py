"""Synonym lookup in the bundled table, which is derived from WordNet."""

from functools import cache

from bard_desktop.prosody.tokenizer import normalize_word
from bard_desktop.prosody.words.vocabulary import read_table


def get_synonyms(word: str) -> tuple[str, ...]:
    """Return the synonyms of `word` in the same inflection ("cried" for "wept"), best match first."""
    return tuple(_load_synonym_table().get(normalize_word(word), "").split())


@cache
def _load_synonym_table() -> dict[str, str]:
    return dict(read_table("synonyms.tsv.gz"))
