"""The written rules of a study, as its owner sees them: listed, and with the turns that broke them."""

from collections.abc import Iterator
from dataclasses import dataclass

from census.population.state import State
from frozen.catalogue import Described
from frozen.passes import RULES, Pass
from reports.names import Breach


@dataclass(frozen=True)
class ListedRule:
    """A list item or a paragraph of an instruction file, such as CLAUDE.md."""

    name: str
    """Made from its words, so it stays the same when the rest of the file changes. `rules.exclude` takes it."""
    project: str
    """The folder of the project in whose sessions it was in force."""
    file: str
    """The instruction file that holds it, or last held it."""
    line: int
    """Its first line there."""
    context: tuple[str, ...]
    """The headings above it, and whatever introduces its list."""
    text: str
    """Its words, with any code block or table that follows them."""
    tokens: int
    """An estimate of what it adds to every session that loads it."""
    current: bool
    """False where the latest version of its file no longer holds it."""
    scoped: bool
    """Whether it is in force only once the client has attached its file."""


def listed(state: State) -> list[ListedRule]:
    """In the order of the files. Rules that the protocol excludes, or marks as sensitive, are left out."""
    rules = state.written_rules
    if rules.unknown_instructions:
        state.listener.note(
            f"Warning: the transcripts do not hold the instruction files of {len(rules.unknown_instructions):,} "
            "prompts. To supply them, freeze again with --notes CLAUDE.md"
        )
    return [
        ListedRule(
            rule.name,
            project,
            rule.file,
            rule.line,
            rule.context,
            rule.text,
            rule.tokens,
            rule.current,
            bool(rule.scope),
        )
        for project, book in rules.books.items()
        for rule in sorted(book.rules, key=lambda rule: (rule.file, not rule.current, rule.line))
    ]


def _reported(state: State) -> Pass | None:
    source = state.reported(RULES)
    return source if source and source.definition.question.per_rule else None


def rule_texts(state: State) -> list[Described]:
    """By number: each rule's file and line, and its text. Empty until the rules have been judged."""
    return [Described(rule.place, rule.about) for rule in state.written_rules.numbered] if _reported(state) else []


def breaches(state: State) -> Iterator[Breach]:
    """Each rule that was broken while in force, as the report counts them."""
    from judging.engine.explanations import read_explanations

    if (source := _reported(state)) is None:
        return
    study, explanations = state.written_rules.public, read_explanations(state.files, source.plan)
    seals = {item.id: item.seal for item in state.written_rules.items}
    for turn in study.turns:
        verdict, explanation = source.verdict(turn.id, seals[turn.id]), explanations.get(turn.id)
        for position in verdict.broken if verdict else ():
            if turn.counts(rule := study.offered[turn.project][position]):
                yield Breach(turn.id, rule, explanation.rule_quotes.get(position, "") if explanation else "")
