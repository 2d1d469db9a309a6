"""Queries and updates the user's stress corrections for individual words."""

from dataclasses import dataclass, replace

from bard_desktop.poem.rows import TextPosition
from bard_desktop.prosody.pronunciation.syllabification import compute_syllable_spans
from bard_desktop.prosody.scansion.scanner import Correction
from bard_desktop.prosody.tokenizer import normalize_word, split_words
from bard_desktop.ui.document.poem_document import PoemDocument


def find_corrected_word_indices(text: str, corrections: tuple[Correction, ...]) -> list[int]:
    """Return the indices of the words in `text` that have an entry in `corrections`."""
    if not corrections:
        return []
    corrected_keys = {(normalize_word(correction.word), correction.occurrence) for correction in corrections}
    words = [normalize_word(word.text) for word in split_words(text)]
    return [index for index, word in enumerate(words) if (word, words[:index].count(word)) in corrected_keys]


@dataclass(frozen=True)
class ScannedWord:
    """A word of `document` with its current stress pattern, and the index of one selected syllable."""

    document: PoemDocument
    row: int
    text: str
    occurrence: int
    stress: str
    syllable_index: int

    @classmethod
    def from_position(cls, document: PoemDocument, position: TextPosition) -> ScannedWord | None:
        """Return the word whose syllable is at or before `position`, or None if the row has no syllables."""
        document.complete_analysis()
        row_analysis = document.analysis.get_analysis_for_row(position.row).rows[position.row]
        if row_analysis is None or not row_analysis.scansion.syllables:
            return None
        syllables = row_analysis.scansion.syllables
        selected = next(
            (syllable for syllable in reversed(syllables) if syllable.start <= position.column), syllables[0]
        )
        word_syllables = [syllable for syllable in syllables if syllable.word_index == selected.word_index]
        *preceding_words, word = split_words(document.texts[position.row])[: selected.word_index + 1]
        occurrence = sum(normalize_word(preceding.text) == normalize_word(word.text) for preceding in preceding_words)
        stress = "".join("01"[preceding.stressed and not preceding.promoted] for preceding in word_syllables)
        return cls(document, position.row, word.text, occurrence, stress, word_syllables.index(selected))

    def list_stress_patterns(self) -> dict[str, str]:
        """Return each stress pattern of the word with its respelling, such as {"10": "REC-ord", "01": "re-CORD"}."""
        respellings: dict[str, str] = {}
        for pronunciation in self.document.pronouncer.get_verse_pronunciations(self.text):
            parts = [
                self.text[start:end].lower() for start, end in compute_syllable_spans(self.text, pronunciation.phones)
            ]
            for stress in ("1", "0") if len(pronunciation.stress) == 1 else (pronunciation.stress.replace("2", "0"),):
                cased_parts = (
                    part.upper() if digit == "1" else part for part, digit in zip(parts, stress, strict=False)
                )
                respellings.setdefault(stress, "-".join(cased_parts))
        return respellings

    def toggle_stress(self) -> None:
        """Toggle the selected syllable's stress. The only stress of a polysyllable moves to the next syllable."""
        digits, selected_index = list(self.stress), self.syllable_index
        if len(digits) == 1 or (digits[selected_index] == "1" and digits.count("1") > 1):
            digits[selected_index] = "10"[digits[selected_index] == "1"]
        else:
            stressed_index = selected_index if digits[selected_index] == "0" else (selected_index + 1) % len(digits)
            digits = ["01"[index == stressed_index] for index in range(len(digits))]
        self.set_stress("".join(digits))
        self.document.messages.post_message(
            f"The stress of “{self.text}” is now yours. Right-click it to leave it to Bard again."
        )

    def cycle_stress_pattern(self) -> None:
        respellings = self.list_stress_patterns()
        patterns = list(respellings)
        pattern = patterns[(patterns.index(self.stress) + 1) % len(patterns) if self.stress in patterns else 0]
        if pattern == self.stress:
            self.document.messages.post_message(
                f"Bard knows one reading of “{self.text}”. Add another in your dictionary."
            )
        else:
            self.set_stress(pattern)
            self.document.messages.post_message(f"“{self.text}” is now read as {respellings[pattern]}.")

    def set_stress(self, stress: str | None) -> None:
        """Store `stress` as the correction for this word in this row. None removes the correction."""
        line, key = self.document.rows[self.row].line, (normalize_word(self.text), self.occurrence)
        retained = tuple(
            correction
            for correction in line.corrections
            if (normalize_word(correction.word), correction.occurrence) != key
        )
        added = (Correction(*key, stress),) if stress else ()
        self.document.set_line(self.row, replace(line, corrections=retained + added))
