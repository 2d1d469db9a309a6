"""GPU failures, simulated around a real model that runs on the CPU."""

import copy
import json

import pytest
import torch

from bard_desktop import engine as engine_module
from bard_desktop.cli import main
from bard_desktop.common.errors import JobCancelledError
from bard_desktop.engine import GenerationEngine
from bard_desktop.generation.requests import ContinueRequest, GeneratedLine, LineRequest
from bard_desktop.poem.model import Line, Poem

MISSING_KERNEL_ERROR = RuntimeError("CUDA error: no kernel image is available for execution on the device\nDetails")


@pytest.fixture
def simulate_gpu(engine, monkeypatch):
    """Return a function that makes CUDA raise `error` at `stage`, and returns the names of the devices loaded."""

    def simulate_failure(stage, error):
        device_names = []

        def raise_error(*args, **kwargs):
            raise error

        def load_model(name, directory, adapter, device, raise_if_cancelled, cache_directory):
            device_names.append(device.name)
            if device.name == "cpu":
                return engine.model
            if stage == "load":
                raise error
            model = copy.copy(engine.model)
            model.device, model.copy_to_device, model.predict = device, engine.model.copy_to_device, raise_error
            return model

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", raise_error if stage == "detect" else lambda **_: False)
        monkeypatch.setattr(engine_module, "LanguageModel", load_model)
        return device_names

    return simulate_failure


@pytest.fixture
def run_line_command(small_model, sonnet, tmp_path, capsys):
    def run_command(*options):
        path = tmp_path / "poem.txt"
        path.write_text("\n".join(sonnet[:2]))
        assert main(["line", str(path), "2", "--count", "1", "--model", small_model.name, "--json", *options]) == 0
        output, messages = capsys.readouterr()
        assert json.loads(output)["candidates"]
        return messages

    return run_command


@pytest.mark.parametrize(
    ("stage", "error"),
    [
        ("detect", AssertionError("invalid device")),
        ("load", TypeError("no float64")),
        ("predict", MISSING_KERNEL_ERROR),
    ],
)
def test_line_command_falls_back_to_cpu(stage, error, simulate_gpu, run_line_command):
    device_names = simulate_gpu(stage, error)
    messages = run_line_command()
    assert f"failed ({str(error).splitlines()[0]}), so Bard is going on with the CPU" in messages
    assert device_names[-1] == "cpu"


def test_device_option_selects_cpu(simulate_gpu, run_line_command):
    device_names = simulate_gpu("load", MISSING_KERNEL_ERROR)
    assert "CPU" not in run_line_command("--device", "cpu")
    assert device_names == ["cpu"]


def test_engine_reports_unavailable_device(simulate_gpu, small_model, monkeypatch):
    device_names, messages = simulate_gpu("load", MISSING_KERNEL_ERROR), []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    GenerationEngine(small_model, notify_user=messages.append, device_name="cuda")
    assert (device_names, messages) == (["cpu"], ["No CUDA device is available, so Bard is using the CPU."])


def test_continue_poem_falls_back_after_failed_prefetch(simulate_gpu, small_model):
    device_names, messages = simulate_gpu("predict", MISSING_KERNEL_ERROR), []
    gpu_engine = GenerationEngine(small_model, notify_user=messages.append)
    gpu_engine.prefetch_request(LineRequest(Poem(), 0), 1)
    assert next(gpu_engine.continue_poem(ContinueRequest(Poem(), quick=True))).text
    assert device_names == ["cuda", "cpu"] and len(messages) == 1


def test_continue_poem_finishes_after_gpu_error_in_revision(simulate_gpu, small_model, sonnet, monkeypatch):
    def fail_after_last_line(context, request):
        yield GeneratedLine(13, sonnet[13])
        raise MISSING_KERNEL_ERROR

    device_names = simulate_gpu("predict", MISSING_KERNEL_ERROR)
    monkeypatch.setattr(engine_module, "continue_poem", fail_after_last_line)
    request = ContinueRequest(Poem(lines=tuple(map(Line, sonnet[:13])), form="shakespearean"))
    assert list(GenerationEngine(small_model).continue_poem(request)) == [GeneratedLine(13, sonnet[13])]
    assert device_names == ["cuda", "cpu"]


def test_engine_does_not_fall_back_to_cpu_on_cancellation(simulate_gpu, small_model):
    device_names = simulate_gpu("predict", JobCancelledError())
    with pytest.raises(JobCancelledError):
        GenerationEngine(small_model).suggest_lines(LineRequest(Poem(), 0))
    assert device_names == ["cuda"]
