"""The server with a token behind nginx, set up as docs/server.md says."""

import json
import re
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from actparse.server import Access
from tests.browser import chromium, visiting
from tests.server.serving import Echo, serving

PAGE = (Path(__file__).parents[2] / "docs" / "server.md").read_text("utf-8")
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
TOKEN = "a-token-for-the-proxy-test"


@contextmanager
def proxy(folder, server_port):
    """Yields its port on loopback. Its certificate, for `localhost`, is `cell.crt`."""
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    names = (
        "-subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout cell.key -out cell.crt"
    )
    subprocess.run(f"{request} {names}".split(), cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = re.search(r"^```nginx\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)[1]
    site = site.replace("listen 8443", f"listen 127.0.0.1:{port}").replace(
        ":8765", f":{server_port}"
    )
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    main = f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {scratch} {site} }}"
    (folder / "nginx.conf").write_text(main.replace("/etc/ssl/", ""), encoding="utf-8")
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            assert process.poll() is None
            yield port
        finally:
            process.kill()


@pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="needs nginx and openssl")
def test_producers_and_the_page_work_through_tls_only_with_the_token(tmp_path):
    with serving(Echo(), access=Access(TOKEN)) as served, proxy(tmp_path, served.port) as port:
        trusting = ssl.create_default_context(cafile=tmp_path / "cell.crt")

        def feed(token):
            headers = {"Authorization": f"Bearer {token}"}
            address = f"wss://localhost:{port}/feed?stream=cell"
            return connect(address, ssl=trusting, additional_headers=headers, proxy=None)

        with pytest.raises(InvalidStatus, match="401"), feed("not-the-token-of-this-server"):
            pass
        with feed(TOKEN) as producer:
            producer.recv(timeout=30)
            producer.send('{"values": [2]}')
            assert json.loads(producer.recv(timeout=30))["action"] == "b"
            url = f"https://localhost:{port}/?token={TOKEN}"
            with chromium() as browser, visiting(browser, url, ignore_https_errors=True) as page:
                page.wait_for_selector("#now-action:has-text('b')")
