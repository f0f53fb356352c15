"""Many streams into one `actparse serve`, on loopback: how many frames are answered, how soon.

    python -m benchmarks.server [--streams 30] [--seconds 45] [--model FILE --recording FILE]

A delay runs from the moment a frame is due until its answer is read, so it includes this client's
own share of the machine. The server keeps a state folder. The first row is the floor set by the
machine, the client and uvicorn: a frame that the server refuses as a duplicate makes the same trip,
but is not tracked.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
from websockets.asyncio.client import connect

import actparse as ap
from actparse import simulate
from actparse.io.conform import conform

RATE = 30
PATIENCE = 10


@contextmanager
def server(model_file, streams, state):
    command = [sys.executable, "-m", "actparse", "serve", str(model_file), "--port", "0"]
    command += ["--max-streams", str(streams), *(["--state", str(state)] if state else [])]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (found := re.search(r"127\.0\.0\.1:\d+", said)):
                said += (line := process.stderr.readline())
                if not line:
                    sys.exit(said)
            yield f"ws://{found[0]}", process.pid
        finally:
            process.terminate()


def cpu_seconds(pid):
    """Of all the threads of a process (Linux)."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def produce(socket, messages, first_due, wanted):
    """Send each message when it is due, whatever the answers do. Returns their delays."""
    due = first_due + np.arange(len(messages)) / RATE
    delays = []

    async def send():
        for moment, message in zip(due, messages, strict=True):
            await asyncio.sleep(moment - time.monotonic())
            await socket.send(message)

    sending = asyncio.create_task(send())
    with suppress(TimeoutError):
        async with asyncio.timeout(due[-1] - time.monotonic() + PATIENCE):
            for moment in due:
                if (await socket.recv()).startswith(f'{{"type":"{wanted}"'):
                    delays.append(time.monotonic() - moment)
    sending.cancel()
    return delays


async def count_forecasts(socket, forecasts):
    async for text in socket:
        if text.startswith('{"type":"forecast"'):
            forecasts.append(1)


async def trial(address, pid, values, options, *, viewers=0, tracked=True):
    rng, seconds = np.random.default_rng(0), options.seconds if tracked else min(options.seconds, 5)
    count = round(seconds * RATE)
    async with AsyncExitStack() as stack:

        def join(path, stream):
            return stack.enter_async_context(
                connect(f"{address}/{path}?stream={stream}", proxy=None)
            )

        feeds = []
        for stream in range(options.streams):
            socket = await join("feed", stream)
            for message in ('{"type":"reset"}', '{"values":null}'):
                await socket.send(message)
            for _ in range(3):
                await socket.recv()
            rows = values[(rng.integers(len(values)) + np.arange(count)) % len(values)].tolist()
            frames = [{"values": row, "seq": tracked * k} for k, row in enumerate(rows, start=1)]
            feeds.append((socket, [json.dumps(frame) for frame in frames]))
        forecasts = []
        watching = [
            asyncio.create_task(
                count_forecasts(await join("watch", k % options.streams), forecasts)
            )
            for k in range(viewers)
        ]
        # Cameras are not in step with each other.
        starts = time.monotonic() + 0.2 + rng.random(options.streams) / RATE
        wanted = "state" if tracked else "error"
        work = [produce(*feed, start, wanted) for feed, start in zip(feeds, starts, strict=True)]
        before = cpu_seconds(pid)
        delays = 1000 * np.concatenate(await asyncio.gather(*work))
        busy = (cpu_seconds(pid) - before) / seconds
        for task in watching:
            task.cancel()
    name = f"{viewers} streams watched" if tracked else "not tracked"
    lost = count * options.streams - len(delays)
    median, high, most = np.quantile(delays, [0.5, 0.99, 1])
    in_time = np.sum(delays <= 1000 / RATE / 3) / (len(delays) + lost)
    pace = f"{len(forecasts) / viewers / options.seconds:.1f}" if viewers else ""
    times = f"{median:.1f} | {high:.1f} | {most:.1f}"
    print(f"| {name} | {lost} | {times} | {in_time:.2%} | {busy:.0%} | {pace} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--streams", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=45)
    parser.add_argument("--model", type=Path, help="default: fitted to the simulator")
    parser.add_argument("--recording", type=Path, help="the frames to send with --model")
    parser.add_argument("--no-state", action="store_true", help="write no checkpoints")
    parser.add_argument("--viewers", type=int, nargs="+", help="default: 0, 3 and every stream")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        model_file = options.model or Path(folder) / "lamp.actparse"
        if options.model is None:
            ap.fit(simulate.assembly(12), simulate.grammar()).save(model_file)
        model = ap.load(model_file)
        recording = simulate.assembly(1, seed=1, cycles=5)[0]
        if options.recording is not None:
            recording = ap.read_recording(options.recording)
        values = conform(recording, model.channels, model.rate).values
        print(f"{options.streams} streams at {RATE} Hz for {options.seconds:g} s; delays in ms\n")
        print(
            "| Load | Lost | Median | 99% | Longest | Within 11.1 ms | CPU | Forecasts a second |"
        )
        print("|---|---|---|---|---|---|---|---|")
        state = None if options.no_state else Path(folder) / "state"
        with server(model_file, options.streams, state) as (address, pid):
            asyncio.run(trial(address, pid, values, options, tracked=False))
            for viewers in options.viewers or (0, 3, options.streams):
                asyncio.run(trial(address, pid, values, options, viewers=viewers))


if __name__ == "__main__":
    main()
