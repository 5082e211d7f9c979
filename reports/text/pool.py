"""What a pooled report says of its bundles."""

from collections.abc import Iterator

from frozen.outcomes import JOIN_RULES
from reports import wording as words
from reports.results import Results

_USUAL_ARMS = ["names"]
"""What a hook is taken to do where its log does not say."""


def bundle_name(place: int) -> str:
    return f"bundle {place + 1}"


def judges_by_question(results: Results) -> dict[str, dict[str, list[str]]]:
    """For each question and each of its judges, the bundles that it judged."""
    judges: dict[str, dict[str, list[str]]] = {}
    for place, bundle in enumerate(results.pool):
        for question, judge in bundle.judges.items():
            judges.setdefault(question, {}).setdefault(judge, []).append(bundle_name(place))
    return judges


def findings(results: Results) -> list[str]:
    """What a reader must know of the pool before the first number. Empty for the report of one study."""
    if not results.pool:
        return []
    repeated = sum(bundle.repeated for bundle in results.pool)
    once = f", and counts {words.count(repeated, 'repeated row')} once" if repeated else ""
    sentences = [f"This pools {words.count(len(results.pool), 'verified bundle')}{once}."]
    for question, judges in judges_by_question(results).items():
        if len(judges) > 1:
            each = words.listed(f"'{judge}' ({', '.join(bundles)})" for judge, bundles in judges.items())
            sentences.append(
                f"Different judges answered the question on {question}: {each}. A gap between bundles may be theirs."
            )
        if (asked := sum(map(len, judges.values()))) < len(results.pool):
            sentences.append(f"The question on {question} was judged in only {asked:,} of them.")
    if older := [bundle_name(place) for place, bundle in enumerate(results.pool) if bundle.join_rules < JOIN_RULES]:
        sentences.append(
            f"The outcomes of {words.listed(older)} were found by an earlier version, which missed some opens and did "
            "not record what was seen. To mend that, have the transcripts frozen again, and the study bundled again."
        )
    if len({tuple(bundle.arms or _USUAL_ARMS) for bundle in results.pool}) > 1:
        each = words.listed(
            f"{' or '.join(bundle.arms or _USUAL_ARMS)} ({bundle_name(place)})"
            for place, bundle in enumerate(results.pool)
        )
        sentences.append(f"Their hooks delivered notes in different ways, which the pooled rates mix: {each}.")
    if not results.setting.windows and any(bundle.windows for bundle in results.pool):
        sentences.append("Their windows have different names, so only all their rows together are reported.")
    return sentences


def methods(results: Results) -> Iterator[str]:
    yield from findings(results)
    yield (
        "Each was frozen and judged apart, and gave its reported pass, its re-judge and the labels that could correct "
        "it. A row that several hold was taken from the one that knew most of it. Labels are weighted by the sample "
        "that they came from. Names are withheld, so a note or a written rule of one bundle is never matched with "
        "another's, and a firing that one bundle logged and another rebuilt from a transcript is not known as one."
    )
    if results.written_rules:
        yield "The rates on written rules are of the judged turns, whatever share of each study those are."
    yield "Claims and planned sizes belong to each study, and are not tested on the pool."
