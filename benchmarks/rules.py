"""How often a change in a written rule's rate is claimed, on synthetic verdicts: python -m benchmarks.rules [STUDIES]

Sessions differ in how well they keep a rule. Each rule is written in a session that broke it, as rules usually are.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from census.protocol.keys import Protocol
from frozen.dataset import Dataset, Row
from frozen.design import ALL
from frozen.outcomes import Outcome
from frozen.passes import BROKEN, FOLLOWED, NONE_APPLIED, RULES, Definition, Pass, Plan, Tally, Verdict
from frozen.records import FORMAT
from frozen.rules import RuleFacts, RuleStudy, RuleTurn
from judging.questions import WRITTEN_RULES
from reports.estimates.estimator import Estimator, Measurer
from reports.estimates.rules import written_rules
from reports.estimates.tables import Tables
from reports.results import Reminder

TURNS = 300
_ALIKE = 4
"""The two parameters of each session's beta distribution sum to this: a correlation of 0.2 within a session."""


@dataclass(frozen=True)
class Scenario:
    name: str
    before: float = 0.5
    """How often a rule is followed while it is not in force."""
    change: float = 0.0
    """What the first rule gains by being in force. The others gain nothing."""
    sessions: int = 60
    rules: int = 1
    applies: float = 0.4
    looks: int = 1
    """How many times the report is read while the turns with the rule come in."""


SCENARIOS = (
    Scenario("no change"),
    Scenario("no change, a rule that is mostly kept", before=0.9),
    Scenario("no change, 20 sessions", sessions=20),
    Scenario("no change, a rule that seldom applies", applies=0.08),
    Scenario("no change, 20 rules added", rules=20),
    Scenario("no change, read every week for 12 weeks", looks=12),
    Scenario("no change, mostly kept, read every week", before=0.9, looks=12),
    Scenario("30 points better", change=0.3),
    Scenario("45 points better", before=0.4, change=0.45),
    Scenario("45 points better, among 20 rules added", before=0.4, change=0.45, rules=20),
)


def simulated(scenario: Scenario, rng: np.random.Generator) -> Iterator[list[Reminder]]:
    """The rules as each look finds them."""
    weights = rng.lognormal(0, 0.8, scenario.sessions)
    session = np.sort(rng.choice(scenario.sessions, TURNS, p=weights / weights.sum()))
    applied = rng.random((scenario.rules, TURNS)) < scenario.applies
    followed, written = np.zeros_like(applied), []
    for rule in range(scenario.rules):
        rates = (scenario.before, scenario.before + scenario.change * (rule == 0))
        by_session = [rng.beta(_ALIKE * rate, _ALIKE * (1 - rate), scenario.sessions) for rate in rates]
        without, with_it = (rng.random(TURNS) < chances[session] for chances in by_session)
        failures = session[applied[rule] & ~without & (session >= scenario.sessions * 0.45)]
        written.append(failures[0] if len(failures) else scenario.sessions)
        followed[rule] = np.where(session > written[rule], with_it, without)
    for end in np.linspace(TURNS / 2, TURNS, scenario.looks + 1)[1:].astype(int):
        tables = Tables(_dataset(session[:end], applied[:, :end], followed[:, :end], np.array(written)))
        yield written_rules(Measurer(tables, Estimator(tables), {}))[1]


def _dataset(session: np.ndarray, applied: np.ndarray, followed: np.ndarray, written: np.ndarray) -> Dataset:
    def rules(which: np.ndarray) -> tuple[int, ...]:
        return tuple(np.flatnonzero(which).tolist())

    turns, verdicts = [], {}
    for turn, number in enumerate(session.tolist()):
        row, broken = f"{turn:04}", rules(applied[:, turn] & ~followed[:, turn])
        turns.append(RuleTurn(row, 0, absent=rules(written >= number), edited=rules(written == number)))
        answer = BROKEN if broken else FOLLOWED if applied[:, turn].any() else NONE_APPLIED
        verdicts[row] = Verdict(row, "seal", answer, rules(applied[:, turn]), broken=broken)
    study = RuleStudy((RuleFacts(10),) * len(written), (tuple(range(len(written))),), tuple(turns), TURNS)
    rows = [
        Row(turn.id, number, (), "2026-01-05", ALL, seals={RULES: "seal"})
        for turn, number in zip(turns, session.tolist(), strict=True)
    ]
    plan = Plan(FORMAT, "simulated", Definition(WRITTEN_RULES, "simulated", 7, 6000))
    outcomes = {row.id: Outcome(row.id) for row in rows}
    return Dataset(Protocol().design, [], [], rows, outcomes, [Pass(plan, verdicts, Tally(), 0, True)], [], study)


@dataclass(frozen=True)
class Measured:
    false_claims: float
    """The share of studies that claim a change in any rule that had none."""
    found: float
    """The share that claim the first rule is followed more."""
    difference: float
    """The mean estimate of the first rule's change."""
    covered: float
    """The share of its intervals that hold the true change."""


def measure(scenario: Scenario, studies: int, seed: int = 7) -> Measured:
    rng = np.random.default_rng(seed)
    false_claims, found, differences = 0, 0, []
    for _ in range(studies):
        looks = [{rule.number: rule.change for rule in rules if rule.change} for rules in simulated(scenario, rng)]
        claimed = {rule for look in looks for rule, change in look.items() if change.finding in ("better", "worse")}
        false_claims += bool(claimed - ({0} if scenario.change else set()))
        if first := looks[-1].get(0):
            found += first.finding == "better"
            differences += [first.difference] if first.difference.low is not None else []
    covered = [estimate.low <= scenario.change <= estimate.high for estimate in differences]
    mean = np.mean([estimate.value for estimate in differences])
    return Measured(false_claims / studies, found / studies, float(mean), float(np.mean(covered)))


def main(studies: int = 1000) -> None:
    print(f"{studies:,} studies of {TURNS} turns a row.\n")
    print("| Scenario | False claims | Change found | Mean estimate | Coverage |\n|---|---|---|---|---|")
    for scenario in SCENARIOS:
        measured = measure(scenario, studies)
        found = f"{measured.found:.0%}" if scenario.change else ""
        print(
            f"| {scenario.name} | {measured.false_claims:.1%} | {found} | {100 * measured.difference:+.1f} | "
            f"{measured.covered:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
