"""A model behind an OpenAI-compatible chat endpoint."""

import base64
import http.client
import json
import os
import queue
import re
import ssl
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import field
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from goldline.cache import digest
from goldline.errors import InputError
from goldline.frozen import frozen
from goldline.models.chat.addresses import Address, is_loopback
from goldline.models.chat.replies import Question, Reply
from goldline.version import VERSION

# Opens a connection to an endpoint: directly, or through the proxy that the environment names.
#
# ``http.client`` follows no redirect, so the test data and the key go to the address that was checked.

_CONNECT_SECONDS, _ANSWER_SECONDS = 20, 600


@frozen
class Proxy:
    """``login`` is the value of the header Proxy-Authorization."""

    host: str
    port: int
    login: str | None = field(default=None, repr=False)


def proxy_for(address: Address) -> Proxy | None:
    """None for loopback, whatever the variables say: a proxy would carry the data off this machine."""
    proxies, scheme = getproxies_environment(), "https" if address.secure else "http"
    kind = scheme if scheme in proxies else "all"
    if address.loopback or kind not in proxies:
        return None
    if proxy_bypass_environment(f"{address.host}:{address.port}", proxies):
        return None
    written = proxies[kind].strip()
    try:
        parts = urlsplit(written if "://" in written else f"http://{written}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port or 80
        is_usable = parts.scheme == "http" and host.isprintable() and len(host.split()) == 1
    except ValueError:
        is_usable = False
    if not is_usable:  # The message leaves out the value, which may hold a password.
        variable = f"{kind}_proxy" if os.environ.get(f"{kind}_proxy") else f"{kind.upper()}_PROXY"
        raise InputError(
            f"{variable} names no proxy of the form http://HOST:PORT, the only kind that goldline can use.",
            f"Set it so, or add {address.host} to NO_PROXY to go without one.",
        )
    if parts.username is None:
        return Proxy(host, port)
    secret = os.fsencode(f"{unquote(parts.username)}:{unquote(parts.password or '')}")
    return Proxy(host, port, f"Basic {base64.b64encode(secret).decode()}")


class Route:
    """The way to one endpoint. ``target`` and ``headers`` belong in each request."""

    def __init__(self, address: Address) -> None:
        self.address, self.proxy = address, proxy_for(address)
        self._tls = ssl.create_default_context() if address.secure else None
        self._login = {"Proxy-Authorization": self.proxy.login} if self.proxy and self.proxy.login else {}
        # Over https the proxy only opens a tunnel, and sees nothing of a request.
        is_relayed = self.proxy is not None and not address.secure
        self.target = f"{address.origin}{address.target}" if is_relayed else address.target
        self.headers = self._login if is_relayed else {}

    def __str__(self) -> str:
        return str(self.address) + (f", by way of the proxy {self.proxy.host}," if self.proxy else "")

    def connect(self) -> http.client.HTTPConnection:
        first = self.proxy or self.address
        if self._tls is None:
            connection = http.client.HTTPConnection(first.host, first.port, timeout=_CONNECT_SECONDS)
        else:
            connection = http.client.HTTPSConnection(
                first.host, first.port, timeout=_CONNECT_SECONDS, context=self._tls
            )
            if self.proxy is not None:
                connection.set_tunnel(self.address.host, self.address.port, dict(self._login))
        try:
            connection.connect()
            if self.address.loopback and not is_loopback(connection.sock.getpeername()[0]):
                raise InputError(f"{self} leads to another machine.", "Write 127.0.0.1 for this one.")
        except BaseException:
            connection.close()
            raise
        connection.sock.settimeout(_ANSWER_SECONDS)
        return connection


KEY_VARIABLE = "GOLDLINE_API_KEY"

TRIES = 6
FIRST_WAIT = 1.0
#: Seconds. A server that asks for a longer wait ends the run, which can be resumed.
LONGEST_WAIT = 300
_MOST_BYTES = 8 * 1024**2
#: A shorter key is a dummy like 'none', and may well be a word of an answer.
_SECRET_LENGTH = 12
_ITEM_REFUSED = re.compile(
    r"context[ _](?:length|size|window)|too (?:long|large|many tokens)|maximum (?:\w+ )?length|"
    r"content[ _](?:\w+ )?(?:filter|policy)",
    re.IGNORECASE,
)


class _Response(NamedTuple):
    status: int
    body: bytes
    retry_after: str | None


class _Run:
    """What the threads of one run share: when to give up, and a pause that a server asked of all."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self.not_before = 0.0

    def pause(self, seconds: float) -> None:
        self.not_before = max(self.not_before, time.monotonic() + seconds)

    def wait(self) -> bool:
        """Sit out the pause. False if the run has ended."""
        while (left := self.not_before - time.monotonic()) > 0 and not self.stop.wait(left):
            pass
        return not self.stop.is_set()


class Endpoint:
    def __init__(self, address: Address, model: str, concurrency: int) -> None:
        self.address, self.model, self.concurrency = address, model, concurrency
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if re.search("[^!-~]", self._key):
            raise InputError(f"{KEY_VARIABLE} holds a space or a character that no key has.", "Set it again.")
        self._route = Route(address)
        self._reached = False
        # Some hosted models take the limit under another name, or no temperature.
        self._limit_name, self._sampled = "max_tokens", False

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    @property
    def identity(self) -> bytes:
        return digest("endpoint", str(self.address), self.address.query, self.model)

    def answer(self, questions: Sequence[Question]) -> Generator[dict[Question, Reply], None, None]:
        run = _Run()
        try:
            # The first goes alone, so that a bad key or model costs one request.
            yield from self._in_parallel(questions[:1], run)
            yield from self._in_parallel(questions[1:], run)
        finally:
            run.stop.set()

    def _in_parallel(self, questions: Sequence[Question], run: _Run) -> Iterator[dict[Question, Reply]]:
        pending = iter(questions)
        results: queue.SimpleQueue[dict[Question, Reply] | Exception] = queue.SimpleQueue()

        def work() -> None:
            try:
                while (question := next(pending, None)) and (reply := self._ask(question, run)):
                    results.put({question: reply})
            except Exception as error:
                run.stop.set()
                results.put(error)

        for _ in range(min(self.concurrency, len(questions))):
            threading.Thread(target=work, daemon=True).start()
        left = len(questions)
        while left:
            try:
                result = results.get(timeout=0.2)  # An endless wait can't be interrupted on Windows.
            except queue.Empty:
                continue
            if isinstance(result, Exception):
                raise result
            left -= 1
            yield result

    def _ask(self, question: Question, run: _Run) -> Reply | None:
        """None once the run has ended."""
        failures = 0
        while run.wait():
            request, wait = self._request(question), None
            try:
                response = self._post(request)
            except (OSError, http.client.HTTPException) as error:
                problem = f"can't be reached ({self._scrubbed(getattr(error, 'strerror', '') or str(error))})"
                if not self._reached:
                    part = "the proxy's variable" if self._route.proxy else "that the server runs"
                    raise self._error(problem, f"Check the address, and {part}.") from None
            else:
                if not _passing(response):
                    if (reply := self._reply(response, request)) is not None:
                        return reply
                    continue
                problem, wait = self._said(response), retry_after(response.retry_after)
            failures += 1
            if failures == TRIES:
                raise self._error(f"{problem}, {TRIES} times in a row", "Try again later.")
            if wait is not None and wait > LONGEST_WAIT:
                raise self._error(f"asks for a wait of {wait / 60:,.0f} minutes", "Try again after it.")
            run.pause(FIRST_WAIT * 2 ** (failures - 1) if wait is None else wait)
        return None

    def _request(self, question: Question) -> dict[str, Any]:
        return {
            "model": self.model,
            "messages": [{"role": "user", "content": question.prompt}],
            self._limit_name: question.max_tokens,
            "stream": False,
            **({} if self._sampled else {"temperature": 0}),
        }

    def _post(self, request: dict[str, Any]) -> _Response:
        headers = {"Content-Type": "application/json", "User-Agent": f"goldline/{VERSION}"}
        headers |= self._route.headers
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        with closing(self._route.connect()) as connection:
            self._reached = True
            connection.request("POST", self._route.target, json.dumps(request).encode(), headers)
            response = connection.getresponse()
            body = response.read(_MOST_BYTES)
            if response.length and len(body) < _MOST_BYTES:
                raise ConnectionError("the answer broke off")
            return _Response(response.status, body, response.getheader("Retry-After"))

    def _reply(self, response: _Response, request: dict[str, Any]) -> Reply | None:
        """None if the question should be sent again, in the form that the server asked for."""
        status, text = response.status, response.body[:4000].decode("utf-8", "replace")
        if status in (401, 403):  # Its text stays unshown, since servers quote parts of a wrong key.
            cause = "refused the key" if self._key else "needs a key"
            raise self._error(f"{cause} ({status})", f"Put a valid one in the variable {KEY_VARIABLE}.")
        if status == 407:
            raise self._error("needs a login (407)", "Write the proxy as http://USER:PASSWORD@HOST:PORT.")
        if 300 <= status < 400:
            raise self._error(
                f"redirects elsewhere ({status}), and test data never follows a redirect",
                "Give the final address; often that is https for http.",
            )
        if status == 200:
            return self._completion(response.body, sampled="temperature" not in request)
        if status in (400, 422) and re.search("unsupported|not support", text, re.IGNORECASE):
            if "max_tokens" in request and "max_completion_tokens" in text:
                self._limit_name = "max_completion_tokens"
                return None
            if "temperature" in request and "temperature" in text:
                self._sampled = True
                return None
        if status == 413 or (status in (400, 422) and _ITEM_REFUSED.search(text)):
            return Reply(refusal=f"the server {self._said(response)}")
        cure = "Check your quota." if status in (402, 429) else "Check --model, and the address's path (/v1)."
        raise self._error(self._said(response), cure)

    def _completion(self, body: bytes, *, sampled: bool) -> Reply:
        try:
            content = json.loads(body)
            choice = content["choices"][0]
            text, ending = choice["message"].get("content") or "", choice.get("finish_reason")
            if not isinstance(text, str):
                text = "".join(part.get("text", "") for part in text)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._error(
                "sent something other than a chat completion", "Check that it is an OpenAI-compatible API."
            ) from None
        if ending == "content_filter":
            return Reply(refusal="the server's content filter stopped the answer")
        if len(self._key) >= _SECRET_LENGTH:
            text = text.replace(self._key, "[key]")
        served_by = self._scrubbed(content["model"]) if isinstance(content.get("model"), str) else None
        return Reply(text, ending == "length", served_by=served_by, sampled=sampled)

    def _said(self, response: _Response) -> str:
        """'answered 500', with the server's own words if it had any."""
        said: Any = response.body.decode("utf-8", "replace")
        with suppress(ValueError, RecursionError):
            said = json.loads(said)
        for key in ("error", "detail", "message"):
            said = said.get(key, said) if isinstance(said, dict) else said
        words = self._scrubbed(str(said))
        return f"answered {response.status}" + (f" ({words})" if words and words[0] != "<" else "")

    def _scrubbed(self, text: str) -> str:
        """A server's words, short and without the key, which some repeat."""
        for secret in filter(None, (self._key, self.address.query)):
            whole = re.escape(secret) if len(secret) >= _SECRET_LENGTH else rf"\b{re.escape(secret)}\b"
            text = re.sub(whole, "[key]", text)
        return " ".join(text.split())[:300].rstrip(".")

    def _error(self, what: str, cure: str) -> InputError:
        return InputError(f"{self._route} {what}.", cure)


def _passing(response: _Response) -> bool:
    """Whether a failure may pass. A spent quota comes as 429 too, and won't."""
    return (response.status in (408, 429) or response.status >= 500) and (
        b"insufficient_quota" not in response.body
    )


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    if header is None:
        return None
    if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", header.strip()):
        return float(header)
    try:
        date = parsedate_tz(header)
        return None if date is None else max(0.0, mktime_tz(date) - time.time())
    except (ValueError, OverflowError):
        return None
