"""Recognisable secrets are masked before any judge sees them."""

import re

MASK = "[secret]"

_WHOLE = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|\Z)",
    r"\bsk-(?=[\w-]{0,200}\d|ant-)[\w-]{20,}",
    r"\b[sr]k_(?:live|test)_\w{16,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\bgh[pousr]_\w{30,}",
    r"\bgithub_pat_\w{30,}",
    r"\bglpat-[\w-]{20,}",
    r"\b(?:hf|npm)_[A-Za-z0-9]{30,}",
    r"\bxox[abeprs]-[\w-]{10,}",
    # What is left of one where a log, or `cut_alike`, ends the prompt.
    r"\b(?:sk-(?:ant|proj)-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|AKIA|AIza|eyJ)[\w.-]{4,200}\Z",
    r"\b(?:hf|npm)_[A-Za-z0-9]{12,200}\Z",
    r"\bAIza[\w-]{35}",
    r"(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",
)
_AFTER_A_LEAD = (
    r"(://[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)",
    r"(?i:(\b(?:bearer|authorization: basic) +))(?=[\w.~+/=-]{0,200}[\d=])[\w.~+/=-]{16,}",
    r"(?i:((?:password|passwd|contraseña|secret|token|api[_-]?key|access[_-]key)[\"']? {0,3}[=:] {0,3}[\"']?))"
    r"(?=[^\s\"']{0,200}[\d!@#%+_])[^\s\"']{6,}",
)
_SECRET = re.compile("|".join((*_WHOLE, *_AFTER_A_LEAD)))
# Far quicker than the full pattern, and most prompts stop here.
_HINT = re.compile(
    "private key|sk-|k_live|k_test|akia|asia|gh._|github_pat|glpat|hf_|npm_|xox|aiza|eyj|://|bearer|basic"
    "|passw|contraseña|secret|token|key"
)


def masked(text: str) -> str:
    if not _HINT.search(text.lower()):
        return text
    return _SECRET.sub(lambda match: (match[match.lastindex] if match.lastindex else "") + MASK, text)
