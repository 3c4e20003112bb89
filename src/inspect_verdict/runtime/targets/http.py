"""An HTTP endpoint as an app."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

import anyio
import httpx
import msgspec
from anyio.lowlevel import RunVar
from inspect_ai.util import store

from inspect_verdict.base import VerdictError, clip, redact
from inspect_verdict.runtime.targets.replies import MAX_REPLY_BYTES, TOO_LARGE, AppBusy, AppError
from inspect_verdict.runtime.targets.request import BodyTemplate, Secrets, variables_in

_SESSION_KEY = "verdict_session"
_MOST_REDIRECTS = 5
_LONGEST_WAIT = 60
_LIMITS = httpx.Limits(keepalive_expiry=1)
"""Servers close an idle connection after a few seconds, and a call that is sent just then would be lost."""
_PAGE = re.compile(r"(?i)\s*<(?:!doctype html|html|head|body)\b")


class HttpApp:
    """POSTs each question to a URL. Calls share no cookie, so one case cannot affect another."""

    def __init__(self, url: str, body: str | Mapping[str, Any] | None, headers: Sequence[str]) -> None:
        self._secrets = Secrets()
        self._body = BodyTemplate(body)
        self._variables = {f"${name}": self._secrets.expand(f"${{{name}}}") for name in self._body.variables}
        self._headers = httpx.Headers({"Accept": "application/json, text/plain", "Accept-Encoding": "identity"})
        self._headers.update(self._secrets.headers(headers))
        if redact(url) != url and not variables_in(url):
            raise VerdictError("The app's URL names the run, so it may hold no key. Write '$VARIABLE' in its place.")
        try:
            self._url = httpx.URL(self._secrets.expand(url))
        except httpx.InvalidURL:
            raise VerdictError(f"{url!r} is not a valid URL.") from None
        if not self._url.host:
            raise VerdictError(f"{url!r} names no host.")
        self._tls = httpx.create_ssl_context()
        self._idle: RunVar[list[httpx.AsyncClient]] = RunVar("idle clients")

    async def __call__(self, question: str, messages: list[dict[str, str]]) -> Any:
        session = store().get(_SESSION_KEY, uuid4().hex) if "session" in self._body.names else None
        body = self._body.fill({"input": question, "messages": messages, "session": session, **self._variables})
        try:
            with self._client() as client:
                response, content = await self._post(client, body)
        except httpx.HTTPError as error:
            failure = "could not be reached" if isinstance(error, httpx.ConnectError) else "broke off the call"
            raise AppError(f"The app {failure} ({type(error).__name__}: {self._safe_excerpt(str(error))}).") from None
        if not response.is_success:
            raise self._bad_status(response, content)
        return self._secrets.hide(self._decode_reply(response, content))

    @contextmanager
    def _client(self) -> Iterator[httpx.AsyncClient]:
        """Lend a client that no other call is using. One shared pool costs time that grows with its connections."""
        self._idle.set(idle := self._idle.get([]))
        client = (
            idle.pop()
            if idle
            else httpx.AsyncClient(headers=self._headers, verify=self._tls, timeout=None, limits=_LIMITS)
        )
        try:
            yield client
        finally:
            client.cookies.clear()
            idle.append(client)

    async def _post(self, client: httpx.AsyncClient, body: Any) -> tuple[httpx.Response, bytes]:
        """Send one request. A redirect is followed only on the same server, so the headers reach no other."""
        url = self._url
        for _ in range(_MOST_REDIRECTS):
            async with client.stream("POST", url, json=body) as response:
                moved = response.next_request.url if response.next_request else None
                if not moved or response.status_code not in (307, 308) or _origin(moved) != _origin(url):
                    return response, await _read_body(response)
            url = moved
        raise AppError("The app redirects in a circle.")

    def _bad_status(self, response: httpx.Response, content: bytes) -> AppError:
        status = f"The app answered HTTP {response.status_code}"
        if response.next_request:
            moved = self._safe_excerpt(str(response.next_request.url.copy_with(query=None)))
            return AppError(f"{status}, a redirect to {moved}, which is not followed. If it is the app, give that URL.")
        message = f"{status}: {self._safe_excerpt(content.decode(errors='replace')) or 'no body'}"
        if response.status_code != 429 and response.status_code < 500:
            return AppError(message)
        asked = response.headers.get("retry-after", "")
        return AppBusy(
            message, response.status_code == 429, min(int(asked), _LONGEST_WAIT) if asked.isdecimal() else None
        )

    def _decode_reply(self, response: httpx.Response, content: bytes) -> Any:
        """The reply's JSON, or its plain text. Anything else, such as a proxy's login page, is no answer."""
        kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        try:
            text = content.decode(response.charset_encoding or "utf-8").removeprefix("\ufeff")
        except (UnicodeError, LookupError):
            raise AppError(
                f"The app sent {kind or 'bytes'} that is not text in the charset that it declares."
            ) from None
        if not text.strip():
            raise AppError(f"The app answered HTTP {response.status_code} with no body.")
        # Small servers often send JSON under their default type.
        with suppress(msgspec.DecodeError):
            if isinstance(value := msgspec.json.decode(text), dict) or kind.endswith("json"):
                return value
        if kind == "text/html" or _PAGE.match(text):
            raise AppError(f"The app sent HTML, and not JSON or plain text: {self._safe_excerpt(text)}")
        if kind not in ("", "text/plain", "text/markdown"):
            raise AppError(f"The app sent {kind} that is not one JSON value or plain text: {self._safe_excerpt(text)}")
        return text

    def _safe_excerpt(self, text: str) -> str:
        return clip(" ".join(redact(self._secrets.hide(text, shortest=1)[:4000]).split()), 300)


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


async def _read_body(response: httpx.Response) -> bytes:
    content = bytearray()
    with anyio.CancelScope() as reading:
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_REPLY_BYTES:
                # Leaving the loop would leave httpx's own generators open, where cancelling unwinds them.
                reading.cancel()
    if reading.cancel_called:
        raise AppError(TOO_LARGE)
    return bytes(content)
