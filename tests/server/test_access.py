import pytest
from starlette.requests import HTTPConnection
from websockets.exceptions import InvalidStatus

from actparse.errors import UsageError
from actparse.server import Access, Server
from actparse.server.protocol import RequestError
from tests.server.serving import Echo, serving

TOKEN = "a token for the tests"


def verdict(access, host, client="127.0.0.1", **headers):
    """Why a request would be refused, or None. Nothing is sent."""
    lines = [(key.encode(), value.encode()) for key, value in {"host": host, **headers}.items()]
    scope = {"type": "http", "headers": lines, "client": (client, 1), "query_string": b""}
    try:
        return access.check(HTTPConnection(scope))
    except RequestError as error:
        return error.code


@pytest.mark.parametrize("host", ["localhost:80", "LOCALHOST", "127.0.0.1:8765", "[::1]:8765"])
def test_this_machine_is_served_by_default(host):
    assert verdict(Access(), host, origin=f"http://{host}") is None


@pytest.mark.parametrize("host", ["cell.example", "localhost.example", "192.0.2.1", "", "[::1"])
def test_other_host_names_are_refused(host):
    assert verdict(Access(), host) == "host"


@pytest.mark.parametrize("origin", ["http://cell.example", "http://localhost:81", "null"])
def test_other_origins_are_refused(origin):
    assert verdict(Access(), "localhost:80", origin=origin) == "origin"


def test_other_machines_need_the_token_and_a_known_name():
    remote = {"client": "192.0.2.2", "authorization": f"Bearer {TOKEN}"}
    access = Access(TOKEN, ["Cell.example"])
    assert verdict(Access(), "localhost", **remote) == "token"
    assert verdict(access, "192.0.2.1:8765", **remote) is None
    assert verdict(access, "cell.example:8765", **remote) is None
    assert verdict(access, "other.example:8765", **remote) == "host"
    assert verdict(access, "192.0.2.1", client="192.0.2.2", authorization="Bearer é") == "token"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "cell.example"])
def test_listening_beyond_loopback_without_a_token_is_refused_before_any_socket(host, monkeypatch):
    monkeypatch.delattr("socket.create_server")
    with pytest.raises(UsageError, match="needs a token"):
        Server(Echo(), host=host)


def test_a_short_token_is_refused():
    with pytest.raises(UsageError, match="16 characters"):
        Access("")


def test_the_rules_hold_for_pages_and_websockets():
    with serving(Echo(), access=Access(TOKEN)) as served:
        assert served.url.startswith("http://127.0.0.1:")
        page = served.url[served.url.index("/?") :]
        assert served.request(page)[0] == 200
        assert served.request(page, Host="cell.example")[0] == 403
        assert served.request("/")[0] == served.request("/streams")[0] == 401
        for query, origin in [({}, None), ({"token": TOKEN}, "http://cell.example")]:
            for path in ("feed", "watch"):
                with (
                    pytest.raises(InvalidStatus, match=r"40[13]"),
                    served.open(path, query, origin=origin),
                ):
                    pass
        with served.open("feed", {"token": TOKEN}) as producer:
            assert producer.receive()["stream"] == "default"
