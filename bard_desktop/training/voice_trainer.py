"""Trains the adapter of a user voice. A run that is killed resumes from its last completed step."""

import math
import random
import shutil
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch

from bard_desktop.common.atomic_write import write_atomically
from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import encode_json, read_json
from bard_desktop.inference.catalog import ModelSpec
from bard_desktop.inference.checkpoint import ModelCheckpoint
from bard_desktop.inference.device import Device, is_out_of_memory
from bard_desktop.inference.language_model import LanguageModel
from bard_desktop.inference.lora import merge_adapter, read_adapter
from bard_desktop.inference.resources import require_free_memory, run_with_cpu_fallback
from bard_desktop.inference.tokenizer import TextTokenizer
from bard_desktop.inference.weight_files import get_weights_size
from bard_desktop.poem.analysis.analyzer import detect_form
from bard_desktop.prompts import PromptHeader
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.training.examples import Example, build_example, build_full_header, sample_header
from bard_desktop.training.labelling import Labeller, has_missing_labels
from bard_desktop.training.lora_trainer import (
    TrainingConfig,
    attach_adapter,
    compute_mean_loss,
    find_checkpoint_step,
    save_adapter,
    train_adapter,
)
from bard_desktop.training.progress import Progress, ProgressTracker
from bard_desktop.voices.corpus import PoemRecord
from bard_desktop.voices.importer import MIN_POEM_COUNT
from bard_desktop.voices.store import UserVoice
from bard_desktop.voices.training_state import TrainingResult

TRAINING_CONFIG = TrainingConfig(rank=8, learning_rate=3e-4, examples_per_step=2, steps_per_checkpoint=1)
MAX_POEM_COUNT = 300
_MAX_EPOCH_COUNT, _TARGET_EXAMPLE_COUNT = 3, 50
_MAX_HELD_OUT_COUNT = 12
_MAX_EXAMPLE_LENGTH = 640
_MAX_FIELD_LENGTH = 400
_SEGMENT_WORD_COUNT = 170
_LABELLING_BATCH_SIZE = 6
_WORKING_MEMORY_BYTES = 1_000_000_000
# The time to label one poem and to measure its loss, relative to one training pass over it.
_LABELLING_WORK, _MEASURING_WORK = 0.7, 0.4


def train_voice(
    user_voice: UserVoice,
    spec: ModelSpec,
    report_progress: Callable[[Progress], None] = lambda progress: None,
    notify_user: Callable[[str], None] = lambda message: None,
) -> TrainingResult:
    """Label the poems of `user_voice`, train an adapter on top of the bundled adapter of `spec`, and install it.

    Returns the stored result if training on that adapter has already finished. An outdated adapter stays in use
    until the new one is complete. `report_progress` may raise to stop the run.
    After a GPU error, `notify_user` is called and training resumes on the CPU.
    """
    with user_voice.acquire_lock():
        try:
            return user_voice.read_training_state(spec).current_result or run_with_cpu_fallback(
                lambda device: _TrainingRun(user_voice, spec, device, report_progress).run_training(), notify_user
            )
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            raise BardError(f"there is too little memory to train {spec.name}: choose a smaller model") from error


def load_tuned_model(spec: ModelSpec) -> tuple[Any, TextTokenizer]:
    """Return the transformers model of `spec` with its bundled adapter merged in, and its tokenizer."""
    checkpoint = ModelCheckpoint(_require_model_directory(spec))
    model = checkpoint.load_model()
    merge_adapter(model, read_adapter(spec.adapter_directory))
    return model, checkpoint.load_tokenizer()


def build_examples(
    poems: Sequence[PoemRecord], voice_header: PromptHeader, tokenizer: TextTokenizer, rng: random.Random | None = None
) -> list[Example]:
    """Tokenize `poems`. If `rng` is given, header fields are dropped and end words hinted at random, as in training."""
    pronouncer, examples = Pronouncer(), []
    for poem in poems:
        poem = replace(
            poem,
            form=_detect_fixed_form(poem, pronouncer),
            title=poem.title[:_MAX_FIELD_LENGTH],
            theme=poem.theme[:_MAX_FIELD_LENGTH],
            summary=poem.summary[:_MAX_FIELD_LENGTH],
        )
        header = sample_header(poem, voice_header, rng) if rng else build_full_header(poem, voice_header)
        example = build_example(poem, header, tokenizer.encode, tokenizer.end_token, rng)
        examples.append({name: values[:_MAX_EXAMPLE_LENGTH] for name, values in example.items()})
    return examples


def _detect_fixed_form(poem: PoemRecord, pronouncer: Pronouncer) -> str:
    """Return the name of the fixed form of `poem`, or "". Training on it preserves the voice when it is requested."""
    rows = poem.text.splitlines()
    form = detect_form(rows, pronouncer)
    return form.name if form.kind.isalpha() and form.length == sum(bool(row.strip()) for row in rows) else ""


def _get_poem_segment(poem: PoemRecord, epoch: int) -> PoemRecord:
    """Return the part of `poem` for `epoch`. Examples are truncated, so the start offset increases with `epoch`."""
    rows = poem.text.splitlines()
    cumulative_word_counts = list(accumulate(len(row.split()) for row in rows))
    if not epoch or cumulative_word_counts[-1] < (epoch + 0.5) * _SEGMENT_WORD_COUNT:
        return poem
    start = next(row for row, count in enumerate(cumulative_word_counts) if count > epoch * _SEGMENT_WORD_COUNT)
    return replace(poem, text="\n".join(rows[start:]), title="")


def _require_model_directory(spec: ModelSpec) -> Path:
    directory = spec.find_local_directory()
    if directory is None:
        raise BardError(f"{spec.name} must be downloaded before a voice can be trained on it")
    return directory


class _TrainingRun:
    def __init__(
        self, user_voice: UserVoice, spec: ModelSpec, device: Device, report_progress: Callable[[Progress], None]
    ) -> None:
        required_bytes = 2 * get_weights_size(_require_model_directory(spec)) + _WORKING_MEMORY_BYTES
        require_free_memory(device, required_bytes, f"training {spec.name}")
        self._user_voice, self._spec, self._device, self._poems = user_voice, spec, device, user_voice.read_poems()
        if len(self._poems) < MIN_POEM_COUNT:
            raise BardError(
                f"training needs at least {MIN_POEM_COUNT} poems, and {user_voice.name} has {len(self._poems)}"
            )
        self._training_directory = user_voice.prepare_training_directory(spec)
        self._plan_file, self._checkpoint_directory = (
            self._training_directory / "plan.json",
            self._training_directory / "checkpoints",
        )

        order = sorted(
            range(len(self._poems)), key=lambda index: zlib.crc32(self._poems[index].deduplication_key.encode())
        )
        held_out_count = min(max(2, len(order) // 8), _MAX_HELD_OUT_COUNT)
        self._held_out_indices, self._training_indices = (
            order[:held_out_count],
            order[held_out_count : held_out_count + MAX_POEM_COUNT],
        )
        self._epoch_count = min(_MAX_EPOCH_COUNT, math.ceil(_TARGET_EXAMPLE_COUNT / len(self._training_indices)))
        self._plan = self._load_plan()
        unlabelled = [
            index for index in self._held_out_indices + self._training_indices if has_missing_labels(self._poems[index])
        ]
        self._unlabelled_indices = [] if self._plan else unlabelled
        total_work = (
            len(self._unlabelled_indices) * _LABELLING_WORK
            + 2 * held_out_count * _MEASURING_WORK
            + self._epoch_count * len(self._training_indices)
        )
        completed_work = (
            held_out_count * _MEASURING_WORK
            + find_checkpoint_step(self._checkpoint_directory) * TRAINING_CONFIG.examples_per_step
            if self._plan
            else 0
        )
        self._tracker = ProgressTracker(total_work, completed_work, report_progress)

    def _load_plan(self) -> dict[str, Any]:
        """Return the stored examples and initial loss, or delete the checkpoints, which depend on them."""
        try:
            return read_json(self._plan_file, dict)
        except OSError, ValueError:
            shutil.rmtree(self._checkpoint_directory, ignore_errors=True)
            return {}

    def run_training(self) -> TrainingResult:
        if self._unlabelled_indices:
            self._label_poems()
        base_model, tokenizer = load_tuned_model(self._spec)
        torch.manual_seed(0)
        model = attach_adapter(base_model, TRAINING_CONFIG, self._device)
        plan = self._plan or self._create_plan(model, tokenizer)
        self._tracker.begin_stage("Training")
        train_adapter(
            model,
            plan["train"],
            TRAINING_CONFIG,
            self._checkpoint_directory,
            lambda *_: self._tracker.record_work(TRAINING_CONFIG.examples_per_step),
        )
        result = TrainingResult(
            plan["loss"],
            self._measure_loss(model, plan["held out"]),
            len(self._training_indices),
            len(self._held_out_indices),
        )
        save_adapter(model, self._training_directory / "adapter")
        self._user_voice.finish_training(self._spec, self._training_directory / "adapter", result)
        return result

    def _label_poems(self) -> None:
        # The bundled adapter is omitted, because it makes the model answer every prompt in verse.
        labeller = Labeller(LanguageModel(self._spec.name, _require_model_directory(self._spec), None, self._device))
        self._tracker.begin_stage("Writing themes and summaries")
        for start in range(0, len(self._unlabelled_indices), _LABELLING_BATCH_SIZE):
            batch_indices = self._unlabelled_indices[start : start + _LABELLING_BATCH_SIZE]
            for index, poem in zip(
                batch_indices, labeller.label_poems([self._poems[index] for index in batch_indices]), strict=True
            ):
                self._poems[index] = poem
            self._user_voice.save_poems(self._poems)
            self._tracker.record_work(len(batch_indices) * _LABELLING_WORK)

    def _create_plan(self, model: Any, tokenizer: TextTokenizer) -> dict[str, Any]:
        rng, voice_header = random.Random(0), self._user_voice.header
        training_poems = [
            _get_poem_segment(self._poems[index], epoch)
            for epoch in range(self._epoch_count)
            for index in rng.sample(self._training_indices, len(self._training_indices))
        ]
        held_out = build_examples([self._poems[index] for index in self._held_out_indices], voice_header, tokenizer)
        plan = {
            "train": build_examples(training_poems, voice_header, tokenizer, rng),
            "held out": held_out,
            "loss": self._measure_loss(model, held_out),
        }
        write_atomically(self._plan_file, encode_json(plan))
        return plan

    def _measure_loss(self, model: Any, examples: Sequence[Example]) -> float:
        self._tracker.begin_stage("Measuring the loss on held-out poems")
        loss = round(compute_mean_loss(model, examples), 4)
        self._tracker.record_work(len(examples) * _MEASURING_WORK)
        return loss
