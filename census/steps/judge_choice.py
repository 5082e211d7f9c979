"""Which judge a command uses, under what name, and at what price."""

from collections.abc import Sequence

from census.options import JudgeOptions
from census.population.items import left_unfinished
from census.population.state import State
from frozen.errors import InputError
from frozen.passes import Definition, Pass, read_trials
from judging.costs import PRICES, Price
from judging.engine.exchanges import last_began
from judging.judges.interface import Judge
from judging.judges.registry import DEFAULT


def spec_and_url(state: State, options: JudgeOptions, definition: Definition) -> tuple[str, str | None]:
    """The judge and its URL. What is not named now is as the user last named it in this study."""
    if definition.repeats:
        first = state.named_pass(definition.repeats)
        spec, earlier = options.judge, [*state.passes, first] if options.judge else [first]
    else:
        spec, earlier = options.judge or state.protocol.judge.model, _by_precedence(state, definition.question.name)
    if spec:  # A judge that was only tried keeps its URL, and never becomes the default.
        earlier = [*read_trials(state.files), *earlier]
    for began in (last_began(state.files, pass_.name) for pass_ in reversed(earlier)):
        if began and spec in (None, began.judge):
            return began.judge, options.base_url or began.base_url
    return spec or DEFAULT, options.base_url


def _by_precedence(state: State, question: str) -> list[Pass]:
    """Last comes the pass to go on with: the newest if it was left half done, and otherwise the reported one."""
    passes = [pass_ for pass_ in state.passes if not (pass_.definition.repeats or pass_.definition.imported)]
    if len(passes) < 2:
        return passes
    begun, reported = left_unfinished(state, passes), state.reported(question)
    return sorted(
        passes,
        key=lambda pass_: (
            pass_.definition.question.name == question,
            pass_ is begun,
            pass_ is reported,
            bool(pass_.verdicts),
        ),
    )


def public_name(state: State, passes: Sequence[Pass], judge: Judge, spec: str, base_url: str | None) -> str:
    """Two models whose paths differ only in their folders are two judges, though no folder is published."""
    if judge.screening:
        return judge.name
    namesakes = [pass_ for pass_ in passes if pass_.definition.judge.partition("#")[0] == judge.name]
    for pass_ in reversed(namesakes):
        if (began := last_began(state.files, pass_.name)) is None or began.judge == spec:
            if began and began.base_url != base_url:
                state.listener.note(
                    f"Warning: {judge.name} was at another URL before, and is taken to be the same judge."
                )
            return pass_.definition.judge
    return f"{judge.name}#{len({pass_.definition.judge for pass_ in namesakes}) + 1}" if namesakes else judge.name


def price_of(state: State, options: JudgeOptions, judge: Judge, spec: str) -> Price | None:
    """None where no cost can be stated, and then --max-cost is refused."""
    if judge.screening:
        return Price(0, 0)
    prices = state.protocol.judge.prices
    if judge.obeys_max_tokens:
        price = Price(*prices[spec]) if spec in prices else PRICES.get(spec)
        remedy = f'its price is not known. Under [judge.prices], set "{spec}" = [IN, OUT], in dollars a million tokens'
    else:
        price, remedy = None, "its program sets its own limits on a reply. Leave out --max-cost"
    if price is None and options.max_cost is not None:
        raise InputError(f"--max-cost cannot be kept with {judge.name}: {remedy}.")
    return price
