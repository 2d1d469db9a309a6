import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from bard_desktop.cli import main
from bard_desktop.cli.commands import style
from bard_desktop.common.errors import JobCancelledError
from bard_desktop.evaluation.ablation import AblatedEngine
from bard_desktop.generation.requests import ContinueRequest, GenerationOptions
from bard_desktop.poem.model import Brief, Poem
from bard_desktop.training import voice_trainer
from bard_desktop.ui.dialogs.voices import dialog


@pytest.fixture
def updated_model(small_model, released_voice, tmp_path, monkeypatch):
    """Return `small_model` with a bundled adapter that is not the base adapter of `released_voice`."""
    directory = shutil.copytree(released_voice.get_adapter_directory(small_model.name), tmp_path / "bundled")
    spec = replace(small_model, adapter=str(directory))
    for module in (style, dialog):
        monkeypatch.setattr(module, "find_model", lambda name: spec)
    return spec


def test_released_voice_is_current_for_model_without_bundled_adapter(released_voice, small_model):
    assert str(released_voice.read_training_state(small_model)).startswith("trained; loss on 2 held-out poems")


def test_released_voice_generates_with_its_adapter_over_new_base_adapter(released_voice, updated_model):
    engine = AblatedEngine(updated_model, True, True, print)
    poem = Poem(form="free", brief=Brief(author="Canal"))

    def predict_logprobs():
        model = engine.create_context(poem, GenerationOptions()).model
        return np.array(model.predict(model.retain_contexts([released_voice.header.format_text()]))[0])

    logprobs = predict_logprobs()
    (line,) = engine.continue_poem(ContinueRequest(poem, extent="line", options=GenerationOptions(seed=0)))
    assert line.text.strip()
    engine._uses_voice_adapters = False
    assert np.abs(predict_logprobs() - logprobs).max() > 0.01


def test_style_train_retrains_released_voice_and_keeps_adapter_until_complete(
    released_voice, updated_model, monkeypatch, capsys
):
    config = replace(voice_trainer.TRAINING_CONFIG, layer_fraction=0.1, learning_rate=2e-3)
    monkeypatch.setattr(voice_trainer, "TRAINING_CONFIG", config)
    monkeypatch.setattr(voice_trainer, "_MAX_EPOCH_COUNT", 1)
    weights_file = released_voice.get_adapter_directory(updated_model.name) / "adapter_model.safetensors"
    old_weights, old_poems = weights_file.read_bytes(), released_voice.poems_file.read_bytes()
    training_directory = released_voice.get_training_directory(updated_model.name)
    # A plan and checkpoint as the released version leaves them. Resuming from them would skip all training.
    stale_checkpoint = shutil.copytree(weights_file.parent, training_directory / "checkpoints" / "checkpoint-9")
    (stale_checkpoint / "trainer_state.json").write_text('{"global_step": 9}')
    (training_directory / "plan.json").write_text('{"train": [], "held out": [], "loss": 0.0}')
    assert main(["style", "list"]) == 0
    assert "run: bard style train Canal" in capsys.readouterr().out

    def cancel_after_first_step(progress):
        if (training_directory / "checkpoints" / "checkpoint-1").exists():
            raise JobCancelledError

    with pytest.raises(JobCancelledError):
        voice_trainer.train_voice(released_voice, updated_model, cancel_after_first_step)
    state = released_voice.read_training_state(updated_model)
    assert (state.is_outdated, state.is_resumable, stale_checkpoint.exists()) == (True, True, False)
    assert weights_file.read_bytes() == old_weights

    assert main(["style", "train", "Canal", "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["trained"], record["outdated"]) == (True, False)
    assert weights_file.read_bytes() != old_weights
    assert released_voice.poems_file.read_bytes() == old_poems


def test_voice_dialog_offers_to_retrain_released_voice(updated_model, qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.executable", str(tmp_path / "no-such-program"))
    voice_dialog = dialog.VoiceDialog(lambda: "")
    qtbot.addWidget(voice_dialog)
    voice_dialog.show()
    assert voice_dialog.outdated_label.isVisible()
    assert voice_dialog.train_button.text() == "Re&train"
    voice_dialog.train_button.click()
    qtbot.waitUntil(lambda: voice_dialog.status_label.text().endswith("still works from its earlier training."))
