import json

import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.inference.catalog import ModelSpec
from bard_desktop.voices.corpus import PoemRecord
from bard_desktop.voices.registry import find_voice, find_voice_adapter
from bard_desktop.voices.store import (
    UserVoice,
    VoiceExistsError,
    get_user_voices_directory,
    list_user_voices,
)
from bard_desktop.voices.training_state import TrainingResult

MODERN_POEMS = [PoemRecord("The bus is late again.\u2028It rains.", title="Bus")]
ARCHAIC_POEMS = [PoemRecord("Thou art the lamp that o'er the water swings.")]


def test_create_from_poems_registers_voice():
    UserVoice.from_name("  Zoë /  <b>").create_from_poems(MODERN_POEMS)
    UserVoice.from_name("Old").create_from_poems(ARCHAIC_POEMS)
    assert UserVoice.from_name("zoë / <B>").read_poems() == MODERN_POEMS
    assert not find_voice("Zoë / <b>").archaic
    assert find_voice("old").archaic


def test_read_poems_reads_format_version_1():
    directory = get_user_voices_directory() / "any-name"
    directory.mkdir(parents=True)
    (directory / "voice.json").write_text('{"format": 1, "name": "Mine", "about": "Mine.", "archaic": false}')
    (directory / "poems.jsonl").write_text('{"text": "A line.", "title": "T", "theme": "Art", "summary": "S"}\n')
    assert UserVoice.from_name("mine").read_poems() == [PoemRecord("A line.", title="T", theme="Art", summary="S")]


def test_create_from_poems_overwrites_only_with_replace():
    user_voice = UserVoice.from_name("Mine")
    user_voice.create_from_poems(MODERN_POEMS)
    user_voice.get_adapter_directory("model").mkdir(parents=True)
    user_voice.create_from_poems(MODERN_POEMS)
    with pytest.raises(VoiceExistsError):
        UserVoice.from_name("MINE").create_from_poems(ARCHAIC_POEMS)
    assert user_voice.read_poems() == MODERN_POEMS
    assert user_voice.get_adapter_directory("model").is_dir()
    user_voice.create_from_poems(ARCHAIC_POEMS, replace=True)
    assert user_voice.read_poems() == ARCHAIC_POEMS
    assert not user_voice.get_adapter_directory("model").exists()


def test_create_from_poems_preserves_newer_format():
    user_voice = UserVoice.from_name("Mine")
    user_voice.create_from_poems(MODERN_POEMS)
    (user_voice.directory / "voice.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(VoiceExistsError):
        UserVoice.from_name("Mine").create_from_poems(MODERN_POEMS)


def test_create_from_poems_preserves_voice_on_write_failure(monkeypatch):
    user_voice = UserVoice.from_name("Mine")
    user_voice.create_from_poems(MODERN_POEMS)

    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", raise_disk_full)
    with pytest.raises(BardError, match="disk is full"):
        user_voice.create_from_poems(ARCHAIC_POEMS, replace=True)
    assert list_user_voices() == [user_voice]
    assert user_voice.read_poems() == MODERN_POEMS


@pytest.mark.parametrize("name", ["", " ", "..", "x" * 61, "a\x00b", "whitman", "Lord Byron", "Contemporary"])
def test_from_name_rejects_invalid_or_reserved_name(name):
    with pytest.raises(BardError):
        UserVoice.from_name(name)


def test_find_voice_prefers_bundled_voice_for_surname():
    UserVoice.from_name("Tom Hardy").create_from_poems(MODERN_POEMS)
    assert find_voice("Hardy").name == "Thomas Hardy"
    assert not find_voice("tom hardy").is_bundled


def test_remove_files_fails_while_locked():
    user_voice = UserVoice.from_name("Mine")
    user_voice.create_from_poems(MODERN_POEMS)
    with user_voice.acquire_lock(), pytest.raises(BardError, match="being trained"):
        user_voice.remove_files()
    user_voice.remove_files()
    assert list_user_voices() == []
    assert not list(get_user_voices_directory().rglob("poems.jsonl"))


def finish_training(user_voice, spec, result, weights):
    (adapter_directory := user_voice.prepare_training_directory(spec) / "adapter").mkdir()
    (adapter_directory / "weights").write_text(weights)
    with user_voice.acquire_lock():
        user_voice.finish_training(spec, adapter_directory, result)
    return user_voice.read_training_state(spec)


@pytest.fixture
def create_spec(tmp_path):
    def create_spec(weights):
        (directory := tmp_path / weights).mkdir()
        (directory / "adapter_model.safetensors").write_text(weights)
        return ModelSpec("model", adapter=str(directory))

    return create_spec


def test_finish_training_discards_adapter_if_loss_increases(create_spec):
    user_voice = UserVoice.from_name("Mine")
    user_voice.create_from_poems(MODERN_POEMS)
    state = finish_training(user_voice, create_spec("old"), TrainingResult(3.0, 3.2, 6, 2), "first")
    assert not user_voice.get_adapter_directory("model").exists()
    assert str(state).startswith("works from examples, as training did not help")
    assert user_voice.read_training_state(create_spec("new")).is_outdated


@pytest.mark.parametrize(
    ("loss_after", "expected_weights", "expected_text"), [(2.8, "second", "trained;"), (3.1, "first", "keeps its")]
)
def test_finish_training_replaces_outdated_adapter_only_if_loss_decreases(
    create_spec, loss_after, expected_weights, expected_text
):
    user_voice, new_spec = UserVoice.from_name("Mine"), create_spec("new")
    user_voice.create_from_poems(MODERN_POEMS)
    assert finish_training(user_voice, create_spec("old"), TrainingResult(3.0, 2.9, 6, 2), "first").current_result
    assert user_voice.read_training_state(new_spec).is_outdated
    state = finish_training(user_voice, new_spec, TrainingResult(3.0, loss_after, 6, 2), "second")
    assert (state.current_result.loss_after, state.is_resumable) == (loss_after, False)
    assert str(state).startswith(expected_text)
    assert (user_voice.get_adapter_directory("model") / "weights").read_text() == expected_weights


def test_prepare_training_directory_keeps_only_checkpoints_of_same_base_adapter(create_spec):
    user_voice, old_spec, new_spec = UserVoice.from_name("Mine"), create_spec("old"), create_spec("new")
    user_voice.create_from_poems(MODERN_POEMS)
    (checkpoint_directory := user_voice.prepare_training_directory(old_spec) / "checkpoints").mkdir()
    assert [user_voice.read_training_state(spec).is_resumable for spec in (old_spec, new_spec)] == [True, False]
    user_voice.prepare_training_directory(old_spec)
    assert checkpoint_directory.exists()
    user_voice.prepare_training_directory(new_spec)
    assert not checkpoint_directory.exists()


def test_find_voice_adapter_returns_only_existing_adapter_of_model():
    user_voice = UserVoice.from_name("Mine")
    user_voice.create_from_poems(MODERN_POEMS)
    (expected := user_voice.directory / "adapters" / "owner-model").mkdir(parents=True)
    assert find_voice_adapter(find_voice("mine"), "owner/model", None) == expected
    assert find_voice_adapter(find_voice("mine"), "owner/other", None) is None
