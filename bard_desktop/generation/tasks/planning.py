"""Drafting of a poem's plan, one item at a time, by token sampling."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from bard_desktop.generation.chat_prompts import format_plan_prompt
from bard_desktop.generation.config import PLANNING, PROMPT
from bard_desktop.generation.context import GenerationContext
from bard_desktop.generation.decoding.predictors import sample_token
from bard_desktop.generation.plan_layout import build_empty_plan_sections
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.protocols import TokenPrefix
from bard_desktop.generation.request_context import RequestContext
from bard_desktop.generation.requests import InfeasibleRequestError
from bard_desktop.poem.model import MAX_PLAN_ITEM_LENGTH
from bard_desktop.prompts import (
    PLAN_HEADING,
    PromptHeader,
    format_form_name,
    format_plan_number,
    normalize_typography,
)
from bard_desktop.prosody.tokenizer import extract_normalized_words
from bard_desktop.voices.registry import find_voice

_MIN_ITEM_WORD_COUNT = 2
# A full stop after fewer than four letters may end an abbreviation, such as "Mrs."
_ITEM_END = re.compile(r"\n|(?<=\w{4})\.")
_ITEM_LABEL = re.compile(r"^(?:lines?|stanza|section|part) \d+(?: ?[-–] ?\d+)?\s*[:.—–-]\s*", re.IGNORECASE)
_INVALID_CHARACTER = re.compile(r"[^\w ,.;:?!'\"—–()-]")
_EXAMPLE_PLANS = {
    PromptHeader(theme="Work", summary="A baker opens her shop for the last time."): (
        "she lights the oven before dawn: flour, scales",
        "the regulars come and say nothing about it",
        "turn: she is relieved, and ashamed to be",
        "she leaves the key under the bread tin",
    ),
    PromptHeader(theme="Rivers", summary="A drought uncovers a drowned village."): (
        "the reservoir shrinks: cracked mud, a weathervane",
        "an old man finds his doorstep",
        "rain comes back over the hill",
    ),
}
"""The few-shot examples for a model that was not trained on plans."""


def _is_near_duplicate(words: set[str], other_text: str) -> bool:
    other_words = set(extract_normalized_words(other_text))
    return len(words & other_words) > PLANNING.max_item_overlap * len(words | other_words)


class PlanDraft:
    """Accumulates the accepted items of a plan, for a local model or a server."""

    def __init__(self, request_context: RequestContext) -> None:
        poem = request_context.poem
        self.request_context = request_context
        self.view = PoemView.from_poem(
            poem, next(iter(poem.written_rows), poem.first_verse_row), request_context.pronouncer
        )
        self.sections = build_empty_plan_sections(poem, self.view.form)
        self.items: list[str] = []

    @property
    def is_complete(self) -> bool:
        return len(self.items) == len(self.sections)

    def format_chat_prompt(self) -> str:
        return format_plan_prompt(self.request_context, self.view, self.sections, next(iter(_EXAMPLE_PLANS.values())))

    def parse_item(self, text: str) -> str:
        """Return `text` as the next item, or "" if it is too short or long, repeated, or has a disallowed word."""
        request_context = self.request_context
        item = _ITEM_LABEL.sub("", normalize_typography(text.replace("*", ""))).rstrip(" .,;")
        words = set(extract_normalized_words(item))
        if len(words) < _MIN_ITEM_WORD_COUNT or len(item) > MAX_PLAN_ITEM_LENGTH or _INVALID_CHARACTER.search(item):
            return ""
        if item.endswith(":") or words & request_context.excluded_pronouns:
            return ""
        example_items = (example for plan in _EXAMPLE_PLANS.values() for example in plan)
        other_texts = [*self.items, request_context.poem.brief.summary, *example_items]
        is_repeated = any(_is_near_duplicate(words, other_text) for other_text in other_texts)
        return item if not is_repeated and all(map(request_context.is_allowed_word, words)) else ""

    def score_item(self, item: str) -> float:
        """Score `item` as the next one, by its new content words and by whether it repeats an earlier opening.

        A word's score increases with its concreteness, its topic similarity and its occurrence in the section's lines.
        """
        lexicon, similarities = self.request_context.lexicon, self.request_context.theme_similarities

        def get_lemma_ids(texts: Sequence[str]) -> set[int]:
            return {lexicon.lemma_ids[symbol] for symbol in lexicon.encode_words(" ".join(texts))}

        line_indices = self.sections[len(self.items)].line_indices
        written_lemmas = get_lemma_ids(self.view.texts[line_indices.start : line_indices.stop])
        used_lemmas = get_lemma_ids(self.items)
        gains = {
            lemma: PLANNING.concreteness_weight * lexicon.concreteness[symbol]
            + PLANNING.theme_weight * (0 if similarities is None else similarities[symbol])
            + PLANNING.written_word_reward * (lemma in written_lemmas)
            for symbol in lexicon.encode_words(item)
            if lexicon.is_content[symbol] and (lemma := lexicon.lemma_ids[symbol]) not in used_lemmas
        }
        opening = extract_normalized_words(item)[:2]
        repeat_count = sum(extract_normalized_words(other_item)[:2] == opening for other_item in self.items)
        gain = sum(sorted(gains.values())[-PLANNING.scored_word_count :])
        return float(gain) - PLANNING.repeated_opening_penalty * repeat_count

    def create_item_error(self, model_name: str) -> InfeasibleRequestError:
        return InfeasibleRequestError(
            f"{model_name} drafted no usable plan item {len(self.items) + 1}: "
            "try again, choose another model, or write the plan yourself"
        )


def _format_prompt(draft: PlanDraft, is_tuned: bool) -> str:
    poem, view = draft.request_context.poem, draft.view
    # The trained format has no verse before the plan, so the written lines extend the summary.
    written_text = " ".join(filter(None, view.texts))
    if len(written_text) > PLANNING.max_written_length:
        written_text = written_text[: PLANNING.max_written_length].rpartition(" ")[0]
    header = replace(
        find_voice("").header if is_tuned else PromptHeader(),
        form=format_form_name(view.form) if is_tuned else "",
        theme=poem.brief.theme,
        summary=f"{poem.brief.summary} {written_text}",
        title=poem.title,
        person=poem.brief.person,
        tone=poem.brief.tone,
    )
    examples = "".join(
        f"{example_header.format_fields()}{PLAN_HEADING}"
        + "".join(f"{format_plan_number(index)} {item}\n" for index, item in enumerate(items))
        + "\n"
        for example_header, items in _EXAMPLE_PLANS.items()
    )
    return ("" if is_tuned else examples) + header.format_fields() + PLAN_HEADING


def _sample_texts(context: GenerationContext, prefix: TokenPrefix, attempt_index: int) -> Iterator[str]:
    """Yield each of a batch of sampled rows when it is complete. Overlong rows are omitted."""
    model, request_context = context.model, context.request_context
    temperature = (
        PLANNING.min_temperature
        + PLANNING.temperature_range * request_context.options.surprise
        + PLANNING.retry_temperature * attempt_index
    )
    rows: list[tuple[TokenPrefix, list[int]]] = [(prefix, [])] * PLANNING.batch_size
    for _ in range(PLANNING.max_token_count):
        previous_rows, rows = rows, []
        scores = model.predict([row_prefix for row_prefix, _ in previous_rows])
        for (row_prefix, tokens), row_logprobs in zip(previous_rows, scores, strict=True):
            logprobs = row_logprobs.copy()
            logprobs[model.tokenizer.end_token] = -np.inf
            token = sample_token(logprobs, np.log(PLANNING.min_probability_ratio), temperature, request_context.rng)
            text, *remainder = _ITEM_END.split(model.tokenizer.decode([*tokens, token]), maxsplit=1)
            if remainder:
                yield text
            else:
                rows.append((row_prefix.append_tokens([token]), [*tokens, token]))
        if not rows:
            return


def _sample_item(context: GenerationContext, draft: PlanDraft, prefix: TokenPrefix) -> str:
    """Return the best valid sample for the next item of `draft`."""
    for attempt_index in range(PLANNING.max_attempts):
        items = filter(None, map(draft.parse_item, _sample_texts(context, prefix, attempt_index)))
        if item := max(islice(items, PLANNING.candidate_count), key=draft.score_item, default=""):
            return item
    raise draft.create_item_error(context.model.name)


def _sample_items(context: GenerationContext, draft: PlanDraft, prefix: TokenPrefix) -> tuple[str, ...]:
    encode = context.model.tokenizer.encode
    draft.items.clear()
    while not draft.is_complete:
        prefix = prefix.append_tokens(encode(format_plan_number(len(draft.items))))
        draft.items.append(_sample_item(context, draft, prefix))
        prefix = prefix.append_tokens(encode(f" {draft.items[-1]}\n"))
    return tuple(draft.items)


def draft_plan(context: GenerationContext) -> tuple[str, ...]:
    """Return a new plan for the poem of `context`.

    Raises `InfeasibleRequestError` if the prompt is too long, or if an item has no valid sample.
    """
    draft, model = PlanDraft(context.request_context), context.model
    max_length = model.context_limit - len(draft.sections) * PLANNING.max_token_count - PROMPT.reserved_token_count
    if context.follows_instructions:
        tokens = model.tokenizer.encode_chat(draft.format_chat_prompt())
        if len(tokens) <= max_length:
            # A small model that ignores the instructions can still follow the few-shot prompt.
            with suppress(InfeasibleRequestError):
                return _sample_items(context, draft, model.retain_tokens(tokens))
    prompt = _format_prompt(draft, model.tuned)
    if len(model.tokenizer.encode(prompt)) > max_length:
        raise InfeasibleRequestError(
            f"the plan's prompt exceeds the {model.context_limit}-token limit of {model.name}: shorten the summary"
        )
    return _sample_items(context, draft, model.retain_contexts([prompt])[0])
