import socket
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from threading import Thread

import pytest

from interlock import IsolationUnavailable, Sandbox, SandboxProfile
from interlock.sandbox import proxy
from interlock.sandbox.hosts import Hosts, is_public

# For each request, what the proxy answers. A request that is only an address is a tunnel with a GET inside it.
ASK = """
import os, socket, sys
for request in sys.argv[1:]:
    with socket.create_connection(("127.0.0.1", os.environ["https_proxy"].rpartition(":")[2])) as link:
        answer = link.makefile()
        if " " not in request:
            link.sendall(f"CONNECT {request} HTTP/1.1\\r\\n\\r\\nGET /tunnel HTTP/1.0\\r\\n\\r\\n".encode())
        else:
            link.sendall(request.encode())
        print(" ".join(answer.read().split()))
"""


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, self.headers.get_all("Host"), body))
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nserved")

    def do_POST(self):
        self.do_GET()


@pytest.fixture
def serve(cleanup):
    def start():
        server = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Echo))
        server.seen, server.at = [], f"127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        cleanup.callback(server.shutdown)
        return server

    return start


@pytest.fixture
def ask(bubblewrap):
    def send(hosts, *requests):
        result = Sandbox(SandboxProfile(allowed_hosts=hosts)).run([sys.executable, "-IS", "-c", ASK, *requests])
        assert result.ok, result.stderr
        return result.stdout.splitlines()

    return send


@pytest.fixture
def looked_up(monkeypatch):
    """Every name leads to loopback, and no real resolver is asked."""
    names = []
    monkeypatch.setattr(proxy, "resolve", lambda name, port: names.append(name) or [ip_address("127.0.0.1")])
    return names


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_there_is_no_network_unless_it_is_opened(python, kind):
    with socket.socket(type=kind) as server:
        server.bind(("127.0.0.1", 0))
        server.setblocking(False)
        if kind == socket.SOCK_STREAM:
            server.listen()
        receive = (lambda: server.accept()[0].close()) if kind == socket.SOCK_STREAM else lambda: server.recv(1)
        code = f"import _socket; s = _socket.socket(2, {kind:d}); s.connect({server.getsockname()}); s.send(b'x')"
        assert "net" in python(code).enforced
        with pytest.raises(BlockingIOError):
            receive()
        assert "net" not in python(code, allow_network=True).enforced
        receive()


@pytest.mark.parametrize("abstract", [False, True])
def test_unix_sockets_are_out_of_reach_even_where_granted(python, socket_path, abstract):
    socket_path.parent.mkdir()
    address = "\0" * abstract + str(socket_path)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as server:
        server.bind(address)
        server.setblocking(False)
        for making in "socket(1, 2)", "socketpair(1, 2)[0]":
            code = f"import _socket; _socket.{making}.sendto(b'x', {address!r})"
            assert "PermissionError" in python(code, write_paths=[socket_path.parent], allow_network=True).stderr
        with pytest.raises(BlockingIOError):
            server.recv(1)


def test_the_sidecar_is_out_of_reach(python, sidecar, socket_path):
    sidecar()
    code = f"import _socket; _socket.socket(1).connect({str(socket_path)!r})"
    assert "PermissionError" in python(code, write_paths=[socket_path.parent]).stderr


def test_a_pair_of_streams_still_works(python):
    assert python("import _socket; a, b = _socket.socketpair(); a.send(b'x'); print(b.recv(1))").stdout == "b'x'\n"


def test_only_allowed_hosts_are_reached(ask, serve):
    granted, other = serve(), serve()
    post = "POST http://{}/form?a=1 HTTP/1.1\r\nHost: other.test\r\nContent-Length: 2\r\n\r\nhi"
    answers = ask([granted.at], post.format(granted.at), granted.at, post.format(other.at), other.at)
    assert [answer.split()[1] for answer in answers] == ["200", "200", "403", "403"]
    assert answers[1].endswith("served")
    assert f"{other.at} is not in allowed_hosts" in answers[3]
    assert granted.seen == [("/form?a=1", [granted.at], b"hi"), ("/tunnel", None, b"")]
    assert other.seen == []


def test_ordinary_clients_use_the_proxy_and_cannot_go_round_it(bubblewrap, serve):
    server = serve()
    code = f"""import socket, urllib.request
print(urllib.request.urlopen("http://{server.at}/").read(), socket.socket().connect_ex({server.server_address}) != 0)"""
    profile = SandboxProfile(allow_network=True, allowed_hosts=[server.at])
    assert Sandbox(profile).run([sys.executable, "-IS", "-c", code]).stdout == "b'served' True\n"


def test_a_name_leads_to_a_private_address_only_if_that_is_granted(ask, serve, looked_up):
    server = serve()
    name = f"api.example.test:{server.server_port}"
    private, stranger = ask(["*.example.test"], name, "data.other.test:443")
    assert "403 Interlock's sandbox: api.example.test resolves to a private address" in private
    assert "403" in stranger
    assert (server.seen, looked_up) == ([], ["api.example.test"])
    assert ask(["*.example.test", server.at], name)[0].endswith("served")


def test_the_proxy_says_what_is_wrong(ask):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        at = f"127.0.0.1:{closed.getsockname()[1]}"
        malformed = "GET / HTTP/1.1\r\n\r\n", f"GET http://a@{at}/ HTTP/1.1\r\n\r\n", f"CONNECT {at} HTTP/1.1\r\n x\r\n"
        assert [answer.split()[1] for answer in ask([at], at, *malformed)] == ["502", "400", "400", "400"]


def test_more_requests_than_the_proxy_holds_at_once(ask, serve):
    server = serve()
    ask([server.at], *[server.at] * 70)
    assert len(server.seen) == 70


def test_nothing_runs_if_the_proxy_cannot_start(bubblewrap, tmp_path, monkeypatch):
    monkeypatch.setattr("interlock.sandbox.bubblewrap._PROXY_PORT", -1)
    with pytest.raises(IsolationUnavailable, match="the proxy for allowed_hosts could not start"):
        Sandbox(SandboxProfile(write_paths=[tmp_path], allowed_hosts=["a.test"])).run(["touch", tmp_path / "ran"])
    assert not (tmp_path / "ran").exists()


def test_landlock_refuses_allowed_hosts(landlock):
    with pytest.raises(IsolationUnavailable, match=r"allowed_hosts\. Install bubblewrap"):
        Sandbox(SandboxProfile(allowed_hosts=["example.test"]), backend=landlock).run(["true"])


def test_what_a_grant_covers():
    hosts = Hosts(["Example.test.", "*.pages.test:443", "[::1]:80"])
    assert all(hosts.grants(*each) for each in [("example.test", 22), ("a.b.pages.test", 443), (ip_address("::1"), 80)])
    others = "a.example.test", "example.test.other.test", "badexample.test", "pages.test", "badpages.test"
    assert not any(hosts.grants(name, 443) for name in others)
    assert not hosts.grants("a.pages.test", 80)


def test_which_addresses_are_public():
    private = """127.0.0.1 0.0.0.0 10.0.0.1 169.254.0.1 100.64.0.1 224.0.0.1 :: ::1 fe80::1 fd00::1 fec0::1
        ::ffff:127.0.0.1 64:ff9b::a00:1 2002:a00:1::"""
    assert [text for text in private.split() if is_public(ip_address(text))] == []
    assert all(is_public(ip_address(text)) for text in ("1.2.3.4", "2600::1", "64:ff9b::102:304"))
