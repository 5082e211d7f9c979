"""A LaTeX macro for every number, so that a paper never holds a number that was typed by hand."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from reports import wording as words
from reports.render.latex import escaped
from reports.results import Results
from reports.text.answer import abstract


def _keys(names: Iterable[str]) -> dict[str, str]:
    """A key must survive inside a control sequence's name, so it keeps only plain characters."""
    keys: dict[str, str] = {}
    for name in dict.fromkeys(names):
        in_ascii = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        key = re.sub(r"[^A-Za-z0-9._]+", "-", in_ascii).strip("-") or "unnamed"
        keys[name] = f"{key}-{len(keys) + 1}" if key in keys.values() else key
    return keys


def _numbers(results: Results) -> Iterator[tuple[str, str, dict[str, str]]]:
    arms = [arm for experiment in results.experiments[:1] for arm in experiment.arms]
    of_arms = [part for arm in arms for part in (arm.applied, arm.applied_corrected, arm.difference) if part]
    for estimate in (*results.estimates, *results.differences, *of_arms):
        mark = " (screening)" * estimate.screening
        fields = {
            "k": f"{estimate.k:,}",
            "n": f"{estimate.n:,}",
            "missing": f"{estimate.missing:,}",
            "interval": words.interval(estimate),
        }
        yield (
            estimate.id,
            estimate.window,
            fields | {"value": words.value(estimate) + mark, "full": words.with_interval(estimate) + mark},
        )
    for pair in results.agreement:
        kappa, limits = (
            words.decimal(pair.kappa, 3) + " (screening)" * pair.screening,
            words.limits((pair.low, pair.high), "ratio"),
        )
        yield (
            "kappa",
            f"{pair.a} {pair.b}",
            {"k": f"{pair.agree:,}", "n": f"{pair.n:,}", "value": kappa, "interval": limits},
        )
    for name, count in (results.accounting | results.reads).items():
        yield "rows", name, {"n": f"{count:,}"}


def macros(results: Results) -> str:
    numbers = list(_numbers(results))
    ids, windows = _keys(number[0] for number in numbers), _keys(number[1] for number in numbers)
    lines = [
        r"% \census{ESTIMATE}{WINDOW}{FIELD} gives a number, as in \census{relevant}{all}{value}.",
        r"\newcommand{\census}[3]{\ifcsname census@#1@#2@#3\endcsname\csname census@#1@#2@#3\endcsname",
        r"  \else\PackageError{census}{No number \detokenize{#1/#2/#3}}{macros.tex lists them all.}\fi}",
        r"\newcommand{\censusdefine}[4]{\expandafter\def\csname census@#1@#2@#3\endcsname{#4}}",
        rf"\newcommand{{\censustitle}}{{{escaped(results.setting.title)}}}",
        r"\newcommand{\censusauthors}{" + r" \and ".join(map(escaped, results.setting.authors)) + "}",
        rf"\newcommand{{\censusdate}}{{{results.day}}}",
        rf"\newcommand{{\censusabstract}}{{{escaped(abstract(results))}}}",
        rf"\newcommand{{\censusfocus}}{{{windows[results.setting.focus]}}}",
        rf"\newcommand{{\censusfocusname}}{{{escaped(results.setting.focus)}}}",
    ]
    for name, window, fields in numbers:
        lines += [
            rf"\censusdefine{{{ids[name]}}}{{{windows[window]}}}{{{key}}}{{{escaped(text)}}}"
            for key, text in fields.items()
        ]
    return "\n".join([*lines, ""])
