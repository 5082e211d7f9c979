"""What an HTTP failure means for a run, whichever service gave it."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from frozen.errors import InputError
from judging.judges.interface import Failure, RawReply
from judging.secrets import MASK, masked

_SPEND_LIMIT = re.compile(r"(?:spend|usage)_limit_(?:reached|exceeded)|specified (?:\w+ )?API usage limits", re.I)
_NO_CREDIT = re.compile(r"insufficient_quota|credit.balance", re.I)
_UNSUPPORTED = re.compile(r"unsupported.parameter|unrecognized request argument|is not supported with this model", re.I)
"""The fault is in a field that every request has, so fewer rows would not help."""
_GATEWAY_ERRORS = (502, 504, 520, 524)
"""A proxy gave up on the service behind it, which may still have served the request and billed it."""
# As vLLM, OpenAI and llama.cpp word it.
_CONTEXT = re.compile(r'(?:maximum context length is |max_model_len=|"n_ctx": ?|context size \()(\d{3,8})')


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


def without_credentials(url: str) -> str:
    """For a URL from the environment or a settings file, which is shown and stored."""
    return re.sub(r"(?<=//)[^/]*@|[?#].*", "", url)


def checked_key(key: str, variable: str) -> str:
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a character that no key has. Copy the key again.")
    return key


def scrubbed(text: str, key: str) -> str:
    """A server's words, which may repeat the key."""
    return masked(text.replace(key, MASK) if key else text)[:500]


def is_spend_limit(said: str) -> bool:
    """It comes as a 400 or a 429, and passes neither by waiting nor by sending fewer rows."""
    return bool(_SPEND_LIMIT.search(said))


def refused(status: int, said: str, headers: Mapping[str, str], *, model: str, variable: str) -> RawReply:
    """`said` is the server's message, with its error code if it gave one; `variable` is the one that holds the key."""
    code = f"http_{status}"
    if is_spend_limit(said):
        detail = f"The account has reached a spend limit ({said}). Every reply is stored."
        failure = Failure(
            "spend_limit", "stop", f"{detail} Raise the limit or wait for it to reset, then run this again."
        )
    elif status in (401, 403):
        failure = Failure(code, "mend", f"The service refused the key ({status}: {said}). Check {variable}.")
    elif status == 404:
        detail = f"The service does not know the model {model}, or the route ({said}). Check --judge and --base-url."
        failure = Failure(code, "mend", detail)
    elif status == 402 or _NO_CREDIT.search(said):
        failure = Failure(code, "stop", f"The service wants payment ({said}). Add credit, then run this again.")
    elif status in (429, 529):
        failure = Failure(code, "wait", said, _seconds(headers.get("retry-after")))
    elif status in (408, 409) or status >= 500:
        failure = Failure(code, "retry", said, _seconds(headers.get("retry-after")))
    elif status < 400:
        failure = Failure(code, "mend", f"The service answered {status}, a redirection. Check --base-url.")
    elif re.search(r"(?:\b|_)effort\b", said):
        failure = Failure(code, "mend", f"{model} does not take this judge.effort ({said}). Change it in study.toml.")
    elif _UNSUPPORTED.search(said):
        failure = Failure(code, "mend", f"{model} does not take this request ({said}). Name another model.")
    else:
        context = _CONTEXT.search(said)
        failure = Failure(code, "split", said, context=int(context[1]) if context else None)
    return RawReply(failure=failure, bill_known=status not in _GATEWAY_ERRORS)


def lost(said: str, *, connected: bool) -> RawReply:
    """Once a connection was made, the request may have been served and billed."""
    failure = Failure("no_reply", "retry", said) if connected else Failure("connection", "wait", said)
    return RawReply(failure=failure, bill_known=not connected)


def _seconds(header: str | None) -> float | None:
    return float(header) if header and header.isascii() and header.replace(".", "", 1).isdigit() else None
