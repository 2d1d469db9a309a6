"""Full-text search over library entries."""

import re
from collections.abc import Iterable, Sequence

from bard_desktop.library.index import LibraryEntry, normalize_text

_QUOTED_PHRASE = re.compile(r'["“”„]([^"“”„]*)["“”„]?')


class Query:
    """A parsed query. An entry matches if it has a word that starts with each term, and each quoted phrase."""

    def __init__(self, text: str) -> None:
        phrases = filter(None, map(normalize_text, _QUOTED_PHRASE.findall(text)))
        # A script such as Chinese has no spaces between words, so its terms can match inside a run of letters.
        words = [
            word if word[0] >= "\u0e00" else f" {word}"
            for word in normalize_text(_QUOTED_PHRASE.sub(" ", text)).split()
        ]
        self.terms = list(dict.fromkeys([*phrases, *words]))
        self._phrase = normalize_text(text)

    def filter_entries(self, entries: Iterable[LibraryEntry]) -> list[LibraryEntry]:
        """Return the matching `entries`: title matches, then phrase matches, then the rest, each in the given order."""
        matches = list(entries)
        for term in self.terms:
            matches = [entry for entry in matches if term in entry.search_text]
        return sorted(matches, key=self._rank_entry) if self.terms else matches

    def find_best_row(self, texts: Sequence[str]) -> int | None:
        """Return the first index in `texts` that matches the whole query or else the most terms, or None."""
        scores = [
            (self._phrase in text, sum(word in text for word in self._get_row_terms()))
            for text in map(normalize_text, texts if self.terms else ())
        ]
        best_score = max(scores, default=(False, 0))
        return scores.index(best_score) if any(best_score) else None

    def get_excerpt(self, entry: LibraryEntry) -> str:
        """Return the row or note of `entry` that best matches, or else its first line."""
        texts = f"{entry.text}\n{entry.notes}".split("\n") if self.terms else []
        row = self.find_best_row(texts)
        return entry.first_line if row is None else texts[row].strip()

    def _get_row_terms(self) -> list[str]:
        """Return `terms` with each phrase split into words, because a phrase can span rows."""
        return [word for term in self.terms for word in re.findall(r" ?\S+", term)]

    def _rank_entry(self, entry: LibraryEntry) -> int:
        if all(term in entry.search_title for term in self.terms):
            return int(entry.search_title != self._phrase)
        return 2 if self._phrase in entry.search_text else 3
