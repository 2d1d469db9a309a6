"""Tokenization of text fragments, consistent with the tokenization of their concatenation."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from tokenizers import Tokenizer
lazy from jinja2 import TemplateError

# Prepended to a fragment and then stripped, so that the fragment is not tokenized as the start of a document.
# Also appended after a stanza break, which would otherwise become a token that occurs only at the end of a document.
_SENTINEL = "¤"


class TextTokenizer:
    """Takes ownership of `tokenizer`. The text of a special token is encoded as ordinary text."""

    def __init__(
        self, tokenizer: Tokenizer, start_token: int | None, end_token: int, load_chat_tokenizer: Callable[[], Any]
    ) -> None:
        """`load_chat_tokenizer` returns the transformers tokenizer. It is called only if the chat template is used."""
        self._tokenizer, self.end_token, self._load_chat_tokenizer = tokenizer, end_token, load_chat_tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        (self._sentinel_tokens,) = self._tokenize_texts([_SENTINEL])
        first_tokens = tokenizer.encode("").ids[:1]
        self.start_tokens: list[int] = first_tokens if first_tokens == [start_token] else []

    @property
    def has_chat_template(self) -> bool:
        return bool(self._chat_affixes)

    @cached_property
    def _chat_affixes(self) -> list[list[int]]:
        """The template's tokens before and after a user message, or empty if there is no usable template."""
        tokenizer = self._load_chat_tokenizer()
        if not tokenizer.chat_template:
            return []
        try:
            text = tokenizer.apply_chat_template(
                [{"role": "user", "content": _SENTINEL}],
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
            )
        except TemplateError, ValueError:
            return []
        affixes = text.split(_SENTINEL)
        return [tokenizer.encode(affix, add_special_tokens=False) for affix in affixes if len(affixes) == 2]

    def encode_chat(self, message: str) -> list[int]:
        """Return the user `message` in the chat template, up to the assistant turn. Needs `has_chat_template`."""
        before, after = self._chat_affixes
        return [*before, *self.encode(message), *after]

    def _tokenize_texts(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the token IDs that each of `texts` has in the middle of a document."""
        sentinel, length, encodings = self._sentinel_tokens, len(self._sentinel_tokens), []
        suffixes = [_SENTINEL * text.endswith("\n\n") for text in texts]
        padded = self._tokenize_texts([_SENTINEL + text + suffix for text, suffix in zip(texts, suffixes, strict=True)])
        for text, suffix, tokens in zip(texts, suffixes, padded, strict=True):
            if tokens[:length] == sentinel and (not suffix or tokens[-length:] == sentinel):
                encodings.append(tokens[length : -length if suffix else None])
            else:
                encodings.append(self._tokenize_texts([text])[0])
        return encodings

    def encode(self, text: str) -> list[int]:
        return self.encode_all([text])[0]

    def decode(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(list(tokens), skip_special_tokens=False)
