"""The tree of a Bash command, as far as it bears on what is shown."""

from frozen.records import Record


class Variable(Record, frozen=True):
    name: str
    quoted: bool


class Substitution(Record, frozen=True):
    body: "Node"
    quoted: bool
    as_file: bool = False
    """`<(...)`, and not `$(...)`."""


Word = tuple[str | Variable | Substitution, ...]
"""Text has lost its quotes, and what was special outside them is marked."""


class Redirection(Record, frozen=True):
    descriptor: str
    operator: str
    target: Word
    document: list[str]
    """A here-document's text, which is filled in when the parser reaches the end of the line."""


class VariableAssignment(Record, frozen=True):
    name: str
    values: tuple[Word, ...]
    array: bool = False
    append: bool = False


class Command(Record, frozen=True):
    words: tuple[Word, ...] = ()
    assignments: tuple[VariableAssignment, ...] = ()


class Redirected(Record, frozen=True):
    body: "Node"
    redirections: tuple[Redirection, ...]


class Pipeline(Record, frozen=True):
    stages: tuple["Node", ...]
    negated: bool


class Chain(Record, frozen=True):
    links: tuple[tuple[str, "Node"], ...]
    """Each command with the operator before it: `;`, `&&` or `||`."""


class Subshell(Record, frozen=True):
    body: "Node"


class If(Record, frozen=True):
    condition: "Node"
    then: "Node"
    otherwise: "Node"


class Case(Record, frozen=True):
    branches: tuple["Node", ...]


class For(Record, frozen=True):
    name: str
    words: tuple[Word, ...]
    body: "Node"


class While(Record, frozen=True):
    condition: "Node"
    body: "Node"


class Function(Record, frozen=True):
    name: str
    body: "Node"


Node = Command | Redirected | Pipeline | Chain | Subshell | If | Case | For | While | Function
