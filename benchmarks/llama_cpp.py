"""Time Bard's forward pass against llama.cpp on the same work: a context of 144 tokens, then 11 steps of 16 beams.

    python benchmarks/llama_cpp.py LLAMA_BATCHED_BENCH Q4_0.gguf Q8_0.gguf [--model NAME] [--write-random]

The GGUF files must have the architecture of the model. Both programs use the same number of CPU threads, and neither
time includes loading. A build of llama.cpp that lacks this CPU's vector instructions is several times slower, so state
which build you timed.
"""

import argparse
import json
import re
import subprocess
import time
from functools import partial
from pathlib import Path

import gguf
import numpy as np
import torch

from bard_desktop.common.json_files import read_json
from bard_desktop.common.memory import freeze_allocations
from bard_desktop.inference.catalog import find_model
from bard_desktop.inference.device import select_cpu_device
from bard_desktop.inference.environment import configure_environment
from bard_desktop.inference.language_model import LanguageModel

CONTEXT_LENGTH, STEP_COUNT, BEAM_COUNT = 144, 11, 16
QUANTIZATIONS = (gguf.GGMLQuantizationType.Q4_0, gguf.GGMLQuantizationType.Q8_0)
RANDOM_ROW_COUNT = 64
"""Distinct rows of a random matrix. The time of a product does not depend on the values."""


def write_random_gguf(config, quantization, path):
    """Write a Llama model of `config` without a tokenizer, whose matrices are all random and of type `quantization`."""
    size, inner_size, vocabulary_size = config["hidden_size"], config["intermediate_size"], config["vocab_size"]
    key_size = size // config["num_attention_heads"] * config["num_key_value_heads"]
    writer, rng = gguf.GGUFWriter(path, "llama"), np.random.default_rng(0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(size)
    writer.add_feed_forward_length(inner_size)
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(vocabulary_size)
    writer.add_tokenizer_model("no_vocab")
    layer_shapes = {
        **dict.fromkeys(("attn_q", "attn_output"), (size, size)),
        **dict.fromkeys(("attn_k", "attn_v"), (key_size, size)),
        **dict.fromkeys(("ffn_gate", "ffn_up"), (inner_size, size)),
        "ffn_down": (size, inner_size),
    }
    shapes, norms = {"token_embd": (vocabulary_size, size)}, ["output_norm"]
    for layer in range(config["num_hidden_layers"]):
        shapes |= {f"blk.{layer}.{name}": shape for name, shape in layer_shapes.items()}
        norms += [f"blk.{layer}.attn_norm", f"blk.{layer}.ffn_norm"]
    matrices = {}
    for row_count, column_count in set(shapes.values()):
        rows = gguf.quantize(rng.normal(0, column_count**-0.5, (RANDOM_ROW_COUNT, column_count)), quantization)
        matrices[row_count, column_count] = np.resize(rows, (row_count, rows.shape[1]))
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", matrices[shape], raw_dtype=quantization)
    for name in norms:
        writer.add_tensor(f"{name}.weight", np.ones(size, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def time_llama_cpp(binary_path, model_path):
    """Return the seconds that llama.cpp reports for the context and for the steps."""
    command = [binary_path, "-m", model_path, "-npp", CONTEXT_LENGTH, "-ntg", STEP_COUNT, "-npl", BEAM_COUNT]
    command += ["-pps", "-kvu", "-c", 512, "-ngl", 0, "-t", torch.get_num_threads(), "--output-format", "jsonl"]
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace")
    output = process.stdout + process.stderr
    if process.returncode or not (match := re.search(r'\{.*"t_pp".*\}', output)):
        raise SystemExit(f"{binary_path} gave no timing (exit status {process.returncode}):\n{output[-2000:]}")
    result = json.loads(match[0])
    return result["t_pp"], result["t_tg"]


def time_bard(model):
    """Return the seconds of the context and of the steps, each with its log-probabilities."""
    model.clear_cache()
    start_time = time.perf_counter()
    beams = [model.retain_tokens(range(1000, 1000 + CONTEXT_LENGTH))] * BEAM_COUNT
    model.predict(beams)
    context_end_time = time.perf_counter()
    for step in range(STEP_COUNT):
        beams = [beam.append_tokens([2000 + step * BEAM_COUNT + index]) for index, beam in enumerate(beams)]
        model.predict(beams)
    return context_end_time - start_time, time.perf_counter() - context_end_time


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path, help="llama-batched-bench")
    for quantization in QUANTIZATIONS:
        parser.add_argument(quantization.name, type=Path, help=f"a GGUF file with {quantization.name} weights")
    parser.add_argument("--model", default="")
    parser.add_argument("--rounds", type=int, default=3, help="the programs alternate, and the fastest round counts")
    parser.add_argument(
        "--write-random", action="store_true", help="create the GGUF files with random weights, and time nothing"
    )
    args = parser.parse_args()
    spec = find_model(args.model)
    if (directory := spec.find_local_directory()) is None:
        parser.error(f"{spec.name} is not downloaded")
    paths = {quantization: getattr(args, quantization.name) for quantization in QUANTIZATIONS}
    if args.write_random:
        if any(path.exists() for path in paths.values()):
            parser.error("--write-random does not overwrite a file")
        for quantization, path in paths.items():
            write_random_gguf(read_json(directory / "config.json"), quantization, path)
        return
    with freeze_allocations():
        model = LanguageModel(
            spec.name, directory, spec.adapter_directory, select_cpu_device(), cache_directory=spec.converted_directory
        )
    programs = {"Bard": partial(time_bard, model)}
    for quantization, path in paths.items():
        programs[f"llama.cpp {quantization.name}"] = partial(time_llama_cpp, args.binary, path)
    rounds = [{name: time_program() for name, time_program in programs.items()} for _ in range(args.rounds)]
    fastest = {name: min((results[name] for results in rounds), key=sum) for name in programs}
    print(f"{spec.name}; kernel: {model.device.kernel}; threads: {torch.get_num_threads()}; rounds: {args.rounds}")
    for name, (context_seconds, step_seconds) in fastest.items():
        total_seconds = context_seconds + step_seconds
        print(
            f"{name}: {context_seconds:.2f} s + {step_seconds:.2f} s = {total_seconds:.2f} s, "
            f"{total_seconds / sum(fastest['Bard']):.2f} times Bard's"
        )


if __name__ == "__main__":
    configure_environment()
    main()
