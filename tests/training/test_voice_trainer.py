from dataclasses import replace
from pathlib import Path

import pytest
import torch

from bard_desktop.common.errors import JobCancelledError
from bard_desktop.generation.decoding.predictors import compute_token_logprobs
from bard_desktop.generation.requests import GenerationOptions
from bard_desktop.inference.lora import read_adapter
from bard_desktop.poem.model import Brief, Poem
from bard_desktop.training import voice_trainer
from bard_desktop.training.progress import ProgressTracker
from bard_desktop.voices.corpus import PoemRecord
from bard_desktop.voices.importer import import_poems
from bard_desktop.voices.registry import THEMES
from bard_desktop.voices.store import UserVoice

CANAL = Path(__file__).parents[1] / "voices" / "samples" / "canal"


def create_cancelling_callback(step, checkpoint_directory):
    def report_progress(progress):
        if (checkpoint_directory / f"checkpoint-{step}").exists():
            raise JobCancelledError

    return report_progress


def test_train_voice_resumes_without_pickle_and_increases_likelihood(small_model, engine, monkeypatch):
    poems = import_poems([CANAL]).select_by_author()
    user_voice = UserVoice.from_name("Canal")
    user_voice.create_from_poems([replace(poems[0], theme="Mine"), *poems[1:]])
    checkpoint_directory = user_voice.get_training_directory(small_model.name) / "checkpoints"
    with pytest.raises(JobCancelledError):
        voice_trainer.train_voice(user_voice, small_model, create_cancelling_callback(7, checkpoint_directory))
    first, *labelled = user_voice.read_poems()
    assert first.theme == "Mine"
    assert all(poem.theme in THEMES and len(poem.summary.split()) > 4 for poem in labelled)
    assert not user_voice.get_adapter_directory(small_model.name).exists()
    assert "unfinished" in str(user_voice.read_training_state(small_model))

    checkpoint_adapter = read_adapter(checkpoint_directory / "checkpoint-7")
    # Simulate a process that was killed while saving a checkpoint.
    (checkpoint_directory / "checkpoint-8").mkdir()
    (checkpoint_directory / "checkpoint-8" / "adapter_model.safetensors").write_bytes(b"\x10\x00")
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("a pickle was loaded"))
    reports = []
    result = voice_trainer.train_voice(user_voice, small_model, reports.append)
    assert sum(report.stage == "Training" for report in reports) == 1 + 2
    assert reports[0].fraction > 0.5
    assert reports[-1].fraction == pytest.approx(1)
    assert result.loss_after < result.loss_before - 0.15
    assert not user_voice.get_training_directory(small_model.name).exists()
    final_adapter = read_adapter(user_voice.get_adapter_directory(small_model.name))
    up_weights = [
        torch.cat([up.flatten() for _, up in adapter.values()]) for adapter in (checkpoint_adapter, final_adapter)
    ]
    assert torch.cosine_similarity(*up_weights, dim=0) > 0.9
    assert up_weights[1].norm() > up_weights[0].norm()

    def compute_log_likelihood(voice):
        model = engine.create_context(Poem(brief=Brief(author=voice)), GenerationOptions()).model
        (context,) = model.retain_contexts([user_voice.header.format_text()])
        return sum(
            compute_token_logprobs(
                model, [(context, model.tokenizer.encode("and the snow, friend —\nand the door ajar —\n"))]
            )[0]
        )

    assert compute_log_likelihood("Canal") > compute_log_likelihood("Contemporary") + 1


def test_get_poem_segment_advances_with_epoch():
    poem = PoemRecord("\n".join(f"line {index} has five words" for index in range(80)), title="Long")
    assert voice_trainer._get_poem_segment(poem, 0) == poem
    assert voice_trainer._get_poem_segment(poem, 1).text.startswith("line 34 ")
    assert voice_trainer._get_poem_segment(PoemRecord("A short one."), 1) == PoemRecord("A short one.")


def test_progress_tracker_estimates_from_current_throughput(monkeypatch):
    clock, reports = [0], []
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    tracker = ProgressTracker(100, 40, reports.append)
    clock[0] = 500
    tracker.begin_stage("Training")
    clock[0] = 560
    tracker.record_work(10)
    assert [str(report) for report in reports] == ["Loading the model…", "Training…", "Training: about 5 minutes left"]
    assert reports[-1].fraction == 0.5
