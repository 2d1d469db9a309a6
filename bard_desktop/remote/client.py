"""A cancellable, synchronous client for the model list and chat completions of one OpenAI-compatible server."""

import os
import re
import time
from collections.abc import Awaitable, Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from queue import Empty, SimpleQueue
from typing import Any

import httpx2
import openai
from anyio.from_thread import start_blocking_portal
from msgspec import Struct

from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import JsonFormatError, convert_json, decode_json
from bard_desktop.remote.address import ServerAddress
from bard_desktop.remote.errors import ServerError, create_protocol_error, is_context_overflow, translate_api_error

API_KEY_VARIABLE = "BARD_SERVER_KEY"
_POLL_INTERVAL_SECONDS = 0.02
_MAX_TOKENS = 4096
_TRANSPORT_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_CLOUD_TAG = re.compile(r"[:-]cloud$", re.IGNORECASE)
# Ollama reads the first of these, and llama.cpp the second.
_NO_REASONING_PARAMETERS = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}


@dataclass(frozen=True)
class Timeouts:
    """In seconds."""

    model_list: float = 10
    notice: float = 15
    """Until the user is notified that the response has not started."""
    idle: float = 180
    """Between two chunks. Ollama and LM Studio load the model before they send the first."""
    response: float = 600


@dataclass(frozen=True)
class ResponseChunk:
    text: str = ""
    is_reasoning: bool = False
    is_truncated: bool = False
    """Whether the response ends here because of a token limit."""


class _ModelEntry(Struct):
    id: str


class _ModelList(Struct):
    data: list[_ModelEntry] | None


class _OllamaModel(Struct):
    name: str = ""
    remote_host: str | None = None
    remote_model: str | None = None


class _OllamaModelList(Struct):
    models: list[_OllamaModel] | None = None


class _Message(Struct):
    content: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Choice(Struct):
    delta: _Message | None = None
    message: _Message | None = None
    finish_reason: str | None = None


class _Completion(Struct):
    choices: list[_Choice] | None = None


type _Producer[Item] = Callable[[openai.AsyncOpenAI, Callable[[Item], None]], Awaitable[None]]


class ServerClient:
    """Connects only to `address`: it ignores proxy settings and does not follow redirects."""

    def __init__(
        self,
        address: ServerAddress,
        is_host_confirmed: bool = False,
        raise_if_cancelled: Callable[[], None] = lambda: None,
        timeouts: Timeouts = Timeouts(),
    ) -> None:
        """Raises `BardError` unless `address` is loopback or `is_host_confirmed`. Nothing is sent yet."""
        if not (address.is_loopback or is_host_confirmed):
            raise BardError(f"{address.disclosure}, which you have not confirmed")
        self.address, self.raise_if_cancelled, self.timeouts = address, raise_if_cancelled, timeouts
        self._api_key = os.environ.get(API_KEY_VARIABLE, "").strip()
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise BardError(f"{API_KEY_VARIABLE} can contain only printable ASCII characters")
        self._optional_parameters = _NO_REASONING_PARAMETERS | {"max_tokens": _MAX_TOKENS}

    def list_models(self) -> dict[str, bool]:
        """Return a mapping from each chat model's name to whether it is cloud-hosted. Raises `ServerError`."""
        timeout = self.timeouts.model_list
        (models,) = filter(lambda item: item is not None, self._run_producer(self._fetch_models, timeout, timeout))
        assert models is not None
        return models

    def stream_response(
        self, model: str, prompt: str, temperature: float, seed: int | None
    ) -> Generator[ResponseChunk]:
        """Yield the response of `model` to `prompt`, with empty chunks while idle. Raises `ServerError`.

        Closing the generator closes the connection, which stops the server's generation. `n` is not sent, because
        Ollama and LM Studio do not support it.
        """
        body = {
            "model": model,
            "messages": [{"role": "user", "content": prompt}],
            "stream": True,
            "temperature": temperature,
            **({} if seed is None else {"seed": seed % 2**31}),
        }
        producer = partial(self._fetch_response, body)
        with closing(self._run_producer(producer, self.timeouts.idle, self.timeouts.response)) as chunks:
            for chunk in chunks:
                yield chunk or ResponseChunk()

    async def _fetch_models(self, api: openai.AsyncOpenAI, emit: Callable[[dict[str, bool]], None]) -> None:
        entries = convert_json(await api.get("/models", cast_to=object), _ModelList).data or []
        relayed_names = await self._fetch_cloud_model_names(api)
        names = (entry.id for entry in entries if entry.id.isprintable() and "embed" not in entry.id.lower())
        emit({name: name in relayed_names or bool(_CLOUD_TAG.search(name)) for name in names if name})

    async def _fetch_cloud_model_names(self, api: openai.AsyncOpenAI) -> set[str]:
        """Return the names of Ollama's cloud-hosted models, which only its native API identifies."""
        url = f"{self.address.url.removesuffix('/v1')}/api/tags"
        try:
            response = await api.get(url, cast_to=object)
        except openai.APIStatusError as error:
            # Other servers lack this endpoint. After a server error, it is unknown which models are local.
            if error.status_code < HTTPStatus.INTERNAL_SERVER_ERROR or error.status_code == HTTPStatus.NOT_IMPLEMENTED:
                return set()
            raise
        models = convert_json(response, _OllamaModelList).models if isinstance(response, dict) else None
        return {model.name for model in models or [] if model.remote_host or model.remote_model}

    async def _fetch_response(
        self, body: dict[str, Any], api: openai.AsyncOpenAI, emit: Callable[[ResponseChunk], None]
    ) -> None:
        def emit_completion(completion: _Completion) -> None:
            for choice in (completion.choices or [])[:1]:
                message = choice.delta or choice.message or _Message()
                is_reasoning = bool(message.reasoning or message.reasoning_content)
                emit(ResponseChunk(message.content or "", is_reasoning, choice.finish_reason == "length"))

        post = partial(
            api.post, "/chat/completions", cast_to=object, stream=True, stream_cls=openai.AsyncStream[object]
        )
        try:
            stream: Any = await post(body=body | self._optional_parameters)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if not self._optional_parameters or is_context_overflow(error):
                raise
            stream = await post(body=body)
            self._optional_parameters = {}
        async with stream:
            if "event-stream" in stream.response.headers.get("content-type", ""):
                async for event in stream:
                    emit_completion(convert_json(event, _Completion))
            else:
                emit_completion(decode_json(await stream.response.aread(), _Completion))

    async def _replace_headers(self, request: httpx2.Request) -> None:
        """Remove the credentials and headers that the library takes from OPENAI_* environment variables."""
        for name in set(request.headers) - _TRANSPORT_HEADERS:
            del request.headers[name]
        if self._api_key:
            request.headers["authorization"] = f"Bearer {self._api_key}"

    async def _call_producer[Item](self, producer: _Producer[Item], emit: Callable[[Item], None]) -> None:
        http_client = httpx2.AsyncClient(
            trust_env=False, follow_redirects=False, event_hooks={"request": [self._replace_headers]}
        )
        async with openai.AsyncOpenAI(
            base_url=self.address.url, api_key="unused", timeout=None, max_retries=0, http_client=http_client
        ) as api:
            try:
                await producer(api, emit)
            except openai.APIError as error:
                raise translate_api_error(error, self.address.origin) from error
            except (JsonFormatError, ValueError, httpx2.HTTPError) as error:
                raise create_protocol_error(self.address.origin) from error

    def _run_producer[Item](
        self, producer: _Producer[Item], idle_timeout: float, total_timeout: float
    ) -> Generator[Item | None]:
        """Yield the items that `producer` emits, and None after each poll interval without one.

        `producer` runs in an event loop on another thread, because a blocking read could not be cancelled.
        """
        items: SimpleQueue[Item] = SimpleQueue()
        start_time = last_item_time = time.monotonic()
        with start_blocking_portal() as portal:
            future = portal.start_task_soon(self._call_producer, producer, items.put)
            try:
                while not (future.done() and items.empty()):
                    self.raise_if_cancelled()
                    try:
                        item = items.get(timeout=_POLL_INTERVAL_SECONDS)
                    except Empty:
                        item = None
                        self._raise_if_timed_out(last_item_time, idle_timeout, "sent nothing for")
                    self._raise_if_timed_out(start_time, total_timeout, "did not finish in")
                    yield item
                    if item is not None:
                        last_item_time = time.monotonic()
                future.result()
            finally:
                future.cancel()

    def _raise_if_timed_out(self, start_time: float, timeout: float, failure: str) -> None:
        if time.monotonic() - start_time > timeout:
            raise ServerError(
                f"the server at {self.address.origin} {failure} {timeout:g} seconds: "
                "try again, or choose a smaller model"
            )


def select_model(client: ServerClient, name: str) -> str:
    """Return the server's name for the local model `name`, or its first local model if `name` is empty.

    Raises `ServerError` if there is none, or if the model `name` is cloud-hosted.
    """
    is_relayed, server = client.list_models(), f"the server at {client.address.origin}"
    local_names = [listed for listed in is_relayed if not is_relayed[listed]]
    matches = [
        listed for listed in is_relayed if name.lower() in (listed.lower(), listed.lower().removesuffix(":latest"))
    ]
    if matches and is_relayed[matches[0]]:
        raise ServerError(f"{server} would relay {matches[0]}, and your poem, to a cloud: choose a local model")
    if not local_names:
        raise ServerError(f"{server} has no local chat model: download or load one in that program")
    if name and not matches:
        raise ServerError(f"{server} has no model called {name}: choose one of {', '.join(local_names[:20])}")
    return (matches or local_names)[0]
