"""Converts poems to training examples in the prompt format that generation uses."""

import random
from collections.abc import Callable
from dataclasses import replace

from bard_desktop.poem.forms import get_form
from bard_desktop.prompts import HINT_CLOSE, HINT_OPEN, PromptHeader, format_form_name, iterate_prompt_lines
from bard_desktop.prosody.tokenizer import split_words
from bard_desktop.voices.corpus import PoemRecord

Example = dict[str, list[int]]
Encode = Callable[[str], list[int]]

UNSCORED = -100
POEM_TOKENS = 230
_HINT_PROBABILITY = 0.35


def build_full_header(record: PoemRecord, voice_header: PromptHeader) -> PromptHeader:
    form = format_form_name(get_form(record.form or "free"))
    theme = record.subject or record.theme
    return replace(voice_header, form=form, theme=theme, summary=record.summary, title=record.authorial_title)


def sample_header(record: PoemRecord, voice_header: PromptHeader, rng: random.Random) -> PromptHeader:
    """Return the header of `record` with fields dropped at random, so that each is optional in a prompt."""
    header = build_full_header(record, voice_header)
    if record.theme and rng.random() < 0.25:
        header = replace(header, theme=record.theme)

    def drop_field_randomly(value: str, probability: float) -> str:
        return "" if rng.random() < probability else value

    return PromptHeader(
        author=drop_field_randomly(header.author, 0.03),
        dates=drop_field_randomly(header.dates, 0.1),
        country=drop_field_randomly(header.country, 0.1),
        form=drop_field_randomly(header.form, 0.05),
        theme=drop_field_randomly(header.theme, 0.3),
        summary=drop_field_randomly(header.summary, 0.4),
        title=drop_field_randomly(header.title, 0.55),
    )


def build_example(
    record: PoemRecord, header: PromptHeader, encode: Encode, end_token: int, rng: random.Random | None = None
) -> Example:
    """Tokenize `header` and `record`, with labels only on the verse.

    If `rng` is given, each line of a fixed form gets an end-word hint with _HINT_PROBABILITY.
    """
    form = get_form(record.form) if record.form else None
    tokens = encode(header.format_text())
    labels = [UNSCORED] * len(tokens)
    limit = len(tokens) + POEM_TOKENS

    def append_tokens(new_tokens: list[int], is_scored: bool) -> None:
        tokens.extend(new_tokens)
        labels.extend(new_tokens if is_scored else [UNSCORED] * len(new_tokens))

    for line_prefix, line in iterate_prompt_lines(record.text.splitlines(), form):
        if len(tokens) > limit and not form:
            break
        append_tokens(encode(line_prefix), is_scored=not form)
        words = split_words(line)
        if form and words and rng and rng.random() < _HINT_PROBABILITY:
            # Only the word is labelled, so the model learns suitable end words but never to start a hint.
            append_tokens(encode(HINT_OPEN), is_scored=False)
            append_tokens(encode(f" {words[-1].text}"), is_scored=True)
            append_tokens(encode(HINT_CLOSE), is_scored=False)
        append_tokens(encode(line + "\n"), is_scored=True)
    else:
        append_tokens([end_token], is_scored=True)
    return {"input_ids": tokens, "labels": labels}
