"""The interface that generation requires of a language model. `inference` implements it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

DeviceArray = Any
"""An array on the model's device."""


class TokenPrefix(Protocol):
    """A token sequence. Equal prefixes share one row of a forward pass, and stay in the KV cache while referenced."""

    def append_tokens(self, tokens: Iterable[int]) -> TokenPrefix: ...

    @property
    def parent(self) -> TokenPrefix | None:
        """The prefix without its last token, or None for the empty prefix."""

    @property
    def probe_outputs(self) -> np.ndarray | None:
        """The critic's outputs at the last token, or None until the model has processed that token."""


class TokenScores(Protocol):
    """A (prefix count, vocabulary size) matrix of next-token scores. Only requested values are copied to the CPU."""

    def __getitem__(self, row: int) -> np.ndarray: ...

    def __iter__(self) -> Iterator[np.ndarray]: ...

    def gather_scores(self, rows: Sequence[int] | np.ndarray, tokens: Sequence[int] | np.ndarray) -> np.ndarray:
        """Return the score of `tokens[i]` in `rows[i]`, for each i."""

    def select_top_tokens(
        self, rows: Sequence[int], masks: Sequence[tuple[DeviceArray, DeviceArray]], count: int
    ) -> np.ndarray:
        """Return, for each of `rows`, the indices into its mask of the `count` highest sums of score and bias.

        Each of `masks` is an array of at least `count` tokens, and an array with a bias for each token.
        """

    def add_bias(self, bias: DeviceArray) -> TokenScores:
        """Return the scores with `bias`, which has one value per token, added to every row."""

    def interpolate_pairs(self, second_weight: float) -> TokenScores:
        """Return one row per consecutive pair of rows: their normalized, weighted geometric mean."""


class Predictor(Protocol):
    def predict(self, prefixes: Sequence[Any]) -> TokenScores:
        """Return the log-probability of every next token after each of `prefixes`."""


class Tokenizer(Protocol):
    """Converts between text fragments and the token IDs that they have in the middle of a document."""

    end_token: int

    @property
    def has_chat_template(self) -> bool:
        """Slow on first use, when it may import transformers."""

    def encode(self, text: str) -> list[int]: ...

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]: ...

    def encode_chat(self, message: str) -> list[int]:
        """Return the user `message` in the chat template, up to the start of the assistant message."""

    def decode(self, tokens: Sequence[int]) -> str: ...


class GenerationModel(Predictor, Protocol):
    name: str
    tuned: bool
    """Whether the model was trained on Bard's prompt format, including stanza cues and end-word hints."""
    adapter_directory: Path | None
    """The directory of the adapter that is merged into the model, and of the files that were fitted with it."""
    has_spare_capacity: bool
    """Whether a forward pass takes about as long for 128 beams as for 16."""
    context_limit: int
    """In tokens."""
    cache_directory: Path | None
    """A directory for tables that are derived from the model, or None. It may be missing or deleted at any time."""
    critic_offsets: np.ndarray | None
    """The critic's intercepts, of shape (probe positions, score kinds), or None if the model has no critic."""
    diction: dict[str, np.ndarray]
    """By voice name: the log ratio of each token's frequency in that voice to its frequency in the other voices."""

    @property
    def tokenizer(self) -> Tokenizer: ...

    def copy_to_device(self, array: np.ndarray) -> DeviceArray: ...

    def create_prefix(self, text: str) -> TokenPrefix: ...

    def retain_tokens(self, tokens: Sequence[int]) -> TokenPrefix:
        """Like `retain_contexts`, for one complete token sequence."""

    def retain_contexts(self, texts: Sequence[str]) -> Sequence[TokenPrefix]:
        """Return a prefix for each of `texts`. They stay in the KV cache until the next call."""
