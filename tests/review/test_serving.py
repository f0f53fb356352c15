import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from actparse.review.workspace import Workspace
from tests.review.reviewing import serving, write_unlabelled

SHOW = json.dumps({"type": "model", "action": "show"})
JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    root = tmp_path_factory.mktemp("served")
    data = write_unlabelled(root / "data", [0, 1])
    (data / "Take0.MP4").write_bytes(b"0123456789")
    (root / "private.mp4").write_bytes(b"private")
    (data / "take1.mp4").symlink_to(root / "private.mp4")
    with serving(Workspace(data)) as url:
        yield url


def ask(url, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(url).netloc)
    connection.request("POST" if body else "GET", path, body, headers)
    response = connection.getresponse()
    return response.status, response.read()


def test_it_listens_on_loopback_and_serves_its_own_page_alone(url):
    assert url.startswith("http://127.0.0.1:")
    assert ask(url, "/command", SHOW, origin=url[:-1], **JSON)[0] == 200
    assert ask(url, "/command", SHOW, origin="http://other.example", **JSON)[0] == 403
    assert ask(url, "/command", SHOW, host="other.example", **JSON)[0] == 403
    assert ask(url, "/", host="other.example")[0] == 403
    assert ask(url, "/command", SHOW, **{"content-type": "text/plain"})[0] == 415


def test_a_malformed_command_is_refused(url):
    assert ask(url, "/command", '{"type": "open"}', **JSON)[0] == 400
    assert ask(url, "/command", " " * 20_000, **JSON)[0] == 413
    _, reply = ask(url, "/command", '{"type": "open", "recording": "../x"}', **JSON)
    assert "has no recording" in json.loads(reply)["refusal"]


def test_only_videos_beside_a_recording_are_served(url):
    assert ask(url, "/video?recording=take0", range="bytes=2-4") == (206, b"234")
    assert ask(url, "/video?recording=take1")[0] == 404
    assert ask(url, "/video?recording=../private")[0] == 404
