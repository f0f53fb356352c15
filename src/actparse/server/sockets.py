"""The two kinds of WebSocket connection: a producer's and a viewer's."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from actparse.errors import ActparseError
from actparse.server import protocol
from actparse.server.producers import Producer
from actparse.server.protocol import (
    FactMessage,
    ForecastRequest,
    FrameMessage,
    Message,
    RequestError,
    encode,
    error_message,
)
from actparse.server.registry import StreamRegistry
from actparse.server.stream import TrackedStream
from actparse.server.viewer import Viewer

_POLICY_VIOLATION = 1008


def endpoint(
    talk: Callable[[WebSocket, StreamRegistry, str], Awaitable[None]], streams: StreamRegistry
) -> Callable[[WebSocket], Awaitable[None]]:
    """`talk` as a Starlette endpoint. If it refuses the client, the client is told why."""

    async def connect(socket: WebSocket) -> None:
        with suppress(WebSocketDisconnect):
            await socket.accept()
            try:
                await talk(socket, streams, protocol.stream_name(socket.query_params.get("stream")))
            except RequestError as error:
                await socket.send_text(encode(error_message(error)))
                await socket.close(_POLICY_VIOLATION, error.code)

    return connect


async def feed(socket: WebSocket, streams: StreamRegistry, name: str) -> None:
    """Greet a producer, then answer each of its messages with exactly one."""
    producer = Producer()
    with streams.producing(name, producer) as stream:
        answering = _answer_all(socket, streams, stream, producer)
        await _until_either(answering, producer.dismissed.wait())
    if producer.dismissed.is_set():
        raise RequestError(
            "dismissed", "Another producer took these channels, or the stream was deleted."
        )


async def watch(socket: WebSocket, streams: StreamRegistry, name: str) -> None:
    """Send a viewer the stream's news until it leaves."""
    with streams.watching(name) as viewer:
        await _until_either(_send_news(socket, viewer), _refuse_messages(socket))


async def _answer_all(
    socket: WebSocket, streams: StreamRegistry, stream: TrackedStream, producer: Producer
) -> None:
    model = streams.model
    schema = {"channels": model.channels, "actions": model.actions, "rate": model.rate}
    hello = {"type": "hello", "protocol": protocol.VERSION, **stream.status(), **schema}
    await socket.send_text(encode(hello))
    while True:
        text = await _receive(socket)
        if producer.dismissed.is_set():
            return
        await socket.send_text(encode(await _answer(stream, producer, text)))
        # Receiving does not yield while messages are queued, and other streams need their turn.
        await asyncio.sleep(0)


async def _answer(stream: TrackedStream, producer: Producer, text: str | None) -> Message:
    try:
        request = protocol.decode(text)
        if isinstance(request, FrameMessage):
            return await stream.receive(request, producer)
        if isinstance(request, FactMessage):
            return await stream.observe(request)
        if isinstance(request, ForecastRequest):
            return await stream.forecast()
        await stream.reset()
        return {"type": "status", **stream.status()}
    except ActparseError as error:
        reply = error_message(error)
        if reply["code"] in ("bad_frame", "bad_message", "duplicate", "too_large"):
            stream.refusal = reply["message"][:1000].encode(errors="backslashreplace").decode()
        return reply


async def _send_news(socket: WebSocket, viewer: Viewer) -> None:
    while True:
        await socket.send_text(await viewer.next_message())


async def _refuse_messages(socket: WebSocket) -> None:
    refusal = RequestError("bad_message", "Viewers only listen. Send frames to /feed.")
    while True:
        await _receive(socket)
        await socket.send_text(encode(error_message(refusal)))
        await asyncio.sleep(0)


async def _receive(socket: WebSocket) -> str | None:
    """The next message's text, or None if it is binary."""
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect(message["code"])
    return message.get("text")


async def _until_either(*work: Coroutine[Any, Any, object]) -> None:
    tasks = [asyncio.create_task(coroutine) for coroutine in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    for error in [task.exception() for task in done]:
        if error:
            raise error
