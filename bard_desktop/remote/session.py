"""The server session of one generation request: sending prompts, parsing responses and repairing rejected lines."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice

from bard_desktop.generation.requests import (
    Candidate,
    GeneratedLine,
    GenerationOptions,
    InfeasibleRequestError,
    LineRequest,
)
from bard_desktop.generation.writer import Writer
from bard_desktop.poem.model import Poem
from bard_desktop.remote.client import ResponseChunk, ServerClient
from bard_desktop.remote.errors import ServerError
from bard_desktop.remote.response_parser import ResponseLine, ResponseParser

_MIN_TEMPERATURE = 0.6
_TEMPERATURE_RANGE = 0.6
_MAX_EMPTY_RESPONSE_COUNT = 2
_REPAIRS_PER_LINE = 3


class ServerSession:
    def __init__(
        self,
        client: ServerClient,
        model_name: str,
        options: GenerationOptions,
        notify_user: Callable[[str], None],
        repair_writer: Writer | None,
    ) -> None:
        self.model_name, self.notify_user, self.repair_writer = model_name, notify_user, repair_writer
        self._client, self._options = client, options
        self._round_count = self._empty_response_count = 0

    def request_lines(self, prompt: str, max_count: int) -> Generator[ResponseLine]:
        """Yield up to `max_count` lines of the response to `prompt`.

        Raises `ServerError` if the server fails, or if repeated responses contain no line.
        """
        seed = None if self._options.seed is None else self._options.seed + self._round_count
        temperature = round(_MIN_TEMPERATURE + _TEMPERATURE_RANGE * self._options.surprise, 2)
        parser, is_empty = ResponseParser(), True
        self._round_count += 1
        with closing(self._client.stream_response(self.model_name, prompt, temperature, seed)) as chunks:
            for line in islice(parser.parse_lines(self._report_delay(chunks)), max_count):
                self._client.raise_if_cancelled()
                is_empty = False
                yield line
        self._empty_response_count += is_empty
        if is_empty and (parser.is_truncated or self._empty_response_count >= _MAX_EMPTY_RESPONSE_COUNT):
            raise ServerError(f"{self.model_name} {_describe_empty_response(parser)}")

    def _report_delay(self, chunks: Iterable[ResponseChunk]) -> Iterator[ResponseChunk]:
        """Yield `chunks`, and show a notice while the first non-empty chunk is delayed."""
        deadline: float | None = time.monotonic() + self._client.timeouts.notice
        is_notice_shown = False
        for chunk in chunks:
            if chunk.text:
                deadline = None
                if is_notice_shown:
                    self.notify_user("")
                    is_notice_shown = False
            elif deadline and time.monotonic() > deadline:
                self.notify_user(f"Waiting for {self.model_name}, which may be loading or reasoning…")
                deadline, is_notice_shown = None, True
            yield chunk

    def repair_line(self, poem: Poem, row: int, text: str) -> list[Candidate]:
        """Return `repair_writer`'s repairs of `text` at `row` of `poem`. The caller must check them."""
        if self.repair_writer is None:
            return []
        request = LineRequest(GeneratedLine(row, text).apply_to_poem(poem), row, self._options, mend=True)
        try:
            candidates = self.repair_writer.suggest_lines(replace(request, count=_REPAIRS_PER_LINE))
        except InfeasibleRequestError:
            return []
        return [candidate for candidate in candidates if candidate.partner is None]


def _describe_empty_response(parser: ResponseParser) -> str:
    if parser.has_reasoning and not parser.has_text:
        return "answered only with reasoning: turn its thinking off, or choose another model"
    if parser.is_truncated:
        return "ran out of tokens before it wrote a line: raise the server's context length"
    if parser.has_text:
        return "answered with prose instead of verse: try again, or choose another model"
    return "returned an empty answer: try again, or choose another model"
