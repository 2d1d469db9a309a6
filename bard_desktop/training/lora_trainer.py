"""LoRA fine-tuning with peft and transformers' Trainer."""

import shutil
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from bard_desktop.common.errors import BardError, JobCancelledError
from bard_desktop.common.json_files import read_json
from bard_desktop.inference.backends import int8
from bard_desktop.inference.device import Device
from bard_desktop.training.examples import Example

PICKLE_LOADING_METHODS = ("_load_optimizer_and_scheduler", "_load_scaler", "_load_rng_state")
"""The private methods of `Trainer` that `_ResumingTrainer` overrides."""


@dataclass(frozen=True)
class TrainingConfig:
    rank: int = 16
    layer_fraction: float = 0.75
    """The fraction of layers, counted from the last, that are adapted. Earlier layers need no backward pass."""
    modules: tuple[str, ...] = ()
    """Name suffixes of the linear layers to adapt. Empty selects all of them."""
    learning_rate: float = 5e-4
    examples_per_step: int = 4
    steps_per_checkpoint: int = 10


def _quantize_weight(weight: Tensor) -> int8.Int8Matrix:
    return int8.Int8Matrix(int8.quantize_weight(weight.split(int8.compute_block_row_count(weight)), weight.shape))


class _Int8Frozen:
    """A frozen linear layer with int8 forward and backward products, which are twice as fast as bf16."""

    def __init__(self, weight: Tensor) -> None:
        self._weight = weight

    @cached_property
    def forward(self) -> int8.Int8Matrix:
        return _quantize_weight(self._weight)

    @cached_property
    def backward(self) -> int8.Int8Matrix:
        return _quantize_weight(self._weight.T.contiguous())

    def __call__(self, inputs: Tensor) -> Tensor:
        return _Int8Product.apply(inputs, self)


class _Int8Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, layer: _Int8Frozen) -> Tensor:
        ctx.layer = layer
        return layer.forward(inputs.flatten(0, -2)).unflatten(0, inputs.shape[:-1])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.backward(gradient.flatten(0, -2)).unflatten(0, gradient.shape[:-1]), None


def attach_adapter(model: Any, config: TrainingConfig, device: Device, initial: Path | None = None) -> PeftModel:
    """Wrap `model` with a LoRA adapter and move it to `device`, in the dtypes that train fastest there.

    The adapter is new, or the one in the directory `initial`, of which only the modules of `config` are trained.
    """
    layer_count = model.config.num_hidden_layers
    first_layer_index = layer_count - round(layer_count * config.layer_fraction)
    targets = [
        name
        for name, module in model.named_modules()
        if type(module).__name__ in ("Linear", "Conv1D")
        and name.endswith(config.modules or "")
        and any(part.isdigit() and int(part) >= first_layer_index for part in name.split("."))
    ]
    # The output head is not quantized: its int8 gradient rounds unlikely tokens to 0, which makes the loss rise.
    head = model.get_output_embeddings()
    frozen_layers = [module for module in model.modules() if isinstance(module, nn.Linear) and module is not head]
    if initial:
        peft_model = PeftModel.from_pretrained(model, initial, is_trainable=True, torch_device="cpu")
        for name, weight in model.named_parameters():
            weight.requires_grad &= name.partition(".lora_")[0] in targets
    else:
        rank = config.rank
        peft_model = get_peft_model(
            model, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets, task_type="CAUSAL_LM")
        )
    if device.name == "cpu":
        for layer in frozen_layers:
            if device.int8 and layer.bias is None and all(size % int8.BLOCK_SIZE == 0 for size in layer.weight.shape):
                layer.forward = _Int8Frozen(layer.weight.detach())
                layer.weight = nn.Parameter(torch.empty(0), requires_grad=False)
        peft_model.float()
        if device.attention_dtype == torch.bfloat16 and head.bias is None:
            # Softmax is shift-invariant, and subtracting the mean row reduces rounding error.
            bf16_weight = (head.weight.detach() - head.weight.detach().mean(0)).bfloat16()
            head.forward = lambda inputs: nn.functional.linear(inputs.bfloat16(), bf16_weight).float()

    # Resuming would otherwise read the checkpoint onto any GPU that peft detects, even one that has failed.
    peft_model.load_adapter = partial(peft_model.load_adapter, torch_device=device.name)  # type: ignore[method-assign]
    return peft_model.to(device.name)


def compute_mean_loss(model: Any, examples: Sequence[Example]) -> float:
    """Return the cross-entropy of `model` on `examples`, in nats per labelled token."""
    total_loss, token_count = 0.0, 0
    model.eval()
    with torch.no_grad():
        for example in examples:
            label_count = sum(label >= 0 for label in example["labels"][1:])
            batch = {name: torch.tensor(values, device=model.device)[None] for name, values in example.items()}
            total_loss += float(model(**batch).loss) * label_count
            token_count += label_count
    return total_loss / token_count


class _ProgressCallback(TrainerCallback):
    def __init__(self, on_step: Callable[[int, int], None], is_stop_requested: Callable[[], bool]) -> None:
        self._on_step, self._is_stop_requested = on_step, is_stop_requested

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._on_step(state.global_step, state.max_steps)
        if self._is_stop_requested():
            control.should_save = control.should_training_stop = True


def train_adapter(
    model: PeftModel,
    examples: Sequence[Example],
    config: TrainingConfig,
    checkpoint_directory: Path,
    on_step: Callable[[int, int], None] = lambda completed_steps, total_steps: None,
    is_stop_requested: Callable[[], bool] = lambda: False,
) -> None:
    """Train for one epoch on `examples` in order, resuming from the latest checkpoint in `checkpoint_directory`.

    `on_step` receives the completed and total step counts. Raises JobCancelledError if `is_stop_requested` returns
    true.
    """
    arguments = TrainingArguments(
        output_dir=str(checkpoint_directory),
        use_cpu=model.device.type == "cpu",
        num_train_epochs=1,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=config.examples_per_step,
        train_sampling_strategy="sequential",
        learning_rate=config.learning_rate,
        lr_scheduler_type="linear",
        warmup_steps=0.03,
        save_steps=config.steps_per_checkpoint,
        save_total_limit=2,
        # Optimizer state is a pickle, which Bard never loads. Adam's moment estimates recover in a few steps.
        save_only_model=True,
        logging_strategy="no",
        disable_tqdm=True,
        report_to=[],
        dataloader_pin_memory=False,
        remove_unused_columns=False,
    )
    trainer = _ResumingTrainer(
        model, arguments, train_dataset=list(examples), callbacks=[_ProgressCallback(on_step, is_stop_requested)]
    )
    trainer.remove_callback(PrinterCallback)
    checkpoint_directory.mkdir(parents=True, exist_ok=True)
    completed_steps = find_checkpoint_step(checkpoint_directory)
    trainer.train(
        resume_from_checkpoint=str(checkpoint_directory / f"checkpoint-{completed_steps}") if completed_steps else None
    )
    if trainer.state.global_step < trainer.state.max_steps:
        raise JobCancelledError


def find_checkpoint_step(checkpoint_directory: Path) -> int:
    """Return the step of the latest complete checkpoint, or 0.

    Incomplete checkpoints are deleted, because peft would otherwise look for a pickle in them.
    """
    steps = [0]
    for directory in checkpoint_directory.glob("checkpoint-*"):
        try:
            with safe_open(directory / "adapter_model.safetensors", "pt"):
                steps.append(read_json(directory / "trainer_state.json", lenient=True)["global_step"])
        except OSError, ValueError, KeyError, SafetensorError:
            shutil.rmtree(directory, ignore_errors=True)
    return max(steps)


class _ResumingTrainer(Trainer):
    """Resumes from the adapter weights and step count only, by overriding the private methods that load pickles."""

    def __init__(self, *args: Any, **options: Any) -> None:
        if missing := [name for name in PICKLE_LOADING_METHODS if not hasattr(Trainer, name)]:
            raise BardError(f"this version of transformers has no Trainer.{missing[0]}: install Bard again")
        super().__init__(*args, **options)

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        if checkpoint and self.lr_scheduler:
            self.lr_scheduler.last_epoch = int(checkpoint.rpartition("-")[2]) - 1
            with warnings.catch_warnings(action="ignore"):  # "lr_scheduler.step() before optimizer.step()"
                self.lr_scheduler.step()

    def _load_scaler(self, checkpoint: str | None) -> None:
        """Skip the gradient scaler's pickle. Training uses no loss scaling."""

    def _load_rng_state(self, checkpoint: str | None) -> None:
        """Skip the RNG state's pickle. Example order and dropped fields are fixed before training."""


def save_adapter(model: PeftModel, directory: Path) -> None:
    """Write the adapter of `model` to `directory` in float16, in peft's file layout."""
    for name, weight in model.named_parameters():
        if ".lora_" in name:
            weight.data = weight.data.half()
    model.save_pretrained(str(directory), save_embedding_layers=False)
    (directory / "README.md").unlink(missing_ok=True)
