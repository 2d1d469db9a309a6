"""Free verse by token sampling, with no meter, rhyme or lexicon constraint. Unacceptable lines are resampled."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
lazy from wordfreq import zipf_frequency

from bard_desktop.generation.config import FREE_VERSE, PLANNING
from bard_desktop.generation.context import GenerationContext
from bard_desktop.generation.decoding.predictors import create_voice_predictor, sample_token
from bard_desktop.generation.poem_view import MAX_CONTEXT_LINE_LENGTH, PoemView
from bard_desktop.generation.punctuation import has_sentence_end
from bard_desktop.generation.requests import Extent, GeneratedLine, InfeasibleRequestError
from bard_desktop.prompts import format_plan_note, normalize_small_capitals, normalize_typography
from bard_desktop.prosody.tokenizer import extract_normalized_words, normalize_word, split_words
from bard_desktop.prosody.words.vocabulary import load_vocabulary

_MARKUP_PATTERN = re.compile(r"[\[\]<>{}|*#=\\/]|([^\w\s.])(?:\s*\1){2}|(?:\.\s*){5}|— —|\(plan:")


def _is_valid_poem_end(text: str) -> bool:
    return has_sentence_end(text) or text.endswith("—")


class FreeVerseSampler:
    """Samples one poem, one token per call of `sample_next_token`, so that samplers can share a forward pass.

    With a plan, each stanza is conditioned on the next item, and sampling continues until the last item.
    """

    def __init__(
        self, context: GenerationContext, view: PoemView, line_index: int, extent: Extent, allows_end_token: bool = True
    ) -> None:
        """Start after the typed text of `line_index`. Without `allows_end_token`, only word counts end the poem."""
        request_context = context.request_context
        self._model, self._request_context = context.model, request_context
        self._extent, self._allows_end_token = extent, allows_end_token
        self._typed_text, self._row = view.texts[line_index], view.rows[line_index]
        self._previous_texts = [text for text in view.texts[:line_index] if text]
        user_text = " ".join([*view.texts, request_context.topic, request_context.poem.title])
        self._user_words = set(extract_normalized_words(user_text))
        self.predictor = create_voice_predictor(self._model, request_context.voice_weights, FREE_VERSE.diction_strength)
        self._line_prefix = context.prompt_builder.build_prefix(view, line_index)
        self._has_plan = bool(view.plan_sections)
        self._pending_sections = [section for section in view.plan_sections if section.line_indices.start > line_index]
        self._pronoun_tokens = self._find_pronoun_tokens(" ")
        self._initial_pronoun_tokens = self._find_pronoun_tokens("")
        self._retry_count = 0
        self._allows_stanza_break = False
        self._restart_line()
        self.lines: list[GeneratedLine] = []
        self.is_done = False

    def _find_pronoun_tokens(self, separator: str) -> list[int]:
        """Return the tokens that are `separator` and an excluded pronoun. Masking them avoids most rejected lines."""
        pronouns = self._request_context.excluded_pronouns
        spellings = (separator + spelling for word in pronouns for spelling in (word, word.capitalize()))
        return [tokens[0] for tokens in map(self._model.tokenizer.encode, spellings) if len(tokens) == 1]

    def _restart_line(self) -> None:
        self._tokens: list[int] = []
        self.prefix = self._line_prefix.append_tokens(
            self._model.tokenizer.encode(normalize_typography(self._typed_text))
        )

    def _sample_token(self, logprobs: np.ndarray) -> int:
        logprobs = logprobs.copy()
        is_too_short = len(self._previous_texts) < FREE_VERSE.min_line_count or not self.lines
        is_plan_unfinished = self._pending_sections or (self._has_plan and not self._allows_stanza_break)
        if self._tokens or is_too_short or is_plan_unfinished or not self._allows_end_token:
            logprobs[self._model.tokenizer.end_token] = -np.inf
        logprobs[self._pronoun_tokens] = -np.inf
        if not (self._tokens or self._typed_text):
            logprobs[self._initial_pronoun_tokens] = -np.inf
        # Each retry lowers the cutoff and raises the temperature, so that a rejected line is not sampled repeatedly.
        min_log_ratio = np.log(FREE_VERSE.min_probability_ratio) - self._retry_count
        temperature = (
            FREE_VERSE.min_temperature
            + FREE_VERSE.temperature_range * self._request_context.options.surprise
            + FREE_VERSE.retry_temperature * self._retry_count
        )
        return sample_token(logprobs, min_log_ratio, temperature, self._request_context.rng)

    def sample_next_token(self, logprobs: np.ndarray) -> None:
        """Sample from `logprobs`, the prediction for `prefix`, and update `prefix`, `lines` and `is_done`."""
        token = self._sample_token(logprobs)
        if token == self._model.tokenizer.end_token:
            self.is_done = True
            return
        self._tokens.append(token)
        self.prefix = self.prefix.append_tokens([token])
        sampled_text, line_break, _ = self._model.tokenizer.decode(self._tokens).partition("\n")
        if line_break:
            # The training editions mark italics with underscores.
            self._end_line(normalize_small_capitals(sampled_text.rstrip().replace("_", "")))
        elif len(self._tokens) > FREE_VERSE.max_line_token_count:
            self._resample_line()

    def _resample_line(self) -> None:
        self._retry_count += 1
        self.is_done = self._retry_count >= FREE_VERSE.max_attempts
        self._restart_line()

    def _end_line(self, sampled_text: str) -> None:
        typed_text = self._typed_text
        text = typed_text + (sampled_text.lstrip() if not typed_text or typed_text[-1].isspace() else sampled_text)
        word_count = sum(len(line.text.split()) for line in self.lines)
        may_leave_unchanged = self._extent != "line" and (self._retry_count >= 3 or len(typed_text.split()) > 4)
        if not text and self._allows_stanza_break:
            self._end_stanza(word_count)
            return
        if typed_text and not sampled_text and may_leave_unchanged:
            self._previous_texts.append(typed_text)
        elif self._is_acceptable_line(text, sampled_text):
            self.lines.append(GeneratedLine(self._row, text))
            self._previous_texts.append(text)
            limit_fraction = FREE_VERSE.sentence_stop_fraction if _is_valid_poem_end(text) else 1
            is_too_long = word_count > FREE_VERSE.max_word_count * limit_fraction and not self._pending_sections
            self.is_done = self._extent == "line" or is_too_long
        else:
            self._resample_line()
            return
        self._append_row(text)
        if self._pending_sections and not self.is_done:
            extra_line_count = len(self._previous_texts) - self._pending_sections[0].line_indices.start
            if extra_line_count >= (0 if _is_valid_poem_end(text) else PLANNING.max_extra_line_count):
                self._end_stanza(word_count)

    def _end_stanza(self, word_count: int) -> None:
        """Append a stanza break and start the next plan section. `word_count` is the number of sampled words."""
        if self._has_plan:
            is_long_enough = not self._pending_sections and len(self._previous_texts) >= FREE_VERSE.min_line_count
        else:
            is_long_enough = word_count > FREE_VERSE.target_word_count
        is_complete = is_long_enough and _is_valid_poem_end(self._previous_texts[-1])
        self.is_done = bool(self.lines) and (self._extent == "stanza" or is_complete)
        item = self._pending_sections.pop(0).item if self._pending_sections else ""
        self._append_row("", format_plan_note(item) if self._model.tuned else "")

    def _append_row(self, text: str, note: str = "") -> None:
        """Append the row `text` and the prompt row `note` to the context, and start the next line."""
        encode = self._model.tokenizer.encode
        self._line_prefix = self._line_prefix.append_tokens(encode(normalize_typography(text) + "\n") + encode(note))
        self._typed_text, self._row, self._retry_count, self._allows_stanza_break = "", self._row + 1, 0, bool(text)
        self._restart_line()

    def _is_acceptable_line(self, text: str, sampled_text: str) -> bool:
        typed_text, words = self._typed_text, split_words(sampled_text)
        if not words or "\ufffd" in sampled_text or _MARKUP_PATTERN.search(sampled_text):
            return False
        extends_typed_word = typed_text[-1:].isalnum() and sampled_text[0].isalnum()
        if extends_typed_word and normalize_word(split_words(typed_text)[-1].text) in load_vocabulary():
            return False
        is_duplicate = extract_normalized_words(text) in map(extract_normalized_words, self._previous_texts)
        if is_duplicate or not all(self._is_allowed_word(word.text) for word in words):
            return False
        return not self._request_context.ngram_filter.contains_training_ngram(
            text, " ".join(self._previous_texts[-2:]), "", [typed_text] if typed_text else []
        )

    def _is_allowed_word(self, word: str) -> bool:
        key = normalize_word(word)
        if key in self._request_context.excluded_pronouns:
            return False
        if not self._request_context.is_allowed_word(word) or not key.replace("'", "").replace("-", "").isalpha():
            return False
        if key in self._user_words or all(part in load_vocabulary() for part in key.removesuffix("'s").split("-")):
            return True
        if word[0].isupper():
            return not word.isupper() and len(word) > 3 and zipf_frequency(key, "en") >= FREE_VERSE.min_proper_noun_zipf
        return len(key) > 3 and not self._request_context.pronouncer.get_pronunciations(key)[0].guessed


def advance_samplers(samplers: Sequence[FreeVerseSampler]) -> None:
    """Sample one token for each of `samplers` in one forward pass. They must use the same voices."""
    scores = samplers[0].predictor.predict([sampler.prefix for sampler in samplers])
    for sampler, logprobs in zip(samplers, scores, strict=True):
        sampler.sample_next_token(logprobs)


def continue_free_verse(
    context: GenerationContext, view: PoemView, line_index: int, extent: Extent
) -> Iterator[GeneratedLine]:
    """Yield sampled lines from `line_index` to the end of `extent`. Raises `InfeasibleRequestError` if none."""
    text = view.texts[line_index]
    if any(view.texts[line_index + 1 :]):
        # Free verse has no empty lines to fill, so inside a poem only the current line can be extended.
        extent = "line"
    elif text and extent != "line" and not (text[-1].isalnum() or text[-1].isspace()):
        view, line_index = view.pad_lines(line_index + 2), line_index + 1
    if view.lines[line_index].locked or len(view.texts[line_index]) > MAX_CONTEXT_LINE_LENGTH:
        raise InfeasibleRequestError(
            f"a locked line, or one of over {MAX_CONTEXT_LINE_LENGTH} characters, cannot be continued"
        )
    sampler, yielded_count = FreeVerseSampler(context, view, line_index, extent), 0
    while not sampler.is_done:
        advance_samplers([sampler])
        yield from sampler.lines[yielded_count:]
        yielded_count = len(sampler.lines)
    if not yielded_count:
        raise InfeasibleRequestError("no sampled line passed the word and copy filters: try again, or ban fewer words")
