import re
import signal

import pytest

from actparse import io, simulate
from tests.cli.running import run, start
from tests.server.serving import Served


@pytest.fixture
def model_file(tmp_path, monkeypatch, lamp_model):
    monkeypatch.delenv("ACTPARSE_TOKEN", raising=False)
    lamp_model.save(tmp_path / "lamp.actparse")
    return tmp_path / "lamp.actparse"


def test_it_replays_a_file_on_loopback_until_interrupted(model_file, tmp_path):
    io.write_recording(tmp_path / "take.csv", simulate.assembly(1)[0])
    process = start("serve", model_file, "--port", 0, "--replay", tmp_path / "take.csv")
    try:
        said = next(line for line in process.stderr if "live page" in line)
        with Served(re.search(r"http://127\.0\.0\.1:\d+/", said)[0]).viewer("take") as viewer:
            viewer.until(lambda message: message["type"] == "forecast")
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].strip() == ""
        assert process.returncode == 130
    finally:
        process.kill()


def test_another_address_is_refused_without_a_token(model_file, monkeypatch):
    monkeypatch.delattr("socket.create_server")
    outcome = run("serve", model_file, "--host", "0.0.0.0")
    assert outcome.status == 2
    assert "ACTPARSE_TOKEN" in outcome.err
