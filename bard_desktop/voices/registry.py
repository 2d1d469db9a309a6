"""Lookup of voices and their adapters, across the bundled voices and the user's voices."""

from pathlib import Path

from bard_desktop.common.errors import BardError
from bard_desktop.voices.store import UserVoice, load_user_voices
from bard_desktop.voices.voice import Voice, load_bundled_voices, match_voices, slugify_name

DEFAULT_VOICE = "Contemporary"
THEMES = (
    "Mysticism", "Childhood", "God", "Love", "Life", "Art", "Poetry", "Sadness", "Despair", "Depression", "Death",
    "Religion", "Nature", "Beauty", "Aging", "Desire", "Travel", "Dreams", "Birth", "War", "Failure", "Immortality",
    "Fantasy",
)  # fmt: skip
"""The theme categories of Sawicki et al."""


def list_voices() -> tuple[Voice, ...]:
    return (*load_bundled_voices(), *load_user_voices().values())


def find_voice(name: str) -> Voice:
    """Return the voice that matches `name`, or the default if it is empty. Raises BardError unless exactly one does."""
    voices = list_voices()
    matches = match_voices(name or DEFAULT_VOICE, voices)
    if len(matches) != 1:
        raise BardError(f'no voice is called "{name}": choose from {", ".join(voice.name for voice in voices)}')
    return matches[0]


def get_bundled_adapter_directory(voice: Voice, model_adapter_directory: Path) -> Path:
    """Return the path, which may not exist, of the adapter of a bundled `voice` for the given model adapter."""
    return model_adapter_directory / "voices" / slugify_name(voice.name)


def find_voice_adapter(voice: Voice, model_name: str, model_adapter_directory: Path | None) -> Path | None:
    """Return the directory of the adapter of `voice` for the model `model_name`, or None if it has none."""
    if voice.is_bundled:
        directory = model_adapter_directory and get_bundled_adapter_directory(voice, model_adapter_directory)
    else:
        directory = UserVoice.from_name(voice.name).get_adapter_directory(model_name)
    return directory if directory and directory.is_dir() else None
