"""Time line generation against the beam search of transformers on the same input, and validate the candidates.

    python benchmarks/generation.py SONNETS.jsonl [--model NAME] [--lines 200] [--stock 3] [--fresh LINE]

SONNETS.jsonl has a poem in the "text" of each row.
"""

import argparse
import gc
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
import psutil
import torch

from bard_desktop.engine import GenerationEngine
from bard_desktop.generation.constraints.lexical import get_last_word
from bard_desktop.generation.editing.plan import plan_edit, validate_line_request
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.requests import GenerationOptions, InfeasibleRequestError, LineRequest
from bard_desktop.inference.catalog import find_model
from bard_desktop.inference.checkpoint import ModelCheckpoint
from bard_desktop.inference.device import select_cpu_device
from bard_desktop.inference.environment import configure_environment
from bard_desktop.inference.lora import merge_adapter, read_adapter
from bard_desktop.poem.analysis.analyzer import analyze_poem
from bard_desktop.poem.model import Line, Poem
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.classification import Verdict
from bard_desktop.voices.corpus import read_records

PRONOUNCER = Pronouncer()
CONSTRAINT_VARIANTS = {
    "template": lambda request: replace(request, template="THE JJ NN OF THE JJ NN"),
    "gap": lambda request: replace(request, keep="And when ... the ..."),
}


def sample_requests(path, count, seed):
    rng = random.Random(seed)
    poems = [[row for row in record.text.splitlines() if row.strip()] for record in read_records(path)]
    for texts in rng.sample([poem for poem in poems if len(poem) == 14], count):
        yield LineRequest(Poem(lines=tuple(map(Line, texts))), rng.randrange(14), GenerationOptions(seed=seed))


def time_request(engine, request, cached=False):
    """Return the total seconds, the inference seconds, and the candidates of `request`."""
    engine.model.clear_cache()
    if cached:
        engine.prefetch_request(request)
    initial_inference_seconds, start_time = engine.model.inference_seconds, time.perf_counter()
    candidates = engine.suggest_lines(request)
    return time.perf_counter() - start_time, engine.model.inference_seconds - initial_inference_seconds, candidates


def get_peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def is_feasible(request):
    try:
        validate_line_request(request)
    except InfeasibleRequestError:
        return False
    return True


def has_valid_meter_and_rhyme(request, text):
    texts, row = request.poem.texts, request.row
    original_analysis = analyze_poem(texts, None, PRONOUNCER)
    row_analysis = analyze_poem([*texts[:row], text, *texts[row + 1 :]], original_analysis.form, PRONOUNCER).rows[row]
    verdict = row_analysis.scansion.verdict
    return (verdict.is_metrical or verdict is Verdict.FREE) and bool(
        row_analysis.rhyme or not row_analysis.expected_rhyme
    )


def get_context_tokens(engine, request):
    view = PoemView.from_poem(request.poem, request.row, PRONOUNCER)
    context = engine.create_context(request.poem, request.options, is_edit=True)
    guidance = plan_edit(context.request_context, request).notes * context.prompt_builder.uses_notes
    prefix, tokens = (
        context.prompt_builder.build_prefix(view, request.row).append_tokens(engine.model.tokenizer.encode(guidance)),
        [],
    )
    while prefix.parent:
        tokens.insert(0, prefix.token)
        prefix = prefix.parent
    return tokens


def load_reference_model(spec):
    model = ModelCheckpoint(spec.find_local_directory()).load_model()
    merge_adapter(model, read_adapter(spec.adapter_directory))
    # Without native bf16 instructions, float32 is many times faster.
    return model.to(select_cpu_device().attention_dtype)


def time_reference_search(model, tokens):
    ids, start_time = torch.tensor([tokens]), time.perf_counter()
    model.generate(ids, attention_mask=torch.ones_like(ids), num_beams=16, max_new_tokens=11, do_sample=False)
    return time.perf_counter() - start_time


def compute_losses(engine, reference, texts):
    """Return the mean loss on `texts` in nats per token, for `engine` and for the float32 `reference`."""
    fast, full = [], []
    engine.model.set_adapters({})
    for text in texts:
        tokens, (root,) = engine.model.tokenizer.encode(text), engine.model.retain_contexts([""])
        rows = engine.model.predict([root.append_tokens(tokens[:end]) for end in range(1, len(tokens))])
        with torch.no_grad():
            exact = reference(torch.tensor([engine.model.tokenizer.start_tokens + tokens])).logits[
                0, len(engine.model.tokenizer.start_tokens) :
            ]
        fast += [row[token] for row, token in zip(rows, tokens[1:], strict=True)]
        full += exact.log_softmax(1)[range(len(tokens) - 1), tokens[1:]].tolist()
    return -np.mean(fast), -np.mean(full)


def time_line_command(spec, request):
    """Return the `seconds` that `bard line` reports for `request` in a new process. They exclude loading."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "poem.txt")
        path.write_text("\n".join(request.poem.texts), "utf-8")
        arguments = ["line", path, request.row + 1, "--model", spec.name, "--seed", request.options.seed, "--json"]
        output = subprocess.check_output([sys.executable, "-m", "bard_desktop", *map(str, arguments)])
    return json.loads(output)["seconds"]


def compare_fresh_processes(spec, requests):
    """Time `bard line` for each of `requests`, and the reference search with only the lines above as its context."""
    command_seconds = [time_line_command(spec, request) for request in requests]
    reference, tokenizer = load_reference_model(spec), ModelCheckpoint(spec.find_local_directory()).load_tokenizer()
    for request, seconds in zip(requests, command_seconds, strict=True):
        tokens = tokenizer.start_tokens + tokenizer.encode("\n".join(request.poem.texts[: request.row]) + "\n")
        stock = time_reference_search(reference, tokens)
        print(
            f"line {request.row + 1}: bard line {seconds:.2f} s; stock, on {len(tokens)} tokens in {reference.dtype}, "
            f"{stock:.2f} s ({stock / seconds:.1f} times)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sonnets", type=Path)
    parser.add_argument("--model", default="")
    parser.add_argument("--lines", type=int, default=200, help="regenerations to time and check")
    parser.add_argument("--stock", type=int, default=5, help="how many of them stock beam search also does")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument(
        "--fresh", type=int, metavar="LINE", help="only compare `bard line` with stock, on this line of --stock sonnets"
    )
    args = parser.parse_args()
    spec, process = find_model(args.model), psutil.Process()
    if args.fresh:
        requests = sample_requests(args.sonnets, args.stock, args.seed)
        compare_fresh_processes(spec, [replace(request, row=args.fresh - 1) for request in requests])
        return
    start_time = time.perf_counter()
    engine = GenerationEngine(spec)
    gc.collect()
    loaded_bytes = process.memory_info().rss
    print(
        f"{spec.name} on {engine.model.device}: loaded in {time.perf_counter() - start_time:.1f} s, "
        f"{loaded_bytes / 1e9:.2f} GB"
    )

    runs, memory = [], []
    for request in sample_requests(args.sonnets, args.lines, args.seed):
        try:
            runs.append((request, *time_request(engine, request)))
        except InfeasibleRequestError as error:
            print("refused:", error)
        memory.append(process.memory_info().rss)
    seconds = [run[1] for run in runs]
    suggestions = [(request, candidate.text) for request, _, _, candidates in runs for candidate in candidates]
    print(f"{len(runs)} lines: median {median(seconds):.2f} s, slowest {max(seconds):.2f} s")
    print(f"outside the model: {1 - sum(run[2] for run in runs) / sum(seconds):.1%}")
    print(
        f"scan and rhyme: {sum(has_valid_meter_and_rhyme(*pair) for pair in suggestions)} of "
        f"{len(suggestions)} candidates"
    )
    print(f"sets of eight: {sum(len(run[3]) == 8 for run in runs)}")
    print(
        f"sets with three end words: "
        f"{sum(len({get_last_word(candidate.text) for candidate in run[3]}) >= 3 for run in runs)}"
    )
    quarters = ", ".join(f"{memory[len(memory) * quarter // 4 - 1] / 1e9:.2f}" for quarter in range(1, 5))
    print(f"memory after each quarter of them: {quarters} GB; peak {get_peak_gigabytes():.2f} GB")

    sample = runs[: max(args.stock, 5)]
    for name, constrain in CONSTRAINT_VARIANTS.items():
        feasible_runs = [run for run in sample if is_feasible(constrain(run[0]))]
        constrained_seconds = sum(time_request(engine, constrain(request))[0] for request, *_ in feasible_runs)
        print(
            f"with a {name}: {constrained_seconds / sum(run[1] for run in feasible_runs):.2f} times "
            f"as long, on {len(feasible_runs)} lines"
        )

    if args.stock:
        reference = load_reference_model(spec)
        compared = [(request, get_context_tokens(engine, request)) for request, *_ in runs[: args.stock]]
        stock = np.mean([time_reference_search(reference, tokens) for _, tokens in compared])
        cold, warm = (
            np.mean([time_request(engine, request, cached)[0] for request, _ in compared]) for cached in (False, True)
        )
        print(f"contexts of {[len(tokens) for _, tokens in compared]} tokens: stock {stock:.2f} s")
        print(f"uncached {cold:.2f} s ({stock / cold:.1f} times), cached {warm:.2f} s ({stock / warm:.1f} times)")
        fast, full = compute_losses(
            engine, reference.float(), ["\n".join(request.poem.texts) for request, *_ in sample]
        )
        print(f"loss {fast:.3f} against {full:.3f} in float32 ({fast / full - 1:+.1%})")


if __name__ == "__main__":
    configure_environment()
    main()
