"""Folders to review, a server on them, and a page that has no browser."""

import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import msgspec

from actparse import io
from actparse.review.commands import PageCommand, answer
from actparse.review.serving import ReviewServer
from tests.easy_task import perform


def write_unlabelled(folder, seeds):
    for seed in seeds:
        io.write_recording(folder / f"take{seed}.csv", replace(perform(seed), labels=None))
    return folder


def wait_until_idle(workspace):
    while workspace.jobs.stage:
        time.sleep(0.02)


@contextmanager
def serving(workspace):
    server = ReviewServer(workspace, 0)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join()


class Tab:
    """Sends what the page would, and keeps the `state` that it would show."""

    def __init__(self, workspace, name):
        self.workspace, self.name, self.state = workspace, name, None
        self.refusal = self.ask(type="open", recording=name)

    @property
    def steps(self):
        return [tuple(step[:3]) for step in self.state["steps"]]

    def ask(self, **command):
        """Returns the refusal, if there is one."""
        reply = answer(self.workspace, msgspec.convert(command, PageCommand))
        self.state, self.overview = reply.get("steps", self.state), reply["overview"]
        return reply.get("refusal")

    def change(self, type, **fields):
        change = {"type": type, **fields}
        return self.ask(
            type="change", recording=self.name, version=self.state["version"], change=change
        )

    def draw(self, label, start, end):
        return self.change("draw", label=label, start=start, end=end)

    def do(self, action):
        if action in ("learn", "save", "show"):
            return self.ask(type="model", action=action)
        return self.change("draft", action=action)
