"""The section on experiments. Only this may speak of an effect, and only where the assignment checks out."""

from collections.abc import Iterator

from reports import wording as words
from reports.charts import arms_figure
from reports.document import Table
from reports.drawing import Figure
from reports.results import Arm, Experiment
from reports.sections.section import Subject, fraction, opens


class Experiments(Subject):
    template, anchor = "experiments", "experiment"

    @property
    def applies(self) -> bool:
        return bool(self.results.experiments)

    @property
    def largest(self) -> Experiment:
        """The one that the answer is about."""
        return max(self.results.experiments, key=self.sessions)

    @property
    def rate(self) -> None:
        """The answer is a comparison of arms, and no single rate."""
        return None

    @property
    def period(self) -> str:
        return self.say("period")

    def headline(self) -> str:
        return self.say("headline", self.largest)

    def sessions(self, experiment: Experiment) -> int:
        return sum(arm.sessions for arm in experiment.arms)

    def compared(self, experiment: Experiment) -> list[Arm]:
        """The arms that have a difference from the reference."""
        return [arm for arm in experiment.arms if arm.difference and arm.difference.value is not None]

    def rests_on_judge(self, experiment: Experiment) -> bool:
        judges = {record.name for record in self.results.passes if record.by == "model"}
        differences = filter(None, (arm.difference for arm in self.compared(experiment)))
        return any(change.basis != "corrected" and change.rests_on in judges for change in differences)

    def figure_name(self, experiment: Experiment) -> str:
        return self._name("arms", experiment)

    def _name(self, stem: str, experiment: Experiment) -> str:
        number = self.results.experiments.index(experiment) + 1
        return f"{stem}-{number}" if number > 1 else stem

    def figures(self) -> Iterator[Figure | None]:
        for experiment in self.results.experiments:
            yield arms_figure(self.results, experiment, self.figure_name(experiment))

    def tables(self) -> Iterator[Table]:
        for experiment in self.results.experiments:
            yield self.captioned(self._arms(experiment), experiment, macro="table_arms")
            yield self.captioned(self._checks(experiment), experiment, macro="table_arm_checks")

    def _arms(self, experiment: Experiment) -> Table:
        def of(arm: Arm) -> str:
            return f"experiment('{self.results.experiments.index(experiment) + 1}') and arm({arm.name!r})"

        rows = [
            [
                arm.name,
                f"{arm.sessions:,}",
                fraction(arm.applied, of(arm)),
                words.with_interval(arm.applied),
                words.with_interval(arm.difference) if arm.difference else "reference",
                opens(arm.applied, "missing", of(arm)),
                words.value(arm.reached),
                words.decimal(arm.added_tokens, 0),
            ]
            for arm in experiment.arms
        ]
        columns = ("Arm", "Sessions", "Count", "Applied", "Difference", "Unknown", "Seen", "Tokens")
        return Table(self._name("arms", experiment), columns, "prrccrrr", rows)

    def _checks(self, experiment: Experiment) -> Table:
        rows = [
            [
                arm.name,
                words.with_interval(arm.judged_difference or arm.difference),
                words.with_interval(arm.difference if arm.difference and arm.difference.basis == "corrected" else None),
                words.limits(arm.worst_case, "difference"),
                words.with_interval(arm.first_firing),
                arm.finding,
            ]
            for arm in self.compared(experiment)
        ]
        columns = ("Arm", "As judged", "Corrected", "Worst case", "First firing", "Finding")
        return Table(self._name("arm-checks", experiment), columns, "pccrcl", rows)
