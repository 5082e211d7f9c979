"""LaTeX for pdflatex: booktabs tables, figures, the methods text and the bibliography."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache, reduce
from math import ceil

from frozen.plain import printable
from reports.document import Chapter, Numbers, Report, Table
from reports.drawing import Figure
from reports.references import Reference
from reports.wording import plain_keys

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
_ACCENTS = {
    **{mark: rf"\{command}{{@}}" for mark, command in zip("\u0300\u0301\u0302\u0303\u0304", "`'^~=", strict=True)},
    **{mark: rf"\{command}{{@}}" for mark, command in zip("\u0306\u0307\u0308\u030a\u030b", 'u."rH', strict=True)},
    **{mark: rf"\{command}{{@}}" for mark, command in zip("\u030c\u0323\u0327\u0328\u0331", "vdckb", strict=True)},
    "\u0326": r"\textcommabelow{@}",
    "\u031b": r"\mbox{@\kern-.12em\raisebox{.1ex}{\textquoteright}\kern-.1em}",
    "\u0309": r"\shortstack{\tiny?\\[-1.2ex]@}",
}
"""How LaTeX puts each combining mark on the letter `@`. A Latin letter that T1 lacks is built from its parts."""
_LONG_WORD = re.compile(r"(\S{21,}|\S+[/_:]\S+)")
_LINES_IN_A_FLOAT, _CHARACTERS_IN_A_LINE = 40, 90
_WIDEST_HEADING = 9
_Line = tuple[str | None, Sequence[str]]
"""A row's cells, with the heading that stands above it."""
_BIBTEX_ACCENTS = str.maketrans({"Š": r"{\v S}", "á": r"{\'a}", "ä": r"{\"a}"})


@cache
def _character(char: str) -> str:
    if char in _SPECIAL:
        return _SPECIAL[char]
    if _PRINTABLE.match(char) and char not in _NOT_IN_T1:
        return char
    letter, *marks = list(unicodedata.normalize("NFD", char))
    if marks and letter.isascii() and all(mark in _ACCENTS for mark in marks):
        return reduce(lambda base, mark: _ACCENTS[mark].replace("@", base), marks, letter)
    return rf"{{[}}U+{ord(char):04X}{{]}}\allowbreak{{}}"


def _name(author: str) -> str:
    """XeLaTeX and LuaLaTeX get every letter as it is. pdflatex has no fonts for other scripts."""
    plain = escaped(author)
    if "U+" not in plain:
        return plain
    letters = "".join(char if char.isalpha() else _character(char) for char in printable(author))
    return rf"\ifdefined\Umathchar {letters}\else {plain}\fi{{}}"


def _breakable(word: str) -> str:
    """A hash or a path has no space to break at. A break after a separator is preferred."""
    return "".join(_character(char) + (r"\allowbreak{}" if char in "/_-.@:\\" else r"\penalty500{}") for char in word)


@lru_cache(maxsize=4096)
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


def _heading_lines(text: str, kind: str) -> list[str]:
    """A heading over numbers is stacked, so that it takes no room from the columns of text."""
    return [text] if kind in "pl" else textwrap.wrap(text, _WIDEST_HEADING, break_long_words=False)


def _heading(text: str, kind: str) -> str:
    lines = list(map(escaped, _heading_lines(text, kind)))
    return lines[0] if len(lines) == 1 else r"\begin{tabular}[b]{@{}r@{}}" + r"\\".join(lines) + r"\end{tabular}"


def _wrapping_width(shown: Table, rows: Sequence[_Line]) -> int:
    """About how many characters fit in each of the columns that wrap, which share what the others leave."""

    def widest(at: int) -> int:
        kind = shown.align[at]
        cells = (cells[at].partition(" ")[2] or cells[at] if kind == "c" else cells[at] for _, cells in rows)
        return max(map(len, (*_heading_lines(shown.columns[at], kind), *cells)))

    taken = sum(2 + (0 if kind == "p" else widest(at)) for at, kind in enumerate(shown.align))
    return max((_CHARACTERS_IN_A_LINE - taken) // max(shown.align.count("p"), 1), 6)


def _pages(shown: Table) -> list[list[_Line]]:
    rows = shown.grouped()
    width, pages, used = _wrapping_width(shown, rows), list[list[_Line]](), 0
    for heading, cells in rows:
        heights = (
            ceil(len(cell) / width) if kind == "p" else 2 if kind == "c" and " (" in cell else 1
            for cell, kind in zip(cells, shown.align, strict=True)
        )
        lines = max(1, *heights) + bool(heading)
        if not pages or used + lines > _LINES_IN_A_FLOAT:
            pages.append([])
            used = 0
        pages[-1].append((heading, cells))
        used += lines
    return pages


def table(shown: Table) -> str:
    """A long table becomes several floats, since a float cannot cross a page."""
    parts = _pages(shown)
    floats = (_float(shown, part, first=at == 0, last=at == len(parts) - 1) for at, part in enumerate(parts))
    return "% This table needs \\usepackage[T1]{fontenc} and \\usepackage{booktabs,tabularx}.\n" + "".join(floats)


def _across_columns(kind: str) -> tuple[str, str]:
    """How a float begins and ends. In a class with two columns it spans both."""
    is_narrow = r"\ifdim\columnwidth<\textwidth"
    begin = rf"{is_narrow}\def\censusfloat{{\begin{{{kind}*}}[tp]}}\def\endcensusfloat{{\end{{{kind}*}}}}"
    otherwise = rf"\else\def\censusfloat{{\begin{{{kind}}}}}\def\endcensusfloat{{\end{{{kind}}}}}\fi"
    return f"{begin}%\n{otherwise}\n\\censusfloat", r"\endcensusfloat"


def _float(shown: Table, rows: Sequence[_Line], *, first: bool, last: bool) -> str:
    kinds = {"p": r">{\raggedright\arraybackslash}X", "l": "l", "r": "r", "c": "r"}
    width = r"\linewidth" if len(shown.columns) > 3 else r"0.75\linewidth"
    begin, end = _across_columns("table")
    lines = [
        begin,
        r"\centering\small\setlength{\tabcolsep}{4.5pt}",
        rf"\caption{{{escaped(shown.caption)}}}\label{{tab:census-{shown.name}}}" if first else r"Continued.\par",
        r"\smallskip",
        rf"\begin{{tabularx}}{{{width}}}{{@{{}}{''.join(kinds[kind] for kind in shown.align)}@{{}}}}",
        r"\toprule",
        " & ".join(map(_heading, shown.columns, shown.align)) + r" \\",
        r"\midrule",
    ]
    for at, (heading, cells) in enumerate(rows):
        if heading:
            cell = rf"\multicolumn{{{len(cells)}}}{{@{{}}p{{{width}}}@{{}}}}{{\itshape {escaped(heading)}}} \\"
            lines.append(r"\addlinespace" + cell if at else cell)
        lines.append("{}" + " & ".join(map(_cell, cells, shown.align)) + r" \\")
    lines += [r"\bottomrule", r"\end{tabularx}"]
    if last and shown.notes:
        lines.append(rf"\par\smallskip\parbox{{{width}}}{{\footnotesize {' '.join(map(escaped, shown.notes))}}}")
    return "\n".join([*lines, end, ""])


def _figures(figures: Sequence[Figure]) -> str:
    """Two to a row, since each is one column wide. A very tall one is scaled down to fit a page."""
    boxes = [
        "\\begin{minipage}[t]{0.48\\linewidth}\\vspace{0pt}\\centering\n"
        f"\\includegraphics[width=\\linewidth,height=0.85\\textheight,keepaspectratio]{{figures/{figure.name}.pdf}}\n"
        f"\\caption{{{escaped(figure.caption)}}}\\label{{fig:census-{figure.name}}}\n\\end{{minipage}}"
        for figure in figures
    ]
    rows = ("\\hfill\n".join(boxes[start : start + 2]) for start in range(0, len(boxes), 2))
    begin, end = _across_columns("figure")
    return "".join(f"{begin}\n\\centering\n{row}\n{end}\n" for row in rows)


def section(title: str, paragraphs: Iterable[str]) -> str:
    return "\n\n".join([f"\\section{{{title}}}", *map(escaped, paragraphs)]) + "\n\n"


def contents(sections: Iterable[Chapter]) -> str:
    """Every figure and table under its heading, apart from the tables of private names."""
    parts = []
    for part in sections:
        inputs = [f"\\input{{tables/{shown.name}.tex}}\n" for shown in part.tables if not shown.named]
        if inputs or part.figures:
            parts += [section(part.title, part.paragraphs), _figures(part.figures), *inputs]
    return "".join(parts)


def bibliography(references: Iterable[Reference]) -> str:
    """The text cites by author and year, so the entries have no numbers, and one run of pdflatex is enough."""
    items = [rf"\bibitem[{escaped(str(work))}]{{{work.key}}} {escaped(work.entry)}" for work in references]
    unnumbered = r"\begingroup\makeatletter\def\@biblabel#1{}\makeatother"
    return "\n".join([unnumbered, r"\begin{thebibliography}{}\small", *items, r"\end{thebibliography}\endgroup", ""])


def _bibtex_entry(work: Reference) -> str:
    fields = {
        "author": " and ".join(work.authors),
        "title": f"{{{work.title}}}",
        {"article": "journal", "book": "publisher", "misc": "howpublished"}[work.kind]: work.venue,
        "year": work.year,
        "volume": work.volume,
        "number": work.number,
        "pages": work.pages.replace("–", "--"),
        "doi": work.doi,
    }
    lines = [f"  {name} = {{{value}}},".translate(_BIBTEX_ACCENTS) for name, value in fields.items() if value]
    return "\n".join([f"@{work.kind}{{{work.key},", *lines, "}", ""])


def bibtex(references: Iterable[Reference]) -> str:
    return "\n".join(map(_bibtex_entry, references))


def macros(report: Report, numbers: Numbers, abstract: str, focus: str) -> str:
    """A macro for every number, so that a paper never holds one that was typed by hand. `focus` is a window."""
    ids, windows = plain_keys(id for id, _ in numbers), plain_keys(window for _, window in numbers)
    texts: Mapping[str, str] = {
        "title": escaped(report.title),
        "authors": r" \and ".join(map(_name, report.authors)),
        "date": report.day,
        "abstract": escaped(abstract),
        "focus": windows[focus],
        "focusname": escaped(focus),
    }
    lines = [
        r"% \census{ESTIMATE}{WINDOW}{FIELD} gives a number, as in \census{relevant}{all}{value}.",
        r"\newcommand{\census}[3]{\ifcsname census@#1@#2@#3\endcsname\csname census@#1@#2@#3\endcsname",
        r"  \else\PackageError{census}{No number \detokenize{#1/#2/#3}}{macros.tex lists them all.}\fi}",
        r"\newcommand{\censusdefine}[4]{\expandafter\def\csname census@#1@#2@#3\endcsname{#4}}",
        *(rf"\newcommand{{\census{name}}}{{{text}}}" for name, text in texts.items()),
        *(
            rf"\censusdefine{{{ids[id]}}}{{{windows[window]}}}{{{field}}}{{{escaped(text)}}}"
            for (id, window), fields in numbers.items()
            for field, text in fields.items()
        ),
    ]
    return "\n".join([*lines, ""])
