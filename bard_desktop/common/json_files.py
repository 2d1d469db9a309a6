"""JSON and JSON Lines encoding and decoding, for every stored and printed format.

Keys are always string literals: dict keys, or `field(name=...)` in a `msgspec.Struct`. Renaming a Python identifier
therefore never changes a format.
"""

import re
import secrets
from collections.abc import Callable, Iterable
from json import detect_encoding
from pathlib import Path
from typing import Any

import msgspec

# Escaped backslashes and complete surrogate pairs are consumed first, so group 1 matches only a lone surrogate.
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)
# Strings are consumed first, so group 1 matches only a bare token.
_NON_FINITE_NUMBER = re.compile(r'"(?:[^"\\]|\\.)*+"?|(NaN|-?Infinity)')
_SURROGATES = re.compile("[\ud800-\udfff]+")
_NON_ASCII = re.compile("[^\x00-\x7e]+")
_BYTE_OFFSET = re.compile(r"\(byte (\d+)\)")


class JsonFormatError(ValueError):
    """The data is not valid JSON or does not match its schema. The message gives the cause, but no file name."""


def format_json(value: object, *, indent: int = 0, ascii_only: bool = False, escape_surrogates: bool = False) -> str:
    """Return `value` as JSON, on one line if `indent` is 0.

    A lone surrogate is written as U+FFFD. With `escape_surrogates` it is written as an escape instead, which preserves
    a non-UTF-8 file name for other readers.
    """
    try:
        text = _format_valid_text(value, indent)
    except UnicodeEncodeError:
        # msgspec cannot write these escapes, so a unique placeholder stands for their prefix until it has finished.
        placeholder = secrets.token_hex(16)

        def replace_run(run: re.Match[str]) -> str:
            if escape_surrogates:
                return "".join(f"{placeholder}{ord(surrogate):x}" for surrogate in run[0])
            return run[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")

        builtins = msgspec.to_builtins(value, enc_hook=_convert_float_subclass)
        text = _format_valid_text(_replace_surrogates(builtins, replace_run), indent).replace(placeholder, "\\u")
    return _NON_ASCII.sub(_escape_characters, text) if ascii_only else text


def encode_json(value: object, *, indent: int = 0, ascii_only: bool = False) -> bytes:
    """Return the result of `format_json` as UTF-8."""
    return format_json(value, indent=indent, ascii_only=ascii_only).encode()


def encode_json_lines(values: Iterable[object]) -> bytes:
    """Return one newline-terminated JSON document for each of `values`."""
    return b"".join(encode_json(value) + b"\n" for value in values)


def decode_json(data: bytes | str, schema: Any = Any, *, lenient: bool = False) -> Any:
    """Parse `data` (UTF-8, UTF-16 or UTF-32) as an instance of `schema`, or raise JsonFormatError.

    Python's own encoder can emit two token types that msgspec rejects. A lone surrogate escape is always decoded as
    U+FFFD. NaN and Infinity are decoded as null if `lenient` is true.
    """
    text = _decode_text(data)
    if lenient:
        text = _NON_FINITE_NUMBER.sub(lambda match: "null" if match[1] else match[0], text)
    return _parse_text(text, schema, first_line_number=1)


def convert_json(value: object, schema: Any) -> Any:
    """Return already parsed JSON as an instance of `schema`, or raise JsonFormatError."""
    try:
        return msgspec.convert(value, schema)
    except msgspec.ValidationError as error:
        raise JsonFormatError(_describe_validation_error(error)) from error


def read_json(path: Path, schema: Any = Any, *, lenient: bool = False) -> Any:
    """Return the file at `path` as an instance of `schema`. Raises OSError or JsonFormatError."""
    return decode_json(path.read_bytes(), schema, lenient=lenient)


def read_json_lines(path: Path, schema: Any = Any) -> list[Any]:
    """Return each non-blank line at `path` as an instance of `schema`. Raises OSError or JsonFormatError."""
    lines = enumerate(_decode_text(path.read_bytes()).split("\n"), 1)
    return [_parse_text(line, schema, line_number) for line_number, line in lines if line.strip()]


def _decode_text(data: bytes | str) -> str:
    try:
        return data if isinstance(data, str) else data.decode(detect_encoding(data))
    except UnicodeDecodeError as error:
        raise JsonFormatError(f"byte {error.start} is not valid {error.encoding.upper()}") from error


def _parse_text(text: str, schema: Any, first_line_number: int) -> Any:
    if "\\u" in text:
        text = _ESCAPE.sub(lambda match: "\ufffd" if match[1] else match[0], text)
    try:
        return msgspec.json.decode(text, type=schema)
    except msgspec.ValidationError as error:
        raise JsonFormatError(_describe_validation_error(error)) from error
    except (msgspec.DecodeError, UnicodeEncodeError) as error:
        raise JsonFormatError(_describe_syntax_error(error, text, first_line_number)) from error
    except RecursionError as error:
        raise JsonFormatError("the JSON is nested too deeply") from error


def _describe_validation_error(error: msgspec.ValidationError) -> str:
    message = str(error)[:200]
    return message[0].lower() + message[1:]


def _describe_syntax_error(error: Exception, text: str, first_line_number: int) -> str:
    offset = _BYTE_OFFSET.search(str(error))
    parsed = text.encode(errors="replace")[: int(offset[1]) if offset else None]
    line_number = first_line_number + parsed.count(b"\n")
    return f"the JSON is truncated or malformed at line {line_number}"


def _convert_float_subclass(value: object) -> float:
    """Convert a subclass of float, such as numpy.float64, which msgspec does not encode itself."""
    if isinstance(value, float):
        return float(value)
    raise TypeError(f"{type(value).__name__} is not JSON serializable")


def _format_valid_text(value: object, indent: int) -> str:
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=_convert_float_subclass), indent=indent).decode()


def _replace_surrogates(value: object, replace_run: Callable[[re.Match[str]], str]) -> object:
    match value:
        case str():
            return _SURROGATES.sub(replace_run, value)
        case dict():
            return {
                _replace_surrogates(key, replace_run): _replace_surrogates(item, replace_run)
                for key, item in value.items()
            }
        case list() | tuple():
            return [_replace_surrogates(item, replace_run) for item in value]
    return value


def _escape_characters(match: re.Match[str]) -> str:
    return "".join(f"\\u{code_unit}" for code_unit in match[0].encode("utf-16-be").hex(" ", 2).split())
