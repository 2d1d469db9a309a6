"""Tests and times the CUDA path on the default model's architecture. ALL WEIGHTS ARE RANDOM, so the verse is nonsense.

Only the model's config and tokenizer are read. The exit status is the number of failed sections.
"""

import argparse
import cProfile
import gc
import os
import pstats
import shutil
import sys
import tempfile
import time
import traceback
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
import torch
from safetensors.torch import save_file

from bard_desktop.common.json_files import read_json
from bard_desktop.common.memory import freeze_allocations
from bard_desktop.engine import GenerationEngine
from bard_desktop.generation.requests import ContinueRequest, GenerationOptions, LineRequest
from bard_desktop.inference import language_model
from bard_desktop.inference.backends import llama
from bard_desktop.inference.backends.cuda_graphs import GraphRecorder
from bard_desktop.inference.catalog import ModelSpec, load_manifest
from bard_desktop.inference.checkpoint import ModelCheckpoint
from bard_desktop.inference.device import FULL_PRECISION, Device, select_device
from bard_desktop.inference.environment import configure_environment
from bard_desktop.inference.language_model import LanguageModel
from bard_desktop.poem.model import Brief, Line, Poem
from bard_desktop.training.voice_trainer import train_voice
from bard_desktop.voices.bundled_poems import read_bundled_poems
from bard_desktop.voices.corpus import PoemRecord
from bard_desktop.voices.store import UserVoice

SONNET = """The ferry leaves the harbor after dark
And takes the last of summer from the town.
A man is stacking benches in the park.
The woman at the kiosk pulls it down.
We walk along the water with the dog
And count the empty houses on the hill.
The island has already turned to fog.
The little flags above the pier are still.
You ask me if I ever think of snow,
And whether we have wood enough to burn.
I say there are some things I do not know,
And some I have been meaning not to learn.
You put your hand inside my coat, and wait
While I undo the wire around the gate."""
POEM = Poem(lines=tuple(map(Line, SONNET.splitlines())), form="shakespearean")
EMPTY_SONNET = Poem(lines=(Line(),) * 14, form="shakespearean", brief=Brief(theme="winter"))
UNIGRAM_OFFSET = 2.5
"""In nats per token. It stands for what a trained model gains from the context."""
OUTLIER_MAGNITUDE = 100_000
"""The order of magnitude of one residual channel in the overflow test. float16 ends at 65,504."""


def create_random_model(tokenizer_directory, root, device_name):
    """Write a model, and adapters with the shapes of the bundled ones, under `root`. Return its spec."""
    directory, bundled_directory = root / "model", load_manifest()[0].adapter_directory
    shutil.copytree(tokenizer_directory, directory, ignore=shutil.ignore_patterns("*.safetensors*"))
    shutil.copytree(bundled_directory, root / "adapter", ignore=shutil.ignore_patterns("adapter_model.safetensors"))
    config = read_json(directory / "config.json")
    size, inner_size = config["hidden_size"], config["intermediate_size"]
    torch.manual_seed(0)

    def draw_matrix(*shape):
        return torch.randn(shape, device=device_name).mul_(shape[1] ** -0.5).bfloat16().cpu()

    shapes = {"embed_tokens": (config["vocab_size"], size)}
    norms = ["norm"]
    for layer in range(config["num_hidden_layers"]):
        shapes |= {f"layers.{layer}.self_attn.{part}_proj": (size, size) for part in "qkvo"}
        shapes |= {f"layers.{layer}.mlp.{part}_proj": (inner_size, size) for part in ("gate", "up")}
        shapes[f"layers.{layer}.mlp.down_proj"] = (size, inner_size)
        norms += [f"layers.{layer}.input_layernorm", f"layers.{layer}.post_attention_layernorm"]
    weights = {name: draw_matrix(*shape) for name, shape in shapes.items()}
    weights |= {name: torch.ones(size).bfloat16() for name in norms}
    save_file({f"model.{name}.weight": weight for name, weight in weights.items()}, directory / "model.safetensors")
    for path in (root / "adapter").rglob("adapter_config.json"):
        adapter_config, matrices = read_json(path), {}
        for name, (output_size, input_size) in shapes.items():
            if f"model.{name}".endswith(tuple(adapter_config["target_modules"])):
                prefix, rank = f"base_model.model.model.{name}", adapter_config["r"]
                matrices[f"{prefix}.lora_A.weight"] = draw_matrix(rank, input_size)
                matrices[f"{prefix}.lora_B.weight"] = draw_matrix(output_size, rank) / 8
        save_file(matrices, path.with_name("adapter_model.safetensors"))
    return ModelSpec(str(directory), adapter=str(root / "adapter"))


def print_measurement(label, value):
    print(f"  {label}: {value}", flush=True)


@contextmanager
def override_attribute(owner, name, value):
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextmanager
def record_calls(owner, name):
    """Yield a list that receives one element per call of the method `name` of the class `owner`."""
    calls, method = [], getattr(owner, name)
    with override_attribute(owner, name, lambda *arguments: calls.append(None) or method(*arguments)):
        yield calls


def measure_seconds(function, *arguments):
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


def load_model(spec, device):
    return LanguageModel(spec.name, spec.find_local_directory(), spec.adapter_directory, device)


def load_engine(spec, messages):
    with freeze_allocations():
        return GenerationEngine(spec, notify_user=messages.append)


def run_steps(model, beam_count=16, step_count=11):
    """Read the sonnet, advance `beam_count` beams by fixed tokens, and return their last distributions."""
    beams = model.retain_contexts([SONNET]) * beam_count
    for step in range(step_count):
        beams = [beam.append_tokens([1000 + 97 * step + index]) for index, beam in enumerate(beams)]
        scores = model.predict(beams)
        scores.gather_scores([0], [0])
    return scores


def compute_logprobs(model):
    return np.array(list(run_steps(model, 4, 3)))


def compute_error(actual, expected):
    """Return the relative error of log-probabilities, without the constant that all tokens share."""
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected - expected.mean(1, keepdims=True)))


def check_accuracy(spec):
    """Graphs against eager execution, and both half-precision dtypes against float32 on the CPU."""
    expected = compute_logprobs(load_model(spec, FULL_PRECISION))
    for dtype in (torch.bfloat16, torch.float16):
        for uses_graphs in (False, True):
            model = load_model(spec, Device("cuda", dtype, dtype, uses_graphs=uses_graphs))
            assert model.device.uses_graphs == uses_graphs, "the self-test disabled CUDA graphs"
            error = compute_error(compute_logprobs(model), expected)
            timings = {
                beam_count: median(measure_seconds(run_steps, model, beam_count, 20) for _ in range(5)) * 50
                for beam_count in (16, 64, 128)
            }
            steps = ", ".join(f"{milliseconds:.1f} ms for {count} beams" for count, milliseconds in timings.items())
            print_measurement(
                f"{dtype}, {'graphs' if uses_graphs else 'eager'}", f"error {error:.4f}; a step takes {steps}"
            )
            assert error < 0.1


def check_overflow(spec):
    """A residual channel beyond float16's range. Without the residual scale, it must raise and not give scores."""

    class OutlierCheckpoint(ModelCheckpoint):
        def load_weight(self, module_name):
            weight = super().load_weight(module_name)
            if module_name == "model.layers.1.mlp.down_proj":
                weight = weight.clone()
                weight[0] *= OUTLIER_MAGNITUDE
            return weight

    with override_attribute(language_model, "ModelCheckpoint", OutlierCheckpoint):
        expected = compute_logprobs(load_model(spec, Device("cuda", torch.float32, torch.float32)))
        for dtype in (torch.bfloat16, torch.float16):
            error = compute_error(compute_logprobs(load_model(spec, Device("cuda", dtype, dtype))), expected)
            print_measurement(str(dtype), f"error {error:.4f}")
            assert error < 0.2
        with override_attribute(llama, "_FLOAT16_RESIDUAL_SCALE", 1.0):
            try:
                compute_logprobs(load_model(spec, Device("cuda", torch.float16, torch.float16)))
            except FloatingPointError as error:
                print_measurement("float16 without the residual scale", f"raises “{error}”")
            else:
                raise AssertionError("the overflow was not detected")


def check_adapters(spec):
    """Switching among adapter sets must match eager execution, capture no graph and reread no context."""
    directories = sorted(path.parent for path in spec.adapter_directory.glob("voices/*/adapter_config.json"))
    adapter_sets = [{}, {directories[0]: 1.0}, {directories[0]: 1.0, directories[1]: 0.3, directories[2]: 0.7}]
    model, eager_model = (load_model(spec, replace(select_device(), uses_graphs=flag)) for flag in (True, False))
    with record_calls(GraphRecorder, "capture_graph") as captures:
        for label in ("first switch", "later switch"):
            timings, results = [], []
            for adapter_weights in adapter_sets[::-1]:
                timings.append(measure_seconds(model.set_adapters, adapter_weights))
                assert model.create_prefix(SONNET).cached == (label == "later switch")
                eager_model.set_adapters(adapter_weights)
                results.append(compute_logprobs(model))
                assert compute_error(results[-1], compute_logprobs(eager_model)) < 0.1
            assert min(compute_error(result, results[-1]) for result in results[:-1]) > 0.2, "an adapter has no effect"
            print_measurement(label, f"at most {1000 * max(timings):.0f} ms")
    assert not captures, f"{len(captures)} graphs were captured again"


@contextmanager
def limit_gpu_memory(extra_bytes):
    """Limit this process's allocator to its current reservation plus `extra_bytes`."""
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(
        (torch.cuda.memory_reserved() + extra_bytes) / torch.cuda.mem_get_info()[1]
    )
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def check_out_of_memory(spec):
    """Out of memory while loading, and while prefetching and then searching: one message, then lines from the CPU."""
    request, messages = LineRequest(POEM, 2, GenerationOptions(seed=0), count=1, keep="A man ... in the park."), []
    with limit_gpu_memory(1_000_000_000):
        engine = load_engine(spec, messages)
    print_measurement("loading", messages)
    assert engine.model.device.name == "cpu" and len(messages) == 1 and "out of memory" in messages.pop()
    engine = load_engine(spec, messages)
    expected = engine.suggest_lines(request)
    engine.model.clear_cache()
    with limit_gpu_memory(450_000_000):
        # The context is longer than the KV cache, whose growth then fails partway.
        try:
            engine.model.predict([engine.model.create_prefix(SONNET * 16)])
        except torch.OutOfMemoryError:
            pass
        else:
            raise AssertionError("the KV cache did not run out of memory")
    engine.model.clear_cache()
    assert [item.text for item in engine.suggest_lines(request)] == [item.text for item in expected]
    engine.model.clear_cache()
    with limit_gpu_memory(0):
        # Fills the allocator's free blocks.
        ballast = []
        for size in (2**24, 2**20, 2**12):
            try:
                while True:
                    ballast.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
            except torch.OutOfMemoryError:
                pass
        messages.clear()
        engine.prefetch_request(request, 4)
        assert engine.model.device.name == "cuda" and not messages
        assert engine.suggest_lines(request)
    print_measurement("prefetching, then searching", messages)
    assert engine.model.device.name == "cpu" and "out of memory" in messages[0]
    del ballast
    engine.prefetch_request(request)
    print_measurement("GPU memory that is still reserved", f"{torch.cuda.memory_reserved() / 1e9:.2f} GB")
    assert torch.cuda.memory_reserved() < 1_000_000_000


def check_training(spec):
    """Labelling, training and using a voice of 12 poems, on the GPU."""
    user_voice, messages = UserVoice.from_name("Benchmark"), []
    user_voice.create_from_poems([PoemRecord(text) for text in read_bundled_poems()[:12]])
    start_time = time.perf_counter()
    result = train_voice(user_voice, spec, notify_user=messages.append)
    print_measurement(
        "12 poems", f"{time.perf_counter() - start_time:.0f} s; loss {result.loss_before} to {result.loss_after}"
    )
    print_measurement("peak GPU memory", f"{torch.cuda.max_memory_allocated() / 1e9:.1f} GB")
    assert not messages and result.loss_after < result.loss_before, messages
    engine = load_engine(spec, messages)
    assert engine.suggest_lines(LineRequest(replace(POEM, brief=Brief(author=user_voice.name)), 2))
    assert engine.model.device.name == "cuda"


def time_requests(engine, label, run_request, count, seed_offset):
    """Requests with another `seed_offset` give other lines, whose scansions are not yet cached."""

    def run_uncached(index):
        engine.model.clear_cache()
        run_request(index + 140 * seed_offset)

    with record_calls(LanguageModel, "predict") as passes:
        timings = [measure_seconds(run_uncached, index) for index in range(count)]
    print_measurement(
        label,
        f"median {median(timings):.3f} s, first {timings[0]:.3f} s, slowest {max(timings):.3f} s; "
        f"{len(passes) / count:.0f} model calls on average",
    )


def add_unigram_prior(model):
    """Bias `model` towards frequent tokens. With uniform scores, a line would have half the usual number of steps."""
    tokens = np.concatenate(model.tokenizer.encode_all(read_bundled_poems()))
    counts = np.bincount(tokens, minlength=len(next(iter(model.diction.values())))) + 0.1
    prior = model.copy_to_device(np.log(counts / counts.mean(), dtype=np.float32) + UNIGRAM_OFFSET)
    model.predict = lambda prefixes: LanguageModel.predict(model, prefixes).add_bias(prior)


def create_request_runners(engine):
    add_unigram_prior(engine.model)

    def suggest_line(index):
        assert engine.suggest_lines(LineRequest(POEM, index % 14, GenerationOptions(seed=index)))

    def write_sonnet(index):
        assert (
            len(list(engine.continue_poem(ContinueRequest(EMPTY_SONNET, options=GenerationOptions(seed=index))))) == 14
        )

    return suggest_line, write_sonnet


def check_engine(spec):
    """Eight candidates for each line of a sonnet, and three whole sonnets, with the context uncached."""
    start_time, messages = time.perf_counter(), []
    engine = load_engine(spec, messages)
    print_measurement("loading", f"{time.perf_counter() - start_time:.1f} s")
    suggest_line, write_sonnet = create_request_runners(engine)
    for is_wide in (engine.model.has_spare_capacity, False):
        engine.model.has_spare_capacity = is_wide
        width = "the GPU's beam counts" if is_wide else "the CPU's beam counts"
        time_requests(engine, f"a line, {width}", suggest_line, 14, int(is_wide))
        time_requests(engine, f"a sonnet, {width}", write_sonnet, 3, int(is_wide))
    assert engine.model.device.name == select_device().name, messages
    if torch.cuda.is_available():
        print_measurement("peak GPU memory", f"{torch.cuda.max_memory_reserved() / 1e9:.1f} GB")


def profile_engine(spec):
    """The functions that take the most time in 14 lines, and in a sonnet."""
    for run_request, count in zip(create_request_runners(load_engine(spec, [])), (14, 1), strict=True):
        run_request(count)
        with cProfile.Profile() as profile:
            for index in range(count):
                run_request(index)
        statistics = pstats.Stats(profile).strip_dirs()
        statistics.sort_stats("cumulative").print_stats(70)
        statistics.sort_stats("tottime").print_stats(30)


CHECKS = {
    "engine": check_engine,
    "accuracy": check_accuracy,
    "overflow": check_overflow,
    "adapters": check_adapters,
    "training": check_training,
    "memory": check_out_of_memory,
}
SECTIONS = CHECKS | {"profile": profile_engine}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(CHECKS))
    parser.add_argument("--config", type=Path, help="a directory with config.json and the tokenizer files")
    args = parser.parse_args()
    configure_environment()
    config_directory = args.config or load_manifest()[0].find_local_directory()
    if config_directory is None:
        parser.error("download the default model, or give --config")
    has_cuda, failure_count = torch.cuda.is_available(), 0
    print(
        f"{torch.cuda.get_device_name() if has_cuda else 'No CUDA device'}; torch {torch.__version__}; random weights"
    )
    with tempfile.TemporaryDirectory() as root:
        os.environ["BARD_HOME"] = str(Path(root, "home"))
        spec = create_random_model(config_directory, Path(root), "cuda" if has_cuda else "cpu")
        for name in args.only:
            print(f"{name}: {SECTIONS[name].__doc__}", flush=True)
            try:
                SECTIONS[name](spec)
            except Exception:
                traceback.print_exc(file=sys.stdout)
                failure_count += 1
            gc.unfreeze()
            gc.collect()
            if has_cuda:
                torch.cuda.empty_cache()
                torch.cuda.reset_peak_memory_stats()
    return failure_count


if __name__ == "__main__":
    sys.exit(main())
