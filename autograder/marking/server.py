"""Serve the marking page, on this computer only, to the holder of a link."""

import asyncio
import contextlib
import secrets
import socket
import tempfile
import threading
import webbrowser
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import msgspec
from tornado import httpserver, netutil, web

from autograder.errors import CourseError, Say
from autograder.marking import page
from autograder.marking.room import Room
from autograder.record.events import Marked, SchemeLine

_HOST, _PORTS_TO_TRY = "127.0.0.1", 50
_OWN_PORTS = range(20_000, 30_000)


@dataclass(frozen=True)
class _Sync:
    since: str
    marks: list[Marked]


@dataclass(frozen=True)
class _Change:
    line: SchemeLine
    was: SchemeLine | None


class _Handler(web.RequestHandler):
    def initialize(self, room: Room, token: str, html: str) -> None:
        self.room, self.token, self.html = room, token, html

    def set_default_headers(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("Content-Security-Policy", "frame-ancestors 'none'")
        self.set_header("X-Content-Type-Options", "nosniff")

    def prepare(self) -> None:
        # No cookie, which a browser would also send to any other port of this computer.
        given = self.get_query_argument("token", "")
        if not secrets.compare_digest(given.encode(), self.token.encode()):
            self.refuse(
                403, "Open the link that `autograder mark` printed last. Each run has its own."
            )

    def refuse(self, status: int, words: str) -> None:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(words)

    def reply(self, data: Any) -> None:
        self.set_header("Content-Type", "application/json")
        self.finish(msgspec.json.encode(data, enc_hook=str))

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details["exc_info"][1] if "exc_info" in details else self._reason
        self.refuse(400 if isinstance(error, msgspec.DecodeError) else status_code, str(error))


class _Page(_Handler):
    def get(self) -> None:
        self.finish(self.html)


class _Marks(_Handler):
    def post(self) -> None:
        sent = msgspec.json.decode(self.request.body, type=_Sync)
        refused = self.room.store(sent.marks) if sent.marks else {}
        self.reply(self.room.news(sent.since) | {"refused": refused})


class _Item(_Handler):
    def post(self) -> None:
        sent = msgspec.json.decode(self.request.body, type=_Change)
        self.reply({"refused": self.room.change(sent.line, sent.was)})


class _Work(_Handler):
    def get(self, hand_in: str) -> None:
        if work := self.room.work(hand_in):
            self.reply(work)
        else:
            self.refuse(409, "This hand-in has been replaced, or is being graded again.")


def serve(
    room: Room,
    setup: dict[str, str],
    start: dict[str, str],
    port: int | None,
    browse: bool,
    say: Say,
) -> None:
    """Run until interrupted. `start` says which question and hand-in to open."""
    token = secrets.token_hex(24)
    # A browser keeps unsent marks by port, so an assignment should always get the same one.
    first_port = port or _OWN_PORTS[int(setup["course"], 16) % len(_OWN_PORTS)]
    shared = {"room": room, "token": token, "html": page.render(setup)}
    routes = {"/": _Page, "/marks": _Marks, "/item": _Item, r"/work/(\w+)": _Work}
    application = web.Application(
        [(path, handler, shared) for path, handler in routes.items()], log_function=lambda _: None
    )

    async def run(private: Path) -> None:
        httpserver.HTTPServer(application).add_sockets(sockets := _bind(first_port))
        address = f"http://{_HOST}:{sockets[0].getsockname()[1]}/?token={token}"
        address += f"#{urlencode(start)}" * bool(start)
        say(f"Mark at {address}")
        say("Marks are saved as you go. Ctrl-C ends the marking.")
        if browse:
            _browse(address, private)
        await asyncio.Event().wait()

    with (
        tempfile.TemporaryDirectory(prefix="marking-") as private,
        contextlib.suppress(KeyboardInterrupt),
    ):
        asyncio.run(run(Path(private)))


def _bind(first: int) -> list[socket.socket]:
    for port in range(first, min(first + _PORTS_TO_TRY, 2**16)):
        with contextlib.suppress(OSError):
            return netutil.bind_sockets(port, _HOST)
    raise CourseError(f"No port from {first} on is free. Name another with --port.")


def _browse(address: str, private: Path) -> None:
    """Go by way of a private file, since other users can read a browser's command line."""
    opener = private / "open.html"
    opener.write_text(
        f'<meta http-equiv="refresh" content="0;url={address}"><a href="{address}">Mark</a>'
    )
    threading.Thread(target=webbrowser.open, args=[opener.as_uri()], daemon=True).start()
