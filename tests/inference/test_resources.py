"""Memory checks, and the CPU fallback of training and evaluation with small real models and a simulated GPU."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import torch
import transformers

from bard_desktop.common.errors import BardError, JobCancelledError
from bard_desktop.evaluation.classifiers import classify_passages
from bard_desktop.inference import resources
from bard_desktop.inference.catalog import ModelSpec
from bard_desktop.inference.device import FULL_PRECISION, Device
from bard_desktop.training.voice_trainer import train_voice
from bard_desktop.voices.importer import import_poems
from bard_desktop.voices.store import UserVoice

SAMPLE_DIRECTORY = Path(__file__).parents[1] / "voices" / "samples" / "canal"
# No machine has this device index, so torch raises a real error on first use.
BROKEN_GPU = Device("cuda:99", torch.float16, torch.float16)
MODEL_SIZES = {
    "vocab_size": 49152,
    "hidden_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 128,
}


@pytest.fixture(autouse=True)
def select_broken_gpu(monkeypatch):
    monkeypatch.setattr(resources, "select_device", lambda: BROKEN_GPU)


def save_random_model(model_class, small_model, directory):
    torch.manual_seed(0)
    model_class(model_class.config_class(**MODEL_SIZES)).save_pretrained(directory)
    tokenizer = transformers.AutoTokenizer.from_pretrained(small_model.find_local_directory())
    tokenizer.pad_token = tokenizer.eos_token
    tokenizer.save_pretrained(directory)
    return directory


def test_require_free_memory_checks_only_cpu(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2e9))
    resources.require_free_memory(FULL_PRECISION, 2e9, "the model")
    resources.require_free_memory(BROKEN_GPU, 3e9, "the model")
    with pytest.raises(BardError, match=r"the model needs about 3\.0 GB of memory, and 2\.0 GB is free"):
        resources.require_free_memory(FULL_PRECISION, 3e9, "the model")


@pytest.mark.parametrize(
    ("error", "expected_devices"),
    [(JobCancelledError(), ["cuda:99"]), (BardError("invalid"), ["cuda:99"]), (TypeError(), ["cuda:99", "cpu"])],
)
def test_run_with_cpu_fallback_retries_only_unexpected_errors_once(error, expected_devices):
    device_names = []

    def raise_error(device):
        device_names.append(device.name)
        raise error

    with pytest.raises(type(error)):
        resources.run_with_cpu_fallback(raise_error, lambda message: None)
    assert device_names == expected_devices


def test_run_with_cpu_fallback_handles_failed_device_detection(monkeypatch):
    def raise_error():
        raise AssertionError("invalid device")

    monkeypatch.setattr(resources, "select_device", raise_error)
    messages = []
    assert resources.run_with_cpu_fallback(lambda device: device.name, messages.append) == "cpu"
    assert messages == ["The graphics card failed (invalid device), so Bard is going on with the CPU."]


def test_train_voice_resumes_on_cpu_after_gpu_error(small_model, tmp_path, monkeypatch):
    spec = ModelSpec(str(save_random_model(transformers.LlamaForCausalLM, small_model, tmp_path / "model")))
    user_voice, messages, reports = UserVoice.from_name("Canal"), [], []
    poems = import_poems([SAMPLE_DIRECTORY]).poems
    user_voice.create_from_poems([replace(poem, theme="Life", summary="A canal.") for poem in poems])

    def cancel_at_checkpoint(progress):
        if (user_voice.get_training_directory(spec.name) / "checkpoints" / "checkpoint-7").exists():
            raise JobCancelledError

    with pytest.raises(JobCancelledError):
        train_voice(user_voice, spec, cancel_at_checkpoint, messages.append)
    monkeypatch.setattr("peft.peft_model.infer_device", lambda: BROKEN_GPU.name)
    result = train_voice(user_voice, spec, reports.append, messages.append)
    assert result == user_voice.read_training_state(spec).current_result
    assert sum(report.stage == "Training" for report in reports) == 1 + 2
    assert len(messages) == 2 and all("going on with the CPU" in message for message in messages)


def test_classify_passages_falls_back_to_cpu(small_model, tmp_path):
    directory, messages = save_random_model(transformers.BertModel, small_model, tmp_path / "encoder"), []
    training_passages = [("tide gull rope salt", 0), ("barn hay plough ewe", 1)] * 4
    assert classify_passages(directory, training_passages, ["barn hay", "tide gull"], 0, messages.append) == [1, 0]
    assert len(messages) == 1 and "going on with the CPU" in messages[0]
