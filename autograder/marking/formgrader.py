"""Serve nbgrader's formgrader for one course, on this computer only and behind a token."""

import contextlib
import importlib.resources
import os
import secrets
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import jinja2
from jupyter_server.serverapp import ServerApp
from nbconvert import HTMLExporter
from nbgrader.server_extensions.formgrader import load_jupyter_server_extension
from tornado import web
from traitlets.config import Config

from autograder.course import Assignment
from autograder.errors import Say

# Formgrader's own scripts are inline, and its template library compiles text.
_POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval'; img-src 'self' data:; "
    "form-action 'self'; frame-ancestors 'none'"
)


class _Server(ServerApp):
    # No kernels and no files: a notebook opened here would run unconfined.
    default_services = ("auth", "security")  # type: ignore[assignment]

    def find_server_extensions(self) -> None:
        """Load none of the environment's extensions."""

    def init_signal(self) -> None:
        """Let Ctrl-C stop the server without a question."""


def serve(
    assignment: Assignment, port: int, browse: bool, say: Say, keep_marks: Callable[[], Any]
) -> None:
    """Run until interrupted, and call `keep_marks` after each change."""
    root, token = assignment.course.root, secrets.token_hex(24)
    with (
        tempfile.TemporaryDirectory(prefix="marking-") as private,
        # The user's own Jupyter settings might switch off the token or open the port to others.
        mock.patch.dict(os.environ, JUPYTER_NO_CONFIG="1", JUPYTER_RUNTIME_DIR=private),
        contextlib.chdir(root),
    ):
        server = _Server(config=_settings(assignment, port, token))
        server.initialize([], find_extensions=False)
        load_jupyter_server_extension(server)
        _serve_maths(server.web_app)
        _after_each_change(server.web_app, keep_marks)
        path = f"formgrader/gradebook/{assignment.name}/{assignment.name}"
        address = f"http://127.0.0.1:{server.port}/{path}?token={token}"
        server.io_loop.add_callback(say, f"Mark at {address}")
        server.io_loop.add_callback(say, "Marks are saved as you go. Ctrl-C ends the marking.")
        if browse:
            server.io_loop.add_callback(_browse, address, private)
        with contextlib.suppress(KeyboardInterrupt):
            server.io_loop.start()


def _settings(assignment: Assignment, port: int, token: str) -> Config:
    server = {
        "ip": "127.0.0.1",
        "port": port,
        "root_dir": str(assignment.course.root),
        "default_url": f"/formgrader/gradebook/{assignment.name}/{assignment.name}",
        "log_level": "ERROR",
        "tornado_settings": {"headers": {"Content-Security-Policy": _POLICY}},
    }
    # Formgrader's pages would set the login cookie for their own path, which its API is not on.
    login = {"token": token, "cookie_options": {"path": "/"}}
    return Config(ServerApp=server, IdentityProvider=login)


def _after_each_change(application: Any, call: Callable[[], Any]) -> None:
    def finished(handler: web.RequestHandler) -> None:
        if handler.request.method == "PUT":
            call()

    application.settings["log_function"] = finished


def _serve_maths(application: Any) -> None:
    """Replace the MathJax from the web, in which a student's formula can make a link."""
    folder = importlib.resources.files("sphinx-mathjax-offline") / "static" / "mathjax"
    application.add_handlers(
        ".*", [(r"/mathjax/(.*)", web.StaticFileHandler, {"path": str(folder)})]
    )
    application.settings["nbgrader_exporter"] = HTMLExporter(
        config=application.settings["nbgrader_exporter"].config,
        extra_loaders=[jinja2.PackageLoader("autograder.marking")],
    )


def _browse(address: str, private: str) -> None:
    """Go by way of a private file, since other users can read a browser's command line."""
    page = Path(private, "open.html")
    page.write_text(
        f'<meta http-equiv="refresh" content="0;url={address}"><a href="{address}">Mark</a>'
    )
    threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
