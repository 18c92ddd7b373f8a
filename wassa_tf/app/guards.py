"""What the server refuses: other hosts, outside requests, large uploads and made-up ones."""

import json
import re
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
MAX_UPLOAD_MB = 100

# Gradio's scripts are inline and use eval. No other address is allowed.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'"
# Gradio fetches an address that is given in place of a file's path.
_NAMES_AN_ADDRESS = re.compile(r"/(file|proxy)[=/]\s*https?:", re.IGNORECASE)
_UPLOAD, _EVENT = "/gradio_api/upload", "/gradio_api/queue/join"


def middleware(is_upload: Callable[[object], bool]) -> list[Middleware]:
    # Checking the host stops a web site from reading the page by pointing its name at loopback.
    return [
        Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"]),
        Middleware(_NoOutsideRequests),
        Middleware(_NoLargeUploads),
        Middleware(_OnlyRealUploads, is_upload),
    ]


class _NoOutsideRequests:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("Content-Security-Policy", _POLICY)
            await send(message)

        if _NAMES_AN_ADDRESS.search(scope.get("path", "")):
            await PlainTextResponse("This page fetches nothing.", 403)(scope, receive, send)
        else:
            await self.app(scope, receive, send_with_policy)


class _NoLargeUploads:
    """In place of Gradio's own limit, whose message shows the file's name as HTML."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope.get("method") == "POST":
            request = Request(scope, receive)
            if "transfer-encoding" in request.headers:
                answer = PlainTextResponse("An upload must state its length.", 411)
            elif int(request.headers.get("content-length", 0)) > MAX_UPLOAD_MB << 20:
                async for _ in request.stream():  # a browser reads no reply until it has sent all
                    pass
                advice = "Split it into smaller files."
                answer = PlainTextResponse(f"The file is over {MAX_UPLOAD_MB} MB. {advice}", 413)
        await answer(scope, receive, send)


class _OnlyRealUploads:
    """Gradio downloads any address that is posted as a file, in any control, before we see it."""

    def __init__(self, app: ASGIApp, is_upload: Callable[[object], bool]) -> None:
        self.app, self._is_upload = app, is_upload

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") in (None, "GET", "HEAD") or scope["path"] == _UPLOAD:
            await self.app(scope, receive, send)
            return
        body = await Request(scope, receive).body()
        # The page posts nowhere else, and Gradio has several more ways to call a function.
        if scope["path"] != _EVENT or not self._names_only_uploads(body):
            await PlainTextResponse("This page takes only uploads.", 403)(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, receive_again, send)

    def _names_only_uploads(self, body: bytes) -> bool:
        objects: list[dict[str, object]] = []
        try:
            json.loads(body, object_hook=objects.append)
        except ValueError, RecursionError:
            return False
        return all(self._is_upload(file["path"]) for file in objects if "path" in file)
