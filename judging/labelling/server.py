"""The labelling page's server. It is given blind rows and nothing else, so it has nothing else to send."""

import logging
import secrets
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

import flask
import msgspec
from werkzeug.serving import make_server

from frozen.errors import InputError
from frozen.passes import NO, UNSURE, YES, Question
from frozen.records import Record, encode
from judging.blind import BlindRow

HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Given(Record, frozen=True, forbid_unknown_fields=True):
    answer: str
    notes: tuple[int, ...] = ()


def _fits(given: Given, row: BlindRow, question: Question) -> bool:
    if question.answers or given.answer != YES:
        return given.answer in (*(question.answers or (NO,)), UNSURE) and not given.notes
    return bool(given.notes) and given.notes == tuple(at for at in range(len(row.notes or ())) if at in given.notes)


def create_app(
    question: Question,
    rows: Sequence[BlindRow],
    answers: dict[int, Given],
    save: Callable[[int, Given], None],
    finish: Callable[[], None],
    token: str,
) -> flask.Flask:
    app = flask.Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 64 * 1024
    saving = threading.Lock()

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

    @app.get("/rows")
    def listing() -> flask.Response:
        given = [answers.get(at) for at in range(len(rows))]
        body = {"question": question.text, "choices": question.answers, "rows": rows, "given": given}
        return flask.Response(encode(body), mimetype="application/json")

    @app.put("/rows/<int:at>")
    def answer(at: int) -> tuple[str, int]:
        try:
            given = msgspec.json.decode(flask.request.get_data(), type=Given)
        except (msgspec.DecodeError, UnicodeError):
            flask.abort(400)
        if at >= len(rows) or not _fits(given, rows[at], question):
            flask.abort(400)
        with saving:
            try:
                save(at, given)
            except OSError as error:
                return f"The answer could not be saved: {error.strerror}.", 507
            answers[at] = given
        return "", 204

    @app.post("/finish")
    def end() -> flask.Response:
        response = flask.Response(status=204)
        response.call_on_close(finish)
        return response

    return app


def serve(
    question: Question,
    rows: Sequence[BlindRow],
    answers: dict[int, Given],
    save: Callable[[int, Given], None],
    port: int,
    ready: Callable[[str], None],
) -> None:
    """Until the page's Finish button or Ctrl-C. The token travels in the URL's fragment, which is never sent."""
    token, finished = secrets.token_urlsafe(24), threading.Event()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    try:
        listening = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port} ({error}). Choose another with --port.") from None
    with listening:
        port = listening.getsockname()[1]
        app = create_app(question, rows, answers, save, finished.set, token)
        server = make_server(HOST, port, app, threaded=True, fd=listening.fileno())
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            with suppress(KeyboardInterrupt):
                ready(f"http://{HOST}:{port}/#{token}")
                while not finished.wait(0.2):
                    pass
        finally:
            server.shutdown()
