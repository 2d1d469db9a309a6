"""Converts a scansion to a sequence of timed taps, with equal intervals between its beats."""

import re
from dataclasses import dataclass

from bard_desktop.prosody.scansion.scanner import Scansion, Syllable

_CAESURA_DURATION = 0.5  # in beat intervals


@dataclass(frozen=True, slots=True)
class Tap:
    syllable: Syllable
    onset: float  # in seconds

    @property
    def strength(self) -> float:
        """The relative amplitude: highest for a stressed beat, and lowest for an unstressed offbeat."""
        if self.syllable.beat:
            return 1.0 if self.syllable.stressed and not self.syllable.promoted else 0.6
        return 0.5 if self.syllable.stressed else 0.22


def schedule_taps(scansion: Scansion, beat_interval: float) -> list[Tap]:
    """Return one tap per syllable. Offbeats divide `beat_interval` (seconds) evenly. A caesura adds a pause."""
    taps, onset = [], 0.0
    for group in re.finditer("10*|0+", scansion.beats):
        duration = beat_interval / (len(group[0]) + group[0].startswith("0"))
        for index in range(*group.span()):
            onset += _CAESURA_DURATION * beat_interval * (index == scansion.caesura)
            taps.append(Tap(scansion.syllables[index], onset))
            onset += duration
    return taps
