"""What an HTTP failure means for a run, whichever service gave it."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from frozen.errors import InputError
from judging.judges.interface import Answer, Failure
from judging.secrets import MASK, masked


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError("--base-url must be a URL such as http://127.0.0.1:8080.")
    if parts.password or parts.query:
        raise InputError("--base-url is stored with the study, so it may hold no password and no query.")
    return url


def checked_key(key: str, variable: str) -> str:
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a character that no key has. Copy the key again.")
    return key


def scrubbed(text: str, key: str) -> str:
    """A server's words, which may repeat the key."""
    return masked(text.replace(key, MASK) if key else text)[:500]


def refused(status: int, said: str, headers: Mapping[str, str], *, model: str, variable: str) -> Answer:
    code = f"http_{status}"
    if status in (401, 403):
        failure = Failure(code, "mend", f"The service refused the key ({status}: {said}). Check {variable}.")
    elif status == 404:
        detail = f"The service does not know the model {model}, or the route ({said}). Check --judge and --base-url."
        failure = Failure(code, "mend", detail)
    elif status == 402 or "insufficient_quota" in said or "credit balance" in said:
        failure = Failure(code, "stop", f"The service wants payment ({said}). Add credit, then run this again.")
    elif status in (429, 529):
        failure = Failure(code, "wait", said, _seconds(headers.get("retry-after")))
    elif status in (408, 409) or status >= 500:
        failure = Failure(code, "retry", said, _seconds(headers.get("retry-after")))
    elif status < 400:
        failure = Failure(code, "mend", f"The service answered {status}, a redirection. Check --base-url.")
    else:
        failure = Failure(code, "split", said)
    return Answer(failure=failure)


def lost(said: str, *, connected: bool) -> Answer:
    """Once a connection was made, the request may have been served and billed."""
    failure = Failure("no_reply", "retry", said) if connected else Failure("connection", "wait", said)
    return Answer(failure=failure, bill_known=not connected)


def _seconds(header: str | None) -> float | None:
    return float(header) if header and header.isascii() and header.replace(".", "", 1).isdigit() else None
