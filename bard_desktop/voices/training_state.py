"""The result of training a user voice on a model, and whether that result is outdated."""

import math
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct, field, to_builtins

from bard_desktop.common.atomic_write import write_atomically
from bard_desktop.common.json_files import JsonFormatError, encode_json, read_json

_RESULT_FILE = "outcome.json"


class _ResultSchema(Struct):
    """A loss is null if it was not finite, as after diverged training."""

    loss_before: float | None = field(name="loss_before")
    loss_after: float | None = field(name="loss_after")
    training_count: int = field(name="trained_on")
    held_out_count: int = field(name="held_out")


@dataclass(frozen=True)
class TrainingResult:
    """The held-out loss before and after training, in nats per token, and the poem counts."""

    loss_before: float
    loss_after: float
    training_count: int
    held_out_count: int

    def to_dict(self) -> dict[str, object]:
        """Return the JSON object that is stored in outcome.json and printed by `bard style`."""
        return to_builtins(
            _ResultSchema(float(self.loss_before), float(self.loss_after), self.training_count, self.held_out_count)
        )

    @property
    def is_improvement(self) -> bool:
        return self.loss_after < self.loss_before

    def format_losses(self) -> str:
        return f"loss on {self.held_out_count} held-out poems went from {self.loss_before:.2f} to {self.loss_after:.2f}"


def read_training_result(directory: Path) -> TrainingResult | None:
    """Return the result that is stored in `directory`, or None if it is missing or unreadable."""
    try:
        stored: _ResultSchema = read_json(directory / _RESULT_FILE, _ResultSchema, lenient=True)
    except OSError, JsonFormatError:
        return None
    before, after = (math.nan if loss is None else loss for loss in (stored.loss_before, stored.loss_after))
    return TrainingResult(before, after, stored.training_count, stored.held_out_count)


def write_training_result(directory: Path, result: TrainingResult) -> None:
    write_atomically(directory / _RESULT_FILE, encode_json(result.to_dict()))


@dataclass(frozen=True)
class TrainingState:
    """The training state of one user voice for one model."""

    result: TrainingResult | None
    has_adapter: bool
    is_outdated: bool
    """Whether `result` was obtained over another bundled adapter than the model's current one."""
    is_resumable: bool
    """Whether there is unfinished training over the current bundled adapter."""

    @property
    def current_result(self) -> TrainingResult | None:
        """`result` unless it is outdated. If None, the voice can be trained."""
        return None if self.is_outdated else self.result

    def __str__(self) -> str:
        if (result := self.current_result) is None:
            is_trained = self.has_adapter and self.is_outdated
            summary = "trained for another version of Bard" if is_trained else "works from examples"
            return summary + "; training is unfinished" * self.is_resumable
        if result.is_improvement:
            return f"trained; {result.format_losses()}"
        if self.has_adapter:
            return f"keeps its earlier training, as retraining did not help; {result.format_losses()}"
        return f"works from examples, as training did not help; {result.format_losses()}"
