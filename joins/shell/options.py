"""A Unix program's arguments, sorted into options and operands."""

from frozen.records import Record
from joins.shell import marks


class Arguments(Record, frozen=True):
    options: list[tuple[str, str]]
    """Names without their dashes, each with its value or an empty string."""
    operands: list[str]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [marks.literal(value) for name, value in self.options if name in wanted]


def sort_arguments(words: list[str], valued: str = "", *, options_first: bool = False) -> Arguments:
    """`valued` lists the options that take a value. With `options_first`, the first operand ends the options."""
    takes_value = valued.split()
    options = []
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            operands += rest
        elif word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            options.append((name, next(rest, "") if name in takes_value and not equals else value))
        elif word.startswith("-") and word != "-":
            for end, letter in enumerate(word[1:50], 2):
                if letter in takes_value:
                    options.append((letter, word[end:] or next(rest, "")))
                    break
                options.append((letter, ""))
        else:
            operands.append(word)
            if options_first:
                operands += rest
    return Arguments(options, operands)
