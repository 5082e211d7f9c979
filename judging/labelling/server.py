"""The labelling page's server. It is given blind rows and nothing else, so it has nothing else to send."""

import logging
import mimetypes
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

import flask
import msgspec
from werkzeug.serving import make_server

from frozen.errors import InputError
from frozen.records import Record, encode
from judging.blind import fields_of
from judging.labelling.form import Form, Given, Worth, kind_of
from judging.questions import criterion

T = TypeVar("T")

HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass
class Desk:
    """One rater's rows and answers, for as long as their page is served."""

    rater: str
    form: Form
    given: list[Given | None]
    """For each row of the form."""
    store: Callable[[int, Given], None]
    worth: Callable[[], Worth]
    resume: str
    """The command that opens this page again."""
    trial: bool = False
    saving: threading.Lock = field(default_factory=threading.Lock)
    closed: bool = False


class _Answer(Record, frozen=True, forbid_unknown_fields=True):
    rater: str
    row: str
    """The row's ticket."""
    given: Given
    replaces: Given | None
    """What the page took to be saved for this row. If something else is, another tab has answered it."""


def create_app(desk: Desk, finish: Callable[[], None], token: str) -> flask.Flask:
    mimetypes.add_type("text/javascript", ".js")  # The registry of some Windows machines says text/plain.
    app = flask.Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 64 * 1024
    form, positions = desk.form, {row.row: at for at, row in enumerate(desk.form.rows)}

    @app.before_request
    def admit() -> None:
        request = flask.request
        port = request.environ["SERVER_PORT"]
        # Another site's page can reach a loopback port, by its own name or with its own Origin.
        if request.headers.get("Host") not in (f"{HOST}:{port}", f"localhost:{port}"):
            flask.abort(403)
        origin = request.headers.get("Origin")
        if origin != f"http://{request.host}" and (origin is not None or request.method != "GET"):
            flask.abort(403)
        offered = request.headers.get("X-Token", "").encode()
        if request.endpoint not in ("page", "static") and not secrets.compare_digest(offered, token.encode()):
            flask.abort(403)

    @app.after_request
    def harden(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @app.get("/")
    def page() -> flask.Response:
        return app.send_static_file("index.html")

    def with_answers(status: int = 200, **more: object) -> flask.Response:
        body = {"given": desk.given, "worth": desk.worth(), **more}
        return flask.Response(encode(body), status, mimetype="application/json")

    @app.get("/rows")
    def listing() -> flask.Response:
        with desk.saving:
            return with_answers(
                rater=desk.rater,
                resume=desk.resume,
                trial=desk.trial,
                question=form.question.text,
                criterion=criterion(form.question),
                fields=[
                    {"name": name, "title": field.title, "per_note": field.per_note}
                    for name, field in fields_of(form.question).items()
                ],
                kind=kind_of(form.question),
                choices=form.question.answers,
                undecided=form.question.undecided,
                rows=form.rows,
                catalogues=form.catalogues,
                catalogue_of=form.catalogue_of,
            )

    @app.put("/answers")
    def answer() -> flask.Response:
        sent = _body(_Answer)
        if sent.rater != desk.rater or (at := positions.get(sent.row)) is None:
            flask.abort(403)
        with desk.saving:
            if desk.given[at] not in (sent.replaces, sent.given):
                return with_answers(409)
            _save(desk, at, sent.given)
            return with_answers()

    @app.put("/rows/<int:at>")
    def answer_by_position(at: int) -> tuple[str, int]:
        """For a program that reads /rows and answers at once. A browser's tab may be showing another server's rows."""
        if "Sec-Fetch-Site" in flask.request.headers:  # Only browsers send it.
            flask.abort(403)
        with desk.saving:
            _save(desk, at, _body(Given))
        return "", 204

    @app.post("/finish")
    def end() -> flask.Response:
        response = flask.Response(status=204)
        response.call_on_close(finish)
        return response

    return app


def _body(kind: type[T]) -> T:
    try:
        return msgspec.json.decode(flask.request.get_data(), type=kind)
    except (msgspec.DecodeError, UnicodeError):
        flask.abort(400)


def _save(desk: Desk, at: int, given: Given) -> None:
    if desk.closed:
        flask.abort(503)
    if at >= len(desk.given) or not desk.form.fits(at, given):
        flask.abort(400)
    if given != desk.given[at]:
        try:
            desk.store(at, given)
        except OSError as error:
            flask.abort(flask.Response(error.strerror, 507, mimetype="text/plain"))
        desk.given[at] = given


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port} ({error}). Choose another with --port.") from None


def serve(desk: Desk, listening: socket.socket, ready: Callable[[str], None]) -> None:
    """Until the page's Finish button or Ctrl-C. The token travels in the URL's fragment, which is never sent."""
    token, finished, port = secrets.token_urlsafe(24), threading.Event(), listening.getsockname()[1]
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server(HOST, port, create_app(desk, finished.set, token), threaded=True, fd=listening.fileno())
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        with suppress(KeyboardInterrupt):
            ready(f"http://{HOST}:{port}/#{token}")
            while not finished.wait(0.2):
                pass
    finally:
        server.shutdown()
        server.server_close()
        with desk.saving:
            desk.closed = True
