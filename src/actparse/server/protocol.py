"""The messages that producers send, and the limits on them."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from actparse.errors import ActparseError

VERSION = 1
MAX_MESSAGE = 256 * 1024
MAX_NAME = 100
DEFAULT_STREAM = "default"

Message = dict[str, Any]


class RequestError(ActparseError):
    """A request cannot be served. `code` is the reason, for programs."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Frame(NamedTuple):
    """One frame from a producer. `seq` numbers it, so that sending it twice does no harm."""

    values: Any
    time: float | None = None
    seq: int | None = None


def encode(message: Message) -> str:
    """The text of a message."""
    return json.dumps(message, separators=(",", ":"), allow_nan=False)


def error_message(error: ActparseError) -> Message:
    """The reply to a request that failed."""
    code = error.code if isinstance(error, RequestError) else "bad_frame"
    return {"type": "error", "code": code, "message": str(error)}


def stream_name(given: str | None) -> str:
    """The stream that a connection asks for."""
    name = DEFAULT_STREAM if given is None else given
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise RequestError("bad_name", f"A stream's name is 1 to {MAX_NAME} printable characters.")
    return name


def decode(text: str | None) -> Frame | str:
    """A producer's message: a frame, or the command `forecast` or `reset`."""
    if text is None:
        raise _bad("Send JSON as a text message, not a binary one.")
    if len(text) > MAX_MESSAGE:
        raise RequestError("too_large", f"A message may have at most {MAX_MESSAGE:,} characters.")
    try:
        message = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _bad(f"The message is not JSON: {error}") from error
    if not isinstance(message, dict):
        raise _bad('A message is a JSON object, such as {"values": [1.5, 2.0]}.')
    kind = message.pop("type", "frame")
    if kind in ("forecast", "reset"):
        return kind
    if kind != "frame":
        raise _bad('A message\'s "type" is "frame", "forecast" or "reset".')
    if "values" not in message or not message.keys() <= set(Frame._fields):
        raise _bad('A frame has "values", and may have "time" and "seq".')
    return _checked(Frame(**message))


def _checked(frame: Frame) -> Frame:
    values, time, seq = frame
    if not (values is None or isinstance(values, list | dict)):
        raise _bad('"values" is a list of numbers, an object by channel, or null if missing.')
    if not (time is None or (type(time) in (int, float) and abs(time) < 1e18)):
        raise _bad('"time" is a number of seconds.')
    if not (seq is None or (type(seq) is int and 0 <= seq < 2**53)):
        raise _bad('"seq" is a whole number, from 0.')
    return frame


def _bad(message: str) -> RequestError:
    return RequestError("bad_message", message)
