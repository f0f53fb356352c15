import logging

import pytest


@pytest.fixture(autouse=True)
def no_server_errors(capfd, caplog):
    yield
    assert "Traceback" not in capfd.readouterr().err
    assert not [each for each in caplog.get_records("call") if each.levelno >= logging.ERROR]
