"""LaTeX for pdflatex: booktabs tables, the methods text, and a macro for every number."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence

from frozen.plain import printable
from reports.results import Results
from reports.tables.model import Table
from reports.text import wording as words

_SPECIAL = {
    **{char: f"\\{char}" for char in "#$%&{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "_": r"\_",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": r"\textminus{}",
    "†": r"\textdagger{}",
}
# What pdflatex's T1 and TS1 fonts hold. Any other character would stop the run, so it is spelt as its code point.
_PRINTABLE = re.compile("[ -~\u00a0-\u017e–—‘’“”…€•]")
_NOT_IN_T1 = "ĦħĸĿŀŉŦŧ"
_LONG_WORD = re.compile(r"(\S{21,})")
_ROWS_IN_A_FLOAT = 34


def _character(char: str) -> str:
    if char in _SPECIAL:
        return _SPECIAL[char]
    return char if _PRINTABLE.match(char) and char not in _NOT_IN_T1 else rf"{{[}}U+{ord(char):04X}{{]}}\allowbreak{{}}"


def _breakable(word: str) -> str:
    """A hash or a path has no space to break at. A break after a separator is preferred."""
    return "".join(_character(char) + (r"\allowbreak{}" if char in "/_-.@:\\" else r"\penalty500{}") for char in word)


def escaped(text: str) -> str:
    text = unicodedata.normalize("NFC", printable(text))
    text = re.sub(r'"([^"]*)"', r"“\1”", re.sub(r"(?<!\w)'([^']*)'(?!\w)", r"‘\1’", text))
    parts = _LONG_WORD.split(text)
    set_out = "".join(_breakable(part) if at % 2 else "".join(map(_character, part)) for at, part in enumerate(parts))
    return re.sub(r"([-,'])(?=\1)", r"\1{}", set_out)  # These pairs are ligatures.


def _cell(text: str, kind: str) -> str:
    if kind == "c" and " (" in text:
        value, _, limits = text.partition(" ")
        return (
            rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{escaped(value)}\\{{\footnotesize {escaped(limits)}}}\end{{tabular}}"
        )
    # The mark hangs in the gap between columns, so that the numbers stay in line.
    return escaped(text[:-1]) + r"\rlap{\textsuperscript{\textdagger}}" if text.endswith("†") else escaped(text)


def _heading(text: str, kind: str) -> str:
    if kind in "rc" and ": " in text:
        first, _, second = text.partition(" ")
        return rf"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{escaped(first)}\\{escaped(second)}\end{{tabular}}"
    return escaped(text)


def table(one: Table) -> str:
    """A long table becomes several floats, since a float cannot cross a page."""
    rows = one.grouped()
    most = _ROWS_IN_A_FLOAT // (2 if "c" in one.align or one.align.count("p") > 1 else 1)
    parts = [rows[start : start + most] for start in range(0, len(rows), most)]
    return "".join(_float(one, part, first=at == 0, last=at == len(parts) - 1) for at, part in enumerate(parts))


def _float(one: Table, rows: Sequence[tuple[str | None, Sequence[str]]], *, first: bool, last: bool) -> str:
    kinds = {"p": r">{\raggedright\arraybackslash}X", "l": "l", "r": "r", "c": "r"}
    width = r"\linewidth" if len(one.columns) > 3 else r"0.75\linewidth"
    lines = [
        r"\begin{table}",
        r"\centering\small\setlength{\tabcolsep}{4.5pt}",
        rf"\caption{{{escaped(one.caption)}}}\label{{tab:census-{one.name}}}" if first else r"Continued.\par",
        r"\smallskip",
        rf"\begin{{tabularx}}{{{width}}}{{@{{}}{''.join(kinds[kind] for kind in one.align)}@{{}}}}",
        r"\toprule",
        " & ".join(map(_heading, one.columns, one.align)) + r" \\",
        r"\midrule",
    ]
    for at, (heading, cells) in enumerate(rows):
        if heading:
            cell = rf"\multicolumn{{{len(cells)}}}{{@{{}}p{{{width}}}@{{}}}}{{\itshape {escaped(heading)}}} \\"
            lines.append(r"\addlinespace" + cell if at else cell)
        lines.append("{}" + " & ".join(map(_cell, cells, one.align)) + r" \\")
    lines += [r"\bottomrule", r"\end{tabularx}"]
    if last and one.notes:
        lines.append(rf"\par\smallskip\parbox{{{width}}}{{\footnotesize {' '.join(map(escaped, one.notes))}}}")
    return "\n".join([*lines, r"\end{table}", ""])


def figure(name: str, caption: str) -> str:
    return (
        f"\\begin{{figure}}\n\\centering\\includegraphics{{figures/{name}.pdf}}\n"
        f"\\caption{{{escaped(caption)}}}\\label{{fig:census-{name}}}\n\\end{{figure}}\n"
    )


def contents(sections: Mapping[str, Sequence[Table]], figures: Mapping[str, str]) -> str:
    """Every table and figure, under its heading. The figures follow the first section's tables."""
    parts = []
    for at, (title, tables) in enumerate(sections.items()):
        parts += [f"\\section{{{title}}}\n", *(f"\\input{{tables/{one.name}.tex}}\n" for one in tables)]
        parts += [figure(name, caption) for name, caption in figures.items()] if at == 0 else []
    return "".join(parts)


def prose(sections: Mapping[str, Sequence[str]]) -> str:
    return "\n".join(
        "\n\n".join([f"\\section{{{title}}}", *map(escaped, text)]) + "\n" for title, text in sections.items()
    )


def _keys(names: Iterable[str]) -> dict[str, str]:
    """A key must survive inside a control sequence's name, so it keeps only plain characters."""
    keys: dict[str, str] = {}
    for name in dict.fromkeys(names):
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        key = re.sub(r"[^A-Za-z0-9._]+", "-", plain).strip("-") or "unnamed"
        keys[name] = f"{key}-{len(keys) + 1}" if key in keys.values() else key
    return keys


def _numbers(results: Results) -> Iterator[tuple[str, str, dict[str, str]]]:
    arms = [
        part for one in results.experiments[:1] for arm in one.arms for part in (arm.applied, arm.difference) if part
    ]
    for one in (*results.estimates, *results.differences, *arms):
        mark = " (screening)" * one.screening
        fields = {"k": f"{one.k:,}", "n": f"{one.n:,}", "missing": f"{one.missing:,}", "interval": words.interval(one)}
        yield one.id, one.window, fields | {"value": words.value(one) + mark, "full": words.with_interval(one) + mark}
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
        rf"\newcommand{{\censusfocus}}{{{windows[results.setting.focus]}}}",
        rf"\newcommand{{\censusfocusname}}{{{escaped(results.setting.focus)}}}",
    ]
    for name, window, fields in numbers:
        lines += [
            rf"\censusdefine{{{ids[name]}}}{{{windows[window]}}}{{{key}}}{{{escaped(text)}}}"
            for key, text in fields.items()
        ]
    return "\n".join([*lines, ""])
