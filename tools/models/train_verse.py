"""Continue training a model's bundled adapter on verse with plans and edits.

    python -m tools.models.train_verse MODEL CORPUS_DIRECTORY OUTPUT_DIRECTORY [--examples N]

Run `tools.models.train_adapter` first. models/README.md describes the examples. Run it again to resume.
"""

import argparse
import random
import time
from itertools import islice
from pathlib import Path

from bard_desktop.common.json_files import read_json_lines
from bard_desktop.inference.catalog import find_model
from bard_desktop.inference.checkpoint import ModelCheckpoint
from bard_desktop.inference.device import select_device
from bard_desktop.inference.environment import configure_environment
from bard_desktop.training.examples import build_example, sample_header
from bard_desktop.training.lora_trainer import TrainingConfig, attach_adapter, save_adapter, train_adapter
from bard_desktop.voices.bundled_poems import read_bundled_poems
from bard_desktop.voices.registry import find_voice
from tools.models.edit_verse import read_edit_poems
from tools.models.train_adapter import select_records
from tools.models.verse_examples import build_tree

REWORDINGS_FILE = Path(__file__).parents[1] / "data" / "rewordings.jsonl"
TRAINING_CONFIG = TrainingConfig(layer_fraction=0.6, learning_rate=4e-4, examples_per_step=1)
MIN_MARK, BEST_POEM_COUNT = 5, 560
REWORDING_INTERVAL, POET_INTERVAL = 24, 14
"""Poems between two examples of earlier training data, which the adapter would otherwise forget."""


def order_poems(rng):
    """Return the `BEST_POEM_COUNT` poems with the highest marks in random order, and then the rest by mark."""
    poems = [poem for poem in read_edit_poems() if poem["mark"] >= MIN_MARK]
    rng.shuffle(poems)
    poems.sort(key=lambda poem: -poem["mark"])
    return rng.sample(poems[:BEST_POEM_COUNT], BEST_POEM_COUNT) + poems[BEST_POEM_COUNT:]


def iterate_examples(corpus_directory, tokenizer, rng):
    sonnets = {text.partition("\n")[0]: text for text in read_bundled_poems()}
    rewordings = [
        {"text": sonnets[entry["sonnet"]], "others": entry["others"]}
        for entry in read_json_lines(REWORDINGS_FILE)
        if entry["sonnet"] in sonnets
    ]
    records, _ = select_records(corpus_directory, per_author=200, per_sonneteer=33)
    poets_records = records["seven authors"] + 2 * records["sonneteers"]
    rng.shuffle(poets_records)
    for number, poem in enumerate(order_poems(rng), 1):
        yield build_tree(poem, tokenizer.encode, rng).build_example()
        if number % REWORDING_INTERVAL == 0:
            yield build_tree(rewordings.pop(), tokenizer.encode, rng).build_example()
        if number % POET_INTERVAL == 0:
            record = poets_records.pop()
            header = sample_header(record, find_voice(record.author).header, rng)
            yield build_example(record, header, tokenizer.encode, tokenizer.end_token, rng)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--examples", type=int, help="maximum example count")
    parser.add_argument("--checkpoints", type=Path, default=Path("checkpoints"))
    args = parser.parse_args()

    spec = find_model(args.model)
    checkpoint = ModelCheckpoint(spec.find_local_directory())
    examples = list(islice(iterate_examples(args.corpus, checkpoint.load_tokenizer(), random.Random(0)), args.examples))
    model = attach_adapter(checkpoint.load_model(), TRAINING_CONFIG, select_device(), spec.adapter_directory)

    def print_step(completed_steps, total_steps):
        print(f"{time.strftime('%X')} step {completed_steps} of {total_steps}", flush=True)

    train_adapter(model, examples, TRAINING_CONFIG, args.checkpoints / f"verse-{args.out.name}", print_step)
    save_adapter(model, args.out)


if __name__ == "__main__":
    configure_environment()
    main()
