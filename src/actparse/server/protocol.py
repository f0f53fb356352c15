"""The messages that producers send, and the limits on them."""

from __future__ import annotations

import json
from typing import Annotated, Any

import msgspec

from actparse.errors import ActparseError
from actparse.io.signals.formats.json_lines import loads
from actparse.web.access import RequestError

VERSION = 1
MAX_MESSAGE = 256 * 1024
MAX_NAME = 100
DEFAULT_STREAM = "default"

Message = dict[str, Any]

_Stamp = Annotated[float, msgspec.Meta(gt=-1e19, lt=1e19)]
_Whole = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class FrameMessage(msgspec.Struct, tag="frame", forbid_unknown_fields=True):
    """One row from a producer. `seq` numbers it, so that sending it twice does no harm."""

    values: list[Any] | dict[str, Any] | None
    time: _Stamp | None = None
    frame: _Whole | None = None
    seq: _Whole | None = None

    def row(self) -> dict[str, Any]:
        """What a JSON line with the same content would hold."""
        clock = {"time": self.time, "frame": self.frame}
        return {name: cell for name, cell in clock.items() if cell is not None} | {
            "values": self.values
        }


class ForecastRequest(msgspec.Struct, tag="forecast"):
    """A producer asks for the forecast from its latest frame."""


class ResetRequest(msgspec.Struct, tag="reset"):
    """A producer starts its stream afresh."""


class FactMessage(msgspec.Struct, tag="observe", forbid_unknown_fields=True):
    """A hard event: the step `observe` was going on at `time`, or now."""

    observe: str
    time: _Stamp | None = None


ProducerMessage = FrameMessage | FactMessage | ForecastRequest | ResetRequest
_SHAPES = (
    'Send {"values": [1.5, 2.0]}, which may have "time", "frame" and "seq"; {"observe": "step"}, '
    'which may have "time"; or a "type" of "forecast" or "reset".'
)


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


def decode(text: str | None) -> ProducerMessage:
    """A producer's message. Raises RequestError for any other text."""
    if text is None:
        raise _bad("Send JSON as a text message, not a binary one.")
    if len(text) > MAX_MESSAGE:
        raise RequestError("too_large", f"A message may have at most {MAX_MESSAGE:,} characters.")
    try:
        message = loads(text)
    except (ValueError, RecursionError) as error:
        raise _bad(f"The message is not JSON: {error}") from error
    if isinstance(message, dict):
        message.setdefault("type", "observe" if "observe" in message else "frame")
    try:
        return msgspec.convert(message, ProducerMessage)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise _bad(f"{error}. {_SHAPES}") from error


def _bad(message: str) -> RequestError:
    return RequestError("bad_message", message)
