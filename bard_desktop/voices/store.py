"""Storage of user voices. Each change is written to a temporary path and renamed, so it is atomic."""

import re
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct, field
lazy from filelock import FileLock, Timeout

from bard_desktop.common.atomic_write import write_atomically
from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import (
    JsonFormatError,
    encode_json,
    encode_json_lines,
    read_json,
)
from bard_desktop.common.paths import get_user_directory
from bard_desktop.prompts import PromptHeader
from bard_desktop.prosody.tokenizer import normalize_word, split_words
from bard_desktop.voices.base_adapter import compute_base_digest, has_base_digest, write_base_digest
from bard_desktop.voices.bundled_poems import translate_read_errors
from bard_desktop.voices.corpus import PoemRecord, read_records
from bard_desktop.voices.training_state import (
    TrainingResult,
    TrainingState,
    read_training_result,
    write_training_result,
)
from bard_desktop.voices.voice import Voice, load_bundled_voices, match_voices, normalize_voice_name, slugify_name
lazy from bard_desktop.inference.catalog import ModelSpec
lazy from bard_desktop.prosody.words.vocabulary import load_vocabulary

MAX_NAME_LENGTH = 60
_VOICE_FILE = "voice.json"
_VOICE_FORMAT_VERSION = 1
_MIN_ARCHAIC_FRACTION = 0.002
"""A voice is archaic if at least this fraction of its words are, such as "thou" and "o'er"."""


class VoiceExistsError(BardError):
    """A voice with this name exists and has different poems. It was not modified."""


class _VoiceSchema(Struct):
    format_version: int = field(name="format")
    name: str = field(name="name")
    description: str = field(name="about")
    archaic: bool = field(name="archaic")


@dataclass(frozen=True)
class UserVoice:
    """The directory of a user voice: its metadata, poems, adapters and training state. It may not exist yet."""

    name: str
    directory: Path

    @classmethod
    def from_name(cls, name: str) -> UserVoice:
        """Return the voice called `name`, or a new one that does not exist yet. Raises BardError if `name` is
        invalid."""
        name, key = " ".join(name.split()), normalize_voice_name(name)
        for user_voice in list_user_voices():
            if normalize_voice_name(user_voice.name) == key:
                return user_voice
        if not (any(map(str.isalnum, name)) and name.isprintable()) or len(name) > MAX_NAME_LENGTH:
            raise BardError(f"a voice's name needs a letter or digit, and at most {MAX_NAME_LENGTH} characters")
        if bundled_matches := match_voices(name, load_bundled_voices()):
            raise BardError(f'"{name}" is the name of a voice that comes with Bard ({bundled_matches[0].name})')
        slug = re.sub(r"[^a-z0-9]+", "-", key).strip("-")[:30] or "style"
        return cls(name, get_user_voices_directory() / f"{slug}-{zlib.crc32(key.encode()):08x}")

    @property
    def exists(self) -> bool:
        return self.directory.is_dir()

    @property
    def description(self) -> str:
        voice = load_user_voices().get(self)
        return voice.description if voice else ""

    @property
    def poems_file(self) -> Path:
        return self.directory / "poems.jsonl"

    @property
    def header(self) -> PromptHeader:
        return PromptHeader(self.name)

    def get_adapter_directory(self, model_name: str) -> Path:
        return self.directory / "adapters" / slugify_name(model_name)

    def get_training_directory(self, model_name: str) -> Path:
        """Return the directory for the plan and checkpoints of unfinished training on `model_name`."""
        return self.directory / "training" / slugify_name(model_name)

    def read_poems(self) -> list[PoemRecord]:
        with translate_read_errors(self.poems_file):
            return read_records(self.poems_file)

    def save_poems(self, poems: Sequence[PoemRecord]) -> None:
        write_atomically(self.poems_file, encode_json_lines(poem.to_dict() for poem in poems))

    def read_training_state(self, spec: ModelSpec) -> TrainingState:
        """Return the training state for the model `spec`. A result for its current base adapter takes precedence."""
        adapter_directory = self.get_adapter_directory(spec.name)
        training_directory = self.get_training_directory(spec.name)
        directories = [directory for directory in (adapter_directory, training_directory) if directory.is_dir()]
        current_directories = [
            directory for directory in directories if has_base_digest(directory, compute_base_digest(spec))
        ]
        current_result = next(filter(None, map(read_training_result, current_directories)), None)
        result = current_result or next(filter(None, map(read_training_result, directories)), None)
        return TrainingState(
            result,
            has_adapter=adapter_directory in directories,
            is_outdated=bool(result and not current_result),
            is_resumable=training_directory in current_directories and not current_result,
        )

    def prepare_training_directory(self, spec: ModelSpec) -> Path:
        """Create and return the training directory for `spec`, emptied if it belongs to another bundled adapter."""
        directory, base_digest = self.get_training_directory(spec.name), compute_base_digest(spec)
        if directory.exists() and not has_base_digest(directory, base_digest):
            shutil.rmtree(directory)
        directory.mkdir(parents=True, exist_ok=True)
        write_base_digest(directory, base_digest)
        return directory

    def finish_training(self, spec: ModelSpec, adapter_directory: Path, result: TrainingResult) -> None:
        """Store `result` and delete the checkpoints.

        `adapter_directory` replaces the installed adapter, if any, only if `result.is_improvement`.
        """
        model_name = spec.name
        if result.is_improvement:
            write_training_result(adapter_directory, result)
            write_base_digest(adapter_directory, compute_base_digest(spec))
            self._replace_directory(adapter_directory, self.get_adapter_directory(model_name))
        else:
            write_training_result(self.get_training_directory(model_name), result)
        for subdirectory in self.get_training_directory(model_name).glob("*/"):
            shutil.rmtree(subdirectory)
        if result.is_improvement:
            shutil.rmtree(self.get_training_directory(model_name))

    def create_from_poems(self, poems: Sequence[PoemRecord], replace: bool = False) -> None:
        """Create the voice from `poems`. It is usable immediately, with the poems as prompt examples.

        Unless `replace` is true, an existing voice is kept, and VoiceExistsError is raised if its poems differ.
        """
        with self.acquire_lock():
            if self.exists and not replace:
                if self._has_poems(poems):
                    return
                raise VoiceExistsError(f'there is already a voice called "{self.name}", made from other poems')
            temporary_voice = UserVoice(self.name, self._temporary_directory / "new")
            temporary_voice.directory.mkdir(parents=True)
            temporary_voice.save_poems(poems)
            description = f"Your own style, from {len(poems)} poems."
            stored = _VoiceSchema(_VOICE_FORMAT_VERSION, self.name, description, _is_archaic(poems))
            write_atomically(temporary_voice.directory / _VOICE_FILE, encode_json(stored, indent=2))
            self._replace_directory(temporary_voice.directory, self.directory)

    def _has_poems(self, poems: Sequence[PoemRecord]) -> bool:
        try:
            texts = {poem.text for poem in poems}
            return self in list_user_voices() and texts == {poem.text for poem in self.read_poems()}
        except BardError:
            return False

    def require_existing_voice(self) -> None:
        if not self.exists:
            names = ", ".join(user_voice.name for user_voice in list_user_voices()) or "none"
            raise BardError(f'you have no voice called "{self.name}" (your voices: {names})')

    def remove_files(self) -> None:
        """Delete the voice's directory. The files that its poems were imported from are not modified."""
        self.require_existing_voice()
        with self.acquire_lock():
            self._discard_directory(self.directory)

    @property
    def _temporary_directory(self) -> Path:
        return get_user_voices_directory() / ".scratch" / self.directory.name

    def _discard_directory(self, directory: Path) -> None:
        self._temporary_directory.mkdir(exist_ok=True)
        if directory.exists():
            directory.rename(self._temporary_directory / "old")

    def _replace_directory(self, source: Path, destination: Path) -> None:
        destination.parent.mkdir(exist_ok=True)
        self._discard_directory(destination)
        source.rename(destination)

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Acquire the voice's inter-process write lock. Raises BardError on contention or an OSError in the block."""
        try:
            self._temporary_directory.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._temporary_directory}.lock", timeout=0):
                shutil.rmtree(self._temporary_directory, ignore_errors=True)
                yield
                shutil.rmtree(self._temporary_directory, ignore_errors=True)
        except Timeout as error:
            raise BardError(f'"{self.name}" is being trained: stop that first') from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise BardError(f"{error.filename or self.directory}: {error.strerror or error}") from error


def get_user_voices_directory() -> Path:
    return get_user_directory() / "styles"


def load_user_voices() -> dict[UserVoice, Voice]:
    """Return a `Voice` for each readable user voice, in order of directory name."""
    voices = {}
    for path in sorted(get_user_voices_directory().glob(f"*/{_VOICE_FILE}")):
        try:
            stored: _VoiceSchema = read_json(path, _VoiceSchema)
        except OSError, JsonFormatError:
            # One corrupt voice must not make the others unavailable.
            continue
        if stored.format_version == _VOICE_FORMAT_VERSION and stored.name.strip():
            user_voice = UserVoice(stored.name, path.parent)
            # voice.json has the command line's term, and descriptions are displayed with the window's.
            description = stored.description.replace("Your own style", "Your own voice")
            voices[user_voice] = Voice(
                user_voice.name, description, user_voice.header, stored.archaic, poems_file=user_voice.poems_file
            )
    return voices


def list_user_voices() -> list[UserVoice]:
    return list(load_user_voices())


def _is_archaic(poems: Sequence[PoemRecord]) -> bool:
    entries = [load_vocabulary().get(normalize_word(word.text)) for poem in poems for word in split_words(poem.text)]
    return sum(bool(entry and entry.archaic) for entry in entries) >= _MIN_ARCHAIC_FRACTION * len(entries)
