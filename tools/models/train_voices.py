"""Train a small adapter for each of the twelve bundled poets, on top of a model's bundled adapter.

    python -m tools.models.train_voices MODEL CORPUS_DIRECTORY [POET...] [--tokens N]

models/README.md describes the corpus and the method. Run it again to resume. A poet's adapter is replaced unless it
was trained over the model's current adapter.
"""

import argparse
import random
import time
from pathlib import Path

import torch
from peft.tuners.lora import LoraLayer

from bard_desktop.inference.catalog import find_model
from bard_desktop.inference.device import select_device
from bard_desktop.inference.environment import configure_environment
from bard_desktop.inference.language_model import DICTION_FILE
from bard_desktop.inference.lora import read_tensor_file
from bard_desktop.training.lora_trainer import (
    TrainingConfig,
    attach_adapter,
    compute_mean_loss,
    save_adapter,
    train_adapter,
)
from bard_desktop.training.voice_trainer import load_tuned_model
from bard_desktop.voices.base_adapter import compute_base_digest, has_base_digest, write_base_digest
from bard_desktop.voices.registry import find_voice, get_bundled_adapter_directory
from tools.models.poet_passages import load_poems_by_poet
from tools.models.voice_examples import build_held_out_trees, build_voice_trees

TRAINING_CONFIG = TrainingConfig(
    rank=8, layer_fraction=0.6, modules=("o_proj", "down_proj"), learning_rate=2e-3, examples_per_step=1
)
HELD_OUT_TOKEN_COUNT = 2000


def train_poet_adapter(model, trees, held_out_trees, checkpoint_directory):
    """Reset the adapter of `model` and train it on `trees`, shuffled. Return the held-out loss before and after."""
    examples, held_out = ([tree.build_example() for tree in group] for group in (trees, held_out_trees))
    random.Random(0).shuffle(examples)
    torch.manual_seed(0)
    for layer in model.modules():
        if isinstance(layer, LoraLayer):
            layer.float().reset_lora_parameters("default", True)
    initial_loss = compute_mean_loss(model, held_out)
    train_adapter(model, examples, TRAINING_CONFIG, checkpoint_directory)
    return initial_loss, compute_mean_loss(model, held_out)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("poets", nargs="*")
    parser.add_argument("--tokens", type=int, default=60_000, help="maximum training tokens per poet")
    parser.add_argument("--checkpoints", type=Path, default=Path("checkpoints"))
    args = parser.parse_args()

    spec = find_model(args.model)
    if not (diction := read_tensor_file(spec.adapter_directory, DICTION_FILE)):
        parser.error(f"{spec.name} has no diction table: run tools.models.build_diction first")
    base_digest, poems_by_poet = compute_base_digest(spec), load_poems_by_poet(args.corpus)
    base_model, tokenizer = load_tuned_model(spec)
    model = attach_adapter(base_model, TRAINING_CONFIG, select_device())
    model.active_peft_config.base_model_name_or_path = spec.name
    for voice in map(find_voice, args.poets or sorted(poems_by_poet)):
        output_directory = get_bundled_adapter_directory(voice, spec.adapter_directory)
        if has_base_digest(output_directory, base_digest):
            continue
        poems, poet_diction = poems_by_poet[voice.name], diction[voice.name].float().numpy()
        trees = build_voice_trees(voice, poems, poet_diction, tokenizer.encode, args.tokens, random.Random(0))
        held_out_trees = build_held_out_trees(voice, poems, tokenizer.encode, HELD_OUT_TOKEN_COUNT, random.Random(0))
        checkpoint_directory = args.checkpoints / f"{base_digest[:12]}-{output_directory.name}-{args.tokens}"
        start_time = time.monotonic()
        loss_before, loss_after = train_poet_adapter(model, trees, held_out_trees, checkpoint_directory)
        print(
            f"{voice.name}: {sum(len(tree.tokens) for tree in trees)} tokens, {time.monotonic() - start_time:.0f} s;",
            f"held-out loss {loss_before:.2f} -> {loss_after:.2f}",
            flush=True,
        )
        save_adapter(model, output_directory)
        write_base_digest(output_directory, base_digest)


if __name__ == "__main__":
    configure_environment()
    main()
