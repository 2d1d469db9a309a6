"""Construction of the token prefix that precedes a generated line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bard_desktop.common.errors import BardError
from bard_desktop.generation.config import PROMPT
from bard_desktop.generation.decoding.predictors import PrefixPair
from bard_desktop.generation.poem_view import CONTEXT_LINE_COUNT, MAX_CONTEXT_LINE_LENGTH, PoemView
from bard_desktop.generation.protocols import GenerationModel, TokenPrefix
from bard_desktop.generation.request_context import RequestContext
from bard_desktop.generation.scoring.theme import find_excerpts
from bard_desktop.prompts import PromptHeader, format_form_name, normalize_typography
from bard_desktop.voices.registry import find_voice_adapter
from bard_desktop.voices.voice import Voice

_LINE_ANSWER_FORMAT = "Answer with several versions of the whole line, one to a row, and nothing else."
_POEM_ANSWER_FORMAT = "Answer with the whole poem, without its title, numbers or brackets."


@dataclass(frozen=True)
class ChatPrompt:
    task: str
    is_single_line: bool
    """If false, the response starts with the poem's preceding lines, so all hypotheses share one user message."""


@dataclass(frozen=True)
class PromptBuilder:
    """Builds prompts that consist of optional excerpts, a header, the preceding lines and optional notes."""

    model: GenerationModel
    request_context: RequestContext
    uses_excerpt: bool
    """Whether an excerpt that matches the topic precedes the header."""
    uses_notes: bool
    """Whether the prompt names the following line and the rhyme word, which only a tuned model supports."""
    chat_prompt: ChatPrompt | None = None
    """If set, it replaces that format wherever it fits the model's context."""

    def build_prefix(self, view: PoemView, line_index: int) -> TokenPrefix:
        """Return the prompt for `line_index` as a cached prefix, or as a `PrefixPair` for two voices.

        Preceding lines are dropped until the prompt fits the model's context. Raises `BardError` if it never does.
        """
        if self.chat_prompt and (chat_prefix := self._build_chat_prefix(self.chat_prompt, view, line_index)):
            return chat_prefix
        model, with_cues = self.model, self.model.tuned
        preambles = [self._format_preamble(voice, view, line_index) for voice in self.request_context.voices]
        suffix = view.format_notes(line_index) if self.uses_notes else ""
        window_start = max(0, line_index - CONTEXT_LINE_COUNT) // PROMPT.window_stride * PROMPT.window_stride
        for first_index in range(window_start, line_index + 1):
            body = view.format_context(first_index, line_index, with_cues)
            prompts = [preamble + body + suffix for preamble in preambles]
            if max(map(len, model.tokenizer.encode_all(prompts))) + PROMPT.reserved_token_count <= model.context_limit:
                prefixes = model.retain_contexts(prompts)
                return PrefixPair(*prefixes) if len(prefixes) == 2 else prefixes[0]
        raise BardError(
            f"the prompt exceeds the {model.context_limit}-token limit of {model.name}: shorten the summary"
        )

    def _build_chat_prefix(self, prompt: ChatPrompt, view: PoemView, line_index: int) -> TokenPrefix | None:
        """Return the user message in the chat template and the response prefix, or None if they are too long."""
        model, answer_format = self.model, _LINE_ANSWER_FORMAT if prompt.is_single_line else _POEM_ANSWER_FORMAT
        tokens = model.tokenizer.encode_chat(f"{prompt.task}\n\n{answer_format}")
        if not prompt.is_single_line:
            body = view.format_context(max(0, line_index - CONTEXT_LINE_COUNT), line_index, with_cues=False)
            tokens += model.tokenizer.encode(body.lstrip("\n"))
        if len(tokens) + PROMPT.reserved_token_count > model.context_limit:
            return None
        prefix = model.retain_tokens(tokens)
        # The message describes both voices.
        return PrefixPair(prefix, prefix) if len(self.request_context.voices) == 2 else prefix

    def _format_preamble(self, voice: Voice, view: PoemView, line_index: int) -> str:
        topic = self.request_context.topic
        excerpts: Sequence[str] = ()
        if not (voice.is_bundled or find_voice_adapter(voice, self.model.name, None)):
            excerpts = find_excerpts(topic, voice.poems_file, PROMPT.untrained_voice_excerpt_count)
        elif self.uses_excerpt:
            excerpts = find_excerpts(topic, voice.poems_file, 1)
        normalized = ["\n".join(map(normalize_typography, excerpt.splitlines())) for excerpt in excerpts]
        examples = "".join(f"{voice.header.format_text()}{excerpt}\n\n" for excerpt in normalized)
        return examples + self._build_header(voice, view, line_index).format_text()

    def _build_header(self, voice: Voice, view: PoemView, line_index: int) -> PromptHeader:
        poem = self.request_context.poem
        # With no voice selected, the user's lines define the style, and the default voice's header would override it.
        user_line_count = sum(bool(line.text.strip()) and not line.model_spans for line in poem.lines)
        is_default_voice = voice is self.request_context.voices[0] and not poem.brief.author
        header = PromptHeader() if is_default_voice and user_line_count >= PROMPT.min_user_line_count else voice.header
        summary = poem.brief.summary
        # At the top of a poem, only the following lines indicate the subject.
        if not summary and line_index < PROMPT.top_line_count:
            following_texts = view.texts[line_index + 1 : line_index + 1 + PROMPT.summary_line_count]
            summary = " ".join(filter(None, following_texts))[:MAX_CONTEXT_LINE_LENGTH]
        # An untuned model was not trained on plan notes, so the plan extends the summary.
        if not self.model.tuned:
            summary += " " + "; ".join(filter(str.strip, poem.brief.plan))
        return replace(
            header,
            form=format_form_name(view.form),
            theme=poem.brief.theme,
            summary=summary,
            title=poem.title,
            person=poem.brief.person,
            tone=poem.brief.tone,
        )
