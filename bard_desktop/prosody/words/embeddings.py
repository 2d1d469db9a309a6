"""Semantic similarity between words, from the bundled embeddings or a user's fastText file."""

from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Protocol

lazy import numpy as np

from bard_desktop.common.errors import BardError
from bard_desktop.prosody.tokenizer import normalize_word, split_words, strip_accents
from bard_desktop.prosody.words.vocabulary import WORD_TABLE_DIRECTORY, load_vocabulary

# A .vec file is sorted by descending frequency, and reading all of its millions of rows would take minutes.
MAX_FILE_WORDS = 200_000
GENSIM_INSTALL_COMMAND = 'CPPFLAGS="-include $PWD/packaging/gensim_build.h" .venv/bin/pip install -e ".[fasttext]"'
_MAX_ZIPF = 8.0
_UNLISTED_ZIPF = 3.0


class VectorTable(Protocol):
    """A mapping from word to vector: a dict of arrays, or gensim's `KeyedVectors`."""

    def __contains__(self, word: str, /) -> bool: ...

    def __getitem__(self, word: str, /) -> np.ndarray: ...


class WordEmbeddings:
    """Word embeddings, with a precomputed unit-vector matrix of shape (vocabulary size, `dimension_count`)."""

    def __init__(self, table: VectorTable, dimension_count: int) -> None:
        self._table, self._dimension_count = table, dimension_count
        self._row_indices = {word: row for row, word in enumerate(load_vocabulary())}
        self._unit_matrix = self._build_unit_vectors(self._row_indices)
        self._get_centroid = lru_cache(maxsize=256)(self._compute_centroid)

    def compute_similarities(self, text: str, words: Iterable[str]) -> np.ndarray | None:
        """Return the cosine similarity of each of `words` to `text`, or None if no word of `text` has a vector.

        A word with no vector scores 0.
        """
        centroid = self._get_centroid(text)
        if centroid is None:
            return None
        spellings = [word if word in self._row_indices else normalize_word(word) for word in words]
        row_indices = np.array([self._row_indices.get(word, -1) for word in spellings], dtype=int)
        is_short = len(row_indices) < len(self._unit_matrix) // 4
        matrix = self._unit_matrix
        cosines = matrix[row_indices] @ centroid if is_short else (matrix @ centroid)[row_indices]
        unlisted_indices = np.flatnonzero(row_indices < 0)
        if len(unlisted_indices):
            unlisted_words = [spellings[index] for index in unlisted_indices]
            cosines[unlisted_indices] = self._build_unit_vectors(unlisted_words) @ centroid
        return cosines

    def find_nearest_words(self, text: str, count: int) -> list[str]:
        """Return the `count` content words most similar to `text`, one per lemma, or [] if `text` has no vector."""
        cosines = self.compute_similarities(text, self._row_indices)
        if cosines is None:
            return []
        entries = list(load_vocabulary().values())
        word_by_lemma: dict[str, str] = {}
        for row in (-cosines.round(5)).argsort(kind="stable"):
            if len(word_by_lemma) >= count:
                break
            if (entry := entries[row]).is_content and not entry.archaic:
                word_by_lemma.setdefault(entry.lemma, entry.word)
        return list(word_by_lemma.values())

    def _compute_centroid(self, text: str) -> np.ndarray | None:
        """Return the unit mean vector of the content words of `text`, weighted by rarity, or None if it is zero."""
        entries = load_vocabulary()
        known_words = [
            word for span in split_words(text) for word in self._split_known_parts(normalize_word(span.text))
        ]
        words = [word for word in known_words if word not in entries or entries[word].is_content] or known_words
        weights = [_MAX_ZIPF - (entries[word].zipf if word in entries else _UNLISTED_ZIPF) for word in words]
        centroid = np.array(weights, dtype=np.float32) @ self._build_unit_vectors(words)
        return centroid / norm if (norm := np.linalg.norm(centroid)) else None

    def _split_known_parts(self, word: str) -> list[str]:
        return (
            [word]
            if self._resolve_key(word)
            else [part for part in word.split("-") if part and self._resolve_key(part)]
        )

    def _resolve_key(self, word: str) -> str | None:
        if word in self._table:
            return word
        entry = load_vocabulary().get(word)
        stems = [entry.lemma] if entry else [strip_accents(word), word.removesuffix("'s"), word.removesuffix("s")]
        return next((stem for stem in stems if stem in self._table), None)

    def _build_unit_vectors(self, words: Iterable[str]) -> np.ndarray:
        keys = [self._resolve_key(word) for word in words]
        vectors = np.zeros((len(keys), self._dimension_count), dtype=np.float32)
        for row, key in enumerate(keys):
            if key:
                vectors[row] = self._table[key]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)


@cache
def load_default_embeddings() -> WordEmbeddings:
    with np.load(WORD_TABLE_DIRECTORY / "vectors.npz") as archive:
        words, vectors = archive["words"].tolist(), archive["vectors"]
    return WordEmbeddings(dict(zip(words, vectors, strict=True)), vectors.shape[1])


def load_embeddings(path: Path | str) -> WordEmbeddings:
    """Load the fastText model (.bin) or text vectors (.vec) at `path`, which may be gzipped.

    Raises BardError if the file is missing or malformed, or if gensim is not installed.
    """
    file = Path(path).expanduser().absolute()
    if not file.is_file():
        raise BardError(f"{path}: no such file of word vectors")
    try:  # gensim is optional, so its import stays inside the handler for its absence.
        from gensim.models import KeyedVectors
        from gensim.models.fasttext import load_facebook_vectors
    except ImportError as error:
        raise BardError(
            f"{path}: reading fastText vectors requires gensim, which is not installed. In Bard's checkout, run: "
            f"{GENSIM_INSTALL_COMMAND}"
        ) from error
    try:
        if file.name.lower().removesuffix(".gz").endswith(".bin"):
            table = load_facebook_vectors(str(file))
        else:
            table = KeyedVectors.load_word2vec_format(str(file), limit=MAX_FILE_WORDS)
    except OSError as error:
        raise BardError(f"{path}: {error.strerror or error}") from error
    except Exception as error:  # gensim raises arbitrary exception types for a malformed file.
        raise BardError(f"{path}: not a valid, complete fastText .vec or .bin file") from error
    return WordEmbeddings(table, table.vector_size)
