"""The `Voice` value type, the bundled voices, and voice name matching."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bard_desktop.common.json_files import read_json
from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.prompts import PromptHeader

STANZAS_FILE = RESOURCES_DIRECTORY / "stanzas.json"


@dataclass(frozen=True)
class Voice:
    """The properties of a voice that generation uses. `store.UserVoice` manages the files of a user voice."""

    name: str
    description: str
    header: PromptHeader
    archaic: bool = False
    """Whether its vocabulary includes archaic words such as "thou" and "o'er"."""
    aliases: tuple[str, ...] = ()
    poems_file: Path | None = None
    """The JSON Lines file of example poems, or None for a bundled voice."""
    stanza_counts: tuple[tuple[str, int], ...] = ()
    """The name and poem count of each of the poet's most frequent stanza forms. Empty if the voice has none."""

    @property
    def is_bundled(self) -> bool:
        return self.poems_file is None


@cache
def load_bundled_voices() -> tuple[Voice, ...]:
    stanza_counts = read_json(STANZAS_FILE)["poets"]
    return tuple(
        Voice(
            entry["name"],
            entry["about"],
            PromptHeader(entry.get("author", entry["name"]), entry.get("dates", ""), entry.get("country", "")),
            entry["archaic"],
            tuple(entry.get("aliases", ())),
            stanza_counts=tuple(stanza_counts.get(entry["name"], {}).items()),
        )
        for entry in read_json(RESOURCES_DIRECTORY / "voices.json")
    )


def match_voices(name: str, voices: Sequence[Voice]) -> list[Voice]:
    """Return the first of `voices` with `name` as its name or alias, or else those with it as their surname.

    Case is ignored. Among surname matches, bundled voices take precedence over user voices.
    """
    query = normalize_voice_name(name)
    name_matches = [voice for voice in voices if query in map(normalize_voice_name, (voice.name, *voice.aliases))]
    surname_matches = [voice for voice in voices if normalize_voice_name(voice.name).endswith(f" {query}")]
    return name_matches[:1] or [voice for voice in surname_matches if voice.is_bundled] or surname_matches


def slugify_name(name: str) -> str:
    """Return the adapter directory name for a voice or model `name`."""
    return "".join(character if character.isalnum() else "-" for character in name)


def normalize_voice_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace(".", " ").split())
