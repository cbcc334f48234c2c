"""The modelled network: latency, slow change sets and a throttle, on one port.

The figures are assumptions, not measurements of AWS.
"""

import asyncio
import re
import time
from contextvars import ContextVar
from dataclasses import dataclass, field

from hypercorn.typing import (
    ASGIFramework,
    ASGIReceiveCallable,
    ASGIReceiveEvent,
    ASGISendCallable,
    HTTPScope,
    Scope,
)

from emulator import BURST, CHANGE_SET_SECONDS, LATENCY_SECONDS, RATE

#: How long a change set made by the current request stays CREATE_IN_PROGRESS.
change_set_seconds: ContextVar[float] = ContextVar("change_set_seconds", default=0.0)

THROTTLED_SERVICE = re.compile(rb"/(cloudformation|sts)/aws4_request")
ACTION = re.compile(rb"(?:^|&)Action=(\w+)")
THROTTLING = (
    b"<ErrorResponse><Error><Type>Sender</Type><Code>Throttling</Code>"
    b"<Message>Rate exceeded</Message></Error></ErrorResponse>"
)


@dataclass
class TokenBucket:
    tokens: float = BURST
    filled_at: float = field(default_factory=time.monotonic)

    def take(self) -> bool:
        now = time.monotonic()
        self.tokens = min(BURST, self.tokens + (now - self.filled_at) * RATE)
        self.filled_at = now
        if self.tokens < 1:
            return False
        self.tokens -= 1
        return True


@dataclass
class ModelledNetwork:
    """ASGI middleware that slows the requests to `port`, and only those."""

    app: ASGIFramework
    port: int
    buckets: dict[bytes, TokenBucket] = field(default_factory=dict)

    async def __call__(
        self, scope: Scope, receive: ASGIReceiveCallable, send: ASGISendCallable
    ) -> None:
        if scope["type"] == "http" and scope["server"] and scope["server"][1] == self.port:
            await self.serve_slowly(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    async def serve_slowly(
        self, scope: HTTPScope, receive: ASGIReceiveCallable, send: ASGISendCallable
    ) -> None:
        await asyncio.sleep(LATENCY_SECONDS)
        change_set_seconds.set(CHANGE_SET_SECONDS)
        if not THROTTLED_SERVICE.search(dict(scope["headers"]).get(b"authorization", b"")):
            await self.app(scope, receive, send)
            return

        body = await read_body(receive)
        action = ACTION.search(body)
        if action and not self.buckets.setdefault(action[1], TokenBucket()).take():
            await refuse(send)
            return

        async def replay() -> ASGIReceiveEvent:
            return {"type": "http.request", "body": body, "more_body": False}

        await self.app(scope, replay, send)


async def read_body(receive: ASGIReceiveCallable) -> bytes:
    body = b""
    while True:
        event = await receive()
        if event["type"] != "http.request":
            return body
        body += event["body"]
        if not event["more_body"]:
            return body


async def refuse(send: ASGISendCallable) -> None:
    headers = [(b"content-type", b"text/xml")]
    await send({"type": "http.response.start", "status": 400, "headers": headers})
    await send({"type": "http.response.body", "body": THROTTLING, "more_body": False})
