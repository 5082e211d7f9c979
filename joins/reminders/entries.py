"""The entries of a catalogue: listed skills, the lines of a memory index, and the files that instructions point to."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from frozen.catalogue import Note, Owner
from frozen.events import InstructionFile
from frozen.note_index import listed_notes
from joins.markup import COMMENT, FRONT_MATTER, LONE_TAG
from joins.paths import file_key, matches, normalise

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token


_SUFFIX = r"\.(?:md|mdx|mdc|markdown)"
_IS_MARKDOWN = re.compile(rf"[^*?<>{{}}$|\n]*[^*?<>{{}}$|\n/\\.]{_SUFFIX}", re.IGNORECASE)
_WORD = re.compile(r"""[^\s"'`(),;“”‘’«»（）、。，：]+""")
# Chinese and Japanese put no space around a path.
_UNSPACED = re.compile(rf"(?<![\w/\\.-])[\u3040-\u9fff]++(?=[A-Za-z@])|{_SUFFIX}(?=[\u3040-\u9fff])")
_PLACEHOLDER = re.compile(
    r"(?<![A-Za-z])(?:(?i:yyyy(?:mm(?:dd)?)?|yy-?mm|mm-dd|dd-mm|n{3,}|x{3,})|NN|XX)(?![A-Za-z])"
    r"|%[Ymd]|\.\.\.|…|\[[^/]*\][^/]*\Z|(?:^|/)path/to/"
)
"""What marks the pattern of a name, as in `logs/YYYY-MM-DD.md`, `adr/NNNN-title.md` or `specs/[feature].md`."""
_NO_POINTER = re.compile(
    r"\b(?:e\.g|ex\.|for (?:example|instance)|examples?:|such as|(?:file|name|doc)s? (?:like|named|called)"
    r"|the \S+ repo(?:sitory)?\b|ignores|excludes"
    r"|(?:creates?|generates?|touch|(?:writ|sav|output)\w* (?:\S+ ){0,5}(?:to|into|as))\W*\Z)",
    re.IGNORECASE,
)
"""Before a path, these make it an example, a file of another project or one that is yet to be made."""
_MADE_UP = re.compile(r"\[.*\]|(?:^|/)(?:my|your|foo)[-_./]")
_SENDS_THE_READER = re.compile(
    r"\b(?:read|see|check|follow|consult|review|load|open|use|refer to|look (?:at|in)|(?:is|are)(?: \w+ed)? in)\b",
    re.IGNORECASE,
)
_IF_IT_EXISTS = re.compile(r"\b(?:if|when|where)(?: \S+){0,2} (?:exists?|present|available)\b", re.IGNORECASE)
_END_OF_SENTENCE = re.compile(r"(?<!\be\.g)(?<!\bex)[.!?]\s|[。！？]| \| ")
_LONGEST_SENTENCE = 300
_URL = re.compile(r"[a-z][a-z0-9+.-]+:|//|www\.", re.IGNORECASE)


class Pointer(NamedTuple):
    target: str
    """The path as it is written."""
    is_link: bool
    """It is a Markdown link, whose path starts at the file's own folder, and not a path in a sentence."""
    line: str
    """The paragraph, list item or table row that holds it."""
    heading: str
    characters: int
    """Its share of that line, which may hold other pointers."""
    source: str
    """The line of the file that holds the path, exactly as it is written."""
    in_passing: bool
    """Its sentence mentions the file, and does not send the reader there."""


def _is_in_passing(path: str, line: str) -> bool:
    """The last telling word before the path decides.

    With none, a path with a folder points to a file, and so does a bare name that opens its sentence.
    """
    if not (found := re.search(rf"(?<![\w/.-]){re.escape(path)}", line)):
        return False
    at = found.start()
    before = _END_OF_SENTENCE.split(line[max(at - _LONGEST_SENTENCE, 0) : at])[-1]
    rest = _END_OF_SENTENCE.split(line[at : at + _LONGEST_SENTENCE], maxsplit=1)[0]
    if _IF_IT_EXISTS.search(before + rest) or _MADE_UP.search(path):
        return True
    against, towards = _end_of_last(_NO_POINTER, before), _end_of_last(_SENDS_THE_READER, before)
    if against or towards:
        return against > towards
    return not re.search(r"[/\\]", path) and any(map(str.isalpha, before))


def _end_of_last(words: re.Pattern[str], text: str) -> int:
    return max((word.end() for word in words.finditer(text)), default=0)


class References(NamedTuple):
    pointers: tuple[Pointer, ...]
    imports: tuple[str, ...]
    """Paths after an `@`. Claude Code loads those by itself, so they are no pointers."""


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table")


@lru_cache(maxsize=1024)
def references(text: str, *, follows_imports: bool = True) -> References:
    """Code blocks, comments, web addresses and patterns such as `docs/*.md` point to no file.

    For a client that imports nothing, a path after an `@` is a link like any other.
    """
    pointers: list[Pointer] = []
    imports: list[str] = []
    # Text that was pasted from a web page has no-break spaces, after which a bullet would start no item.
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    sources = [line for line in text.split("\n") if ".m" in line.lower()]
    for heading, inlines in _lines(FRONT_MATTER.sub("", text.replace("\xa0", " "))):
        line = " | ".join(" ".join(inline.content.split()) for inline in inlines)
        targets: dict[str, bool] = {}
        for target, how in (named for inline in inlines for named in _named_in(inline)):
            if how == "import" and follows_imports:
                imports.append(target)
            elif _IS_MARKDOWN.fullmatch(target) and not _URL.match(target) and not _PLACEHOLDER.search(target):
                targets.setdefault(target, how != "prose")
        for path, link in targets.items():
            source, in_passing = _source(path, inlines, sources), not link and _is_in_passing(path, line)
            pointers.append(Pointer(path, link, line, heading, len(line) // len(targets), source, in_passing))
    return References(tuple(pointers), tuple(dict.fromkeys(imports)))


def _source(target: str, inlines: Sequence["Token"], lines: Sequence[str]) -> str:
    """The parser gives a line without its bullet, its indentation or a table's bars."""
    parsed = (part.strip() for inline in inlines for part in inline.content.split("\n") if target in unquote(part))
    part = next(parsed, target)
    return next((line for line in lines if part in line), "")


def _lines(text: str) -> Iterator[tuple[str, Sequence["Token"]]]:
    """Each paragraph, heading or table row, with the heading above it."""
    heading, previous = "", ""
    cells: list[Token] = []
    for token in _parser().parse(text):
        if token.type == "html_block":
            # People wrap instructions in tags such as <important>, which makes them one block of HTML.
            inner = LONE_TAG.sub("", COMMENT.sub("", token.content)).replace("<", "&lt;")
            yield from ((own or heading, inlines) for own, inlines in _lines(inner))
        elif token.type == "tr_close":
            yield heading, cells
            cells = []
        elif token.type == "inline" and previous in ("td_open", "th_open"):
            cells.append(token)
        elif token.type == "inline":
            yield heading, [token]
            heading = token.content if previous == "heading_open" else heading
        previous = token.type


def _named_in(inline: "Token") -> Iterator[tuple[str, str]]:
    """Each thing that may be a path, and whether it is a `link`, an `import` or `prose`."""
    in_link = after_tag = False
    for child in inline.children or ():
        if child.type in ("link_open", "link_close"):
            in_link = child.type == "link_open"
            if in_link:
                yield unquote(re.split(r"[#?]", str(child.attrGet("href")))[0]), "link"
        elif child.type == "code_inline" and not in_link:
            yield from ((path, "prose") for path in _in_code(child.content))
        elif child.type == "text" and not in_link:
            # In specs/<id>/plan.md, the parser takes <id> for a tag. What follows it is no whole path.
            yield from _in_prose(re.sub(r"\A[/\\_.-]\S*", "", child.content) if after_tag else child.content)
        after_tag = child.type == "html_inline"


def _in_prose(text: str) -> Iterator[tuple[str, str]]:
    for word in filter(None, map(_bare, _WORD.findall(_UNSPACED.sub(r"\g<0> ", text)))):
        yield (word[1:], "import") if word.startswith("@") else (word, "prose")


def _in_code(code: str) -> list[str]:
    """A code span is a command with paths in it, or one path, which may hold spaces if it starts with a folder."""
    words = _WORD.findall(code)
    if len(words) > 1 and "/" in words[0] and "." not in words[0].lstrip("./") and "/" not in words[-1]:
        return [_bare(code)]
    return [_bare(word).removeprefix("@") for word in words]


def _bare(word: str) -> str:
    """Without the punctuation around it, a section's anchor or a line number."""
    word = word.strip().rstrip(".:!?")
    if word.startswith("[") and word.endswith("]"):
        word = word.strip("[]")
    return re.sub(rf"(?<=\w)({_SUFFIX})[#:].*", r"\1", word)


LONGEST_DESCRIPTION = 1_024
"""The longest description that a skill may have. A longer line of any kind is cut to this."""

_CLIENT_FOLDER = re.compile(r"/\.(?:claude|codex|agents|cursor|github)(?:/.*)?\Z")
# With no folder before them, these names speak of a kind of file and not of one file.
_KINDS_OF_FILE = frozenset({"claude.md", "claude.local.md", "skill.md", "memory.md"})


def folder_of(path: str) -> str:
    return normalise(f"{path}/..")


def project_folder_of(path: str) -> str:
    """The folder that a file's sentences speak from: for one in `.claude/`, the folder that holds that."""
    return _CLIENT_FOLDER.sub("", folder_of(path))


def memory_notes(index: InstructionFile, *, as_written: bool = False) -> Iterator[Note]:
    """The entries of an index. `as_written` leaves their names as paths from the index's folder."""
    entries = list(listed_notes(index.text))
    folder = None if as_written else folder_of(index.path)
    on_line = Counter(entry.line for entry in entries)
    for entry in entries:
        name = normalise(entry.target, folder)
        about = ": ".join(filter(None, (entry.title, entry.summary)))
        characters, about = len(entry.line) // on_line[entry.line], about[:LONGEST_DESCRIPTION]
        yield Note(name, "memory", about, characters, name, index.path, "user", line=entry.line)


def linked_notes(
    files: Sequence[InstructionFile],
    attached: Sequence[InstructionFile] = (),
    *,
    follows_imports: bool = True,
    project: str = "",
) -> Iterator[Note]:
    """The files that these point to, apart from those that the client loads at the start of every session.

    A link to a file that the client has `attached` since stays an entry, or only its misses would ever be counted.
    """
    loaded = {normalise(file.path) for file in files}
    instructions = [file for file in (*files, *attached) if file.kind != "memory"]
    named = [(file, references(file.text, follows_imports=follows_imports)) for file in instructions]
    loaded.update(normalise(path, folder_of(file.path)) for file, found in named for path in found.imports)
    for file, found in named:
        owner: Owner = "user" if file.kind == "user" else "project"
        for pointer in found.pointers:
            name, label = _names(pointer, file)
            is_kind = not pointer.is_link and pointer.target.casefold() in {*_KINDS_OF_FILE, file_key(file.path)}
            if label not in loaded and label != normalise(file.path) and not is_kind:
                about = f"{pointer.heading}: {pointer.line}" if pointer.heading else pointer.line
                about = _around(about, pointer.target)
                note = Note(name, "link", about, pointer.characters, label, file.path, owner, line=pointer.source)
                is_optional = label.startswith("~/") and file_key(label) in _KINDS_OF_FILE
                other_name = _from_the_root(pointer, file, project)
                yield replace(note, in_passing=pointer.in_passing or is_optional, other_name=other_name)


def _from_the_root(pointer: Pointer, file: InstructionFile, project: str) -> str:
    """The path from the project's root, if it stands in a subfolder's file and does not say where it starts."""
    written, folder = normalise(pointer.target), folder_of(file.path)
    starts_at = folder if pointer.is_link else project_folder_of(file.path)
    is_open = "/" in written and not pointer.target.startswith(("./", "../")) and normalise(written, folder) != written
    in_subfolder = project and file.kind == "project" and starts_at.startswith(f"{project}/")
    return normalise(written, project) if is_open and in_subfolder else ""


def may_mean(link: Note, project: str, path: str) -> bool:
    """Whether this is the link's path from the root, or one further down in the folder of the file that holds it."""
    written = link.other_name.removeprefix(f"{project}/")
    return path == link.other_name or (path.startswith(link.name.removesuffix(written)) and matches(written, path))


def with_found_labels(notes: Sequence[Note], project: str) -> Iterator[Note]:
    """A link whose file was found in another folder is called by that path, unless a second note has it."""
    taken = {note.label for note in notes}
    for note in notes:
        label = note.other_name if note.label == note.name else note.other_name.removeprefix(f"{project}/")
        is_moved = bool(note.other_name and note.file) and label not in taken
        taken.update([label] if is_moved else ())
        yield replace(note, label=label) if is_moved else note


def _names(pointer: Pointer, file: InstructionFile) -> tuple[str, str]:
    """The path that a read must match, and the file's likeliest whole path."""
    written = normalise(pointer.target)
    if pointer.is_link or written.startswith("../"):
        whole = normalise(written, folder_of(file.path))
        return whole, whole
    if file.kind == "user":
        # A path in the user's own file may mean a file beside it, or one in whichever project is open.
        return written, normalise(written, folder_of(file.path))
    whole = normalise(written, project_folder_of(file.path))
    # A sentence that says README.md means the one beside it. One that says deploy.md may leave the folder unsaid.
    stem = written.rpartition(".")[0]
    anywhere = "/" not in pointer.target.replace("\\", "/") and not stem.isupper() and stem not in ("index", "readme")
    return written if anywhere else whole, whole


def _around(line: str, target: str) -> str:
    """A long paragraph is cut to the part around the pointer."""
    start = max(0, min(line.find(target) - LONGEST_DESCRIPTION // 2, len(line) - LONGEST_DESCRIPTION))
    return line[start : start + LONGEST_DESCRIPTION]
