"""A server on a free loopback port, a plain method to serve, and clients."""

import json
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import numpy as np
from websockets.sync.client import connect

from actparse.data.segments import Segment
from actparse.inference.online.history import FrameEstimate
from actparse.model.base import Model
from actparse.model.live.tracker import ModelTracker
from actparse.model.schema import Schema
from actparse.server import Server


class Echo(Model):
    """A method with no grammar or forecasts. A frame's one value is the number of its action."""

    method = "echo"
    _parse = to_stored = from_stored = None

    def __init__(self, actions=("a", "b")):
        super().__init__(Schema(("background", *actions), ("number",), 10.0))
        self.before_step = lambda: None

    def track(self):
        return ModelTracker(self.schema, lambda: _EchoEstimator(self))


class _EchoEstimator:
    def __init__(self, model):
        self.model, self.actions = model, model.actions
        self._running = Segment("background", 0, 0)

    def update(self, values):
        self.model.before_step()
        number = int(np.nan_to_num(values[0]))
        label, start, now = self._running
        action = self.actions[number]
        self._running = Segment(action, start if action == label else now, now + 1)
        return FrameEstimate(action, np.eye(len(self.actions))[number], 0.5, [self._running])


class Client:
    def __init__(self, socket):
        self.socket = socket

    def receive(self):
        return json.loads(self.socket.recv(timeout=60))

    def ask(self, **message):
        self.socket.send(json.dumps(message))
        return self.receive()

    def until(self, wanted):
        """The messages up to the first that is `wanted`."""
        messages = [self.receive()]
        while not wanted(messages[-1]):
            messages.append(self.receive())
        return messages


class Served:
    def __init__(self, url):
        self.url, self.port = url, urlsplit(url).port

    @contextmanager
    def open(self, path, query, **options):
        address = f"ws://127.0.0.1:{self.port}/{path}?{urlencode(query)}"
        with connect(address, proxy=None, close_timeout=1, **options) as socket:
            yield Client(socket)

    @contextmanager
    def producer(self, stream="cell"):
        with self.open("feed", {"stream": stream}) as client:
            client.hello = client.receive()
            yield client

    def viewer(self, stream="cell", **options):
        return self.open("watch", {"stream": stream}, **options)

    def request(self, path, method="GET", **headers):
        """The status and the text of the answer."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        answer = response.status, response.read().decode()
        connection.close()
        return answer


@contextmanager
def serving(model, **options):
    server = Server(model, **{"port": 0, **options})
    thread = threading.Thread(target=server.run)
    served = Served(server.url)
    thread.start()
    try:
        yield served
    finally:
        server.stop()
        thread.join()
