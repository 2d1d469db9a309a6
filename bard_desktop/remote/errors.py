"""The user-facing message for each server failure mode."""

import re
from http import HTTPStatus

import openai

from bard_desktop.common.errors import BardError

_MAX_DETAIL_LENGTH = 200
_CONTEXT_OVERFLOW = re.compile(r"context.{0,20}(?:size|length|window|overflow)|exceeds?.{0,30}context|too long", re.I)


class ServerError(BardError):
    """The server is unreachable, or did not return a usable response."""


def sanitize_server_text(text: str) -> str:
    """Return `text` as one short line of printable characters."""
    printable = "".join(character if character.isprintable() else " " for character in text[: 4 * _MAX_DETAIL_LENGTH])
    return " ".join(printable.split())[:_MAX_DETAIL_LENGTH]


def _get_error_detail(error: openai.APIError) -> str:
    """Return the error message in the response body. The body is a string or an object with "message"."""
    detail = error.body.get("message") if isinstance(error.body, dict) else error.body
    is_plain_text = isinstance(detail, str) and not detail.lstrip().startswith("<")
    return sanitize_server_text(str(detail)).rstrip(".") if is_plain_text else ""


def is_context_overflow(error: openai.APIError) -> bool:
    return bool(_CONTEXT_OVERFLOW.search(_get_error_detail(error)))


def create_protocol_error(origin: str) -> ServerError:
    return ServerError(f"{origin} did not respond as an OpenAI-compatible server does: check the address and port")


def translate_api_error(error: openai.APIError, origin: str) -> ServerError:
    """Return the error to show for `error`, which the server at `origin` caused."""
    server, detail = f"the server at {origin}", _get_error_detail(error)
    status_code = error.status_code if isinstance(error, openai.APIStatusError) else HTTPStatus.OK
    quotation = f" ({detail})" if detail else ""
    if isinstance(error, openai.APIConnectionError):
        return ServerError(f"{server} is not running, or closed the connection: start it, and try again")
    if is_context_overflow(error):
        return ServerError(f"the poem does not fit the context of {server}: set its context length to 4096 or more")
    if HTTPStatus.MULTIPLE_CHOICES <= status_code < HTTPStatus.BAD_REQUEST:
        return ServerError(f"{server} redirects to another address, which Bard does not follow: give that address")
    if status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return ServerError(f"{server} requires an API key: set the environment variable BARD_SERVER_KEY to it")
    if status_code == HTTPStatus.SERVICE_UNAVAILABLE and "loading" in detail.lower():
        return ServerError(f"{server} is still loading its model: try again in a moment")
    if status_code in (HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.TOO_MANY_REQUESTS):
        return ServerError(f"{server} is busy{quotation}: try again in a moment")
    if status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED) and "model" not in detail.lower():
        return create_protocol_error(origin)
    return ServerError(f"{server} reported an error{quotation or f' (HTTP {status_code})'}")
