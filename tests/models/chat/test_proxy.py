"""The proxy is a scripted server on loopback, and no other host is ever looked up."""

import os
import socket

import pytest

from goldline import InputError
from goldline.models.chat.addresses import checked_address
from goldline.models.chat.endpoint import Proxy, proxy_for

HOST = "api.example.invalid"
#: 'me:p@ss' in Base64.
LOGIN = "Basic bWU6cEBzcw=="


@pytest.fixture(autouse=True)
def sealed_off(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    look_up = socket.getaddrinfo

    def loopback_only(host, *more, **settings):
        assert host == "127.0.0.1"
        return look_up(host, *more, **settings)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


def chosen(url):
    return proxy_for(checked_address(url, allow_remote=True))


@pytest.fixture
def run(cli, write, server, monkeypatch):
    write("test.tsv", "text\tlabel\nfine film\tgood\npoor film\tbad\n")
    server.answer = lambda _: "good"
    monkeypatch.setenv("ALL_PROXY", f"http://me:p%40ss@127.0.0.1:{server.server_port}")
    monkeypatch.setenv("GOLDLINE_API_KEY", "test-key-0123456789")
    command = ["zeroshot", "classification", "--gold", "test.tsv", "--write", "out.txt", "--model", "m"]
    return lambda url, *more: cli(*command, "--endpoint", url, *more)


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.9.1:8000", "localhost", "[::1]", "[::ffff:127.0.0.1]"])
def test_loopback_has_no_proxy(host, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, "socks5://proxy.invalid")
    assert chosen(f"http://{host}") is chosen(f"https://{host}") is None


def test_the_variable_goes_by_the_scheme_and_no_proxy_wins(monkeypatch):
    assert chosen(f"https://{HOST}") is None
    monkeypatch.setenv("HTTPS_PROXY", "one.invalid:3128")
    assert (chosen(f"https://{HOST}"), chosen(f"http://{HOST}")) == (Proxy("one.invalid", 3128), None)
    monkeypatch.setenv("ALL_PROXY", "http://other.invalid/")
    assert chosen(f"http://{HOST}") == Proxy("other.invalid", 80)
    monkeypatch.setenv("NO_PROXY", "localhost, .example.invalid")
    assert chosen(f"https://{HOST}") is None


@pytest.mark.parametrize(
    "value", ["socks5://me:secret@p.invalid", "http://me:secret@p:port", "http://", "a b"]
)
def test_a_proxy_that_cannot_be_used_is_neither_passed_by_nor_repeated(value, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", value)
    with pytest.raises(InputError, match=r"(?i)https_proxy names no proxy") as refusal:
        chosen(f"https://{HOST}")
    assert "secret" not in str(refusal.value)


def test_a_proxy_lifts_no_need_for_the_flag(run, server):
    assert "--allow-remote" in run(f"http://{HOST}/v1").err
    assert server.paths == []


def test_http_is_relayed(run, server, tmp_path):
    result = run(f"http://{HOST}:8000/v1", "--allow-remote")
    assert (tmp_path / "out.txt").read_text() == "good\ngood\n"
    assert set(server.paths) == {f"http://{HOST}:8000/v1/chat/completions"}
    assert (server.headers[0]["Host"], server.headers[0]["Proxy-Authorization"]) == (f"{HOST}:8000", LOGIN)
    assert "[test-sent]" in result.err
    assert "p%40ss" not in result.out + result.err + (tmp_path / "out.txt.record.json").read_text()


def test_https_asks_for_a_tunnel_and_shows_the_proxy_no_key(run, server):
    result = run(f"https://{HOST}/v1", "--allow-remote")
    assert server.paths == [f"{HOST}:443"]
    assert (server.headers[0]["Proxy-Authorization"], server.headers[0]["Authorization"]) == (LOGIN, None)
    assert result.status == 2
    assert "by way of the proxy 127.0.0.1" in result.err and "407" in result.err
