"""Train a voice from 30 of a poet's poems, through the real dialog, and measure the loss on that poet's others.

    python benchmarks/own_voice.py COLLECTION.jsonl "William Ernest Henley" --model SmolLM2-360M

The 30 are saved as plain text files, so their themes and summaries are the model's. The others are scored under their
titles alone. Voices are made in a temporary directory.
"""

import argparse
import os
import random
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from bard_desktop.cli.generation_options import ensure_model_downloaded
from bard_desktop.inference.catalog import find_model
from bard_desktop.inference.environment import configure_environment
from bard_desktop.inference.lora import merge_adapter, read_adapter
from bard_desktop.training.lora_trainer import compute_mean_loss
from bard_desktop.training.voice_trainer import build_examples, load_tuned_model
from bard_desktop.ui.dialogs.voices.dialog import VoiceDialog
from bard_desktop.voices.importer import import_poems
from bard_desktop.voices.store import UserVoice

VOICE_NAME = "A. Poet"


def wait_until(condition):
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def train_in_dialog(directory, model):
    dialog, start_time = VoiceDialog(lambda: model), time.monotonic()
    dialog.training_process.progressed.connect(
        lambda progress: print(
            f"{time.monotonic() - start_time:5.0f} s {progress.fraction:4.0%} {progress}", flush=True
        )
    )
    dialog.show()
    dialog.source_picker.name_field.setText(VOICE_NAME)
    dialog.source_picker.import_paths([directory])
    wait_until(lambda: dialog.source_picker.status_label.text() != "Reading…")
    print(dialog.source_picker.status_label.text())
    dialog.make_button.click()
    wait_until(lambda: not dialog.training_process.voice_name)
    print(dialog.status_label.text())
    print(f"{time.monotonic() - start_time:.0f} s, and {sum(os.times()[2:4]):.0f} s of the child's CPU time")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("collection", type=Path)
    parser.add_argument("author")
    parser.add_argument("--model", default="")
    parser.add_argument("--others", type=int, default=30, help="how many other poems to score")
    args = parser.parse_args()
    spec = find_model(args.model)
    ensure_model_downloaded(spec)
    poems = import_poems([args.collection]).select_by_author(args.author)
    random.Random(0).shuffle(poems)
    test_poems = [replace(poem, theme="", summary="") for poem in poems[30 : 30 + args.others]]
    if not test_poems:
        parser.error("the author needs more than 30 poems")

    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    with tempfile.TemporaryDirectory() as home:
        os.environ["BARD_HOME"] = home
        (directory := Path(home, "poems")).mkdir()
        for index, poem in enumerate(poems[:30]):
            (directory / f"{index}.txt").write_text(f"{poem.title}\n\n{poem.text}\n", "utf-8")
        train_in_dialog(directory, spec.name)
        user_voice = UserVoice.from_name(VOICE_NAME)
        for poem in user_voice.read_poems()[:5]:
            print(f"{poem.title} ({poem.theme}): {poem.summary}")
        if not user_voice.get_adapter_directory(spec.name).is_dir():
            raise SystemExit("training gave no adapter")
        adapter = read_adapter(user_voice.get_adapter_directory(spec.name))
    application.quit()

    model, tokenizer = load_tuned_model(spec)
    examples = build_examples(test_poems, user_voice.header, tokenizer)
    initial_losses = [compute_mean_loss(model.float(), [example]) for example in examples]
    merge_adapter(model, adapter)
    final_losses = [compute_mean_loss(model, [example]) for example in examples]
    improved_count = sum(new < old for old, new in zip(initial_losses, final_losses, strict=True))
    print(
        f"{spec.name}, {len(test_poems)} other poems: {sum(initial_losses) / len(test_poems):.3f} nats a token before, "
        f"{sum(final_losses) / len(test_poems):.3f} after; lower on {improved_count}"
    )


if __name__ == "__main__":
    configure_environment()
    main()
