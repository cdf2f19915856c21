"""What auditing, testing, comparing and evaluating return in Python.

Each result is a dict of what its command prints with `--json`. Its `repr` is the verdict in a line,
and a notebook shows the command's tables.
"""

from typing import Any

from obverse.api.facts import Facts, Table
from obverse.audit.cure_trial import CureTrial
from obverse.audit.findings import Audit
from obverse.io.messages import counted
from obverse.proof.gate import Comparison
from obverse.proof.outcomes import Outcomes
from obverse.records import Record
from obverse.report import notebook
from obverse.report.audit import audit_facts
from obverse.report.behaviour import outcome_facts
from obverse.report.comparison import comparison_facts
from obverse.report.grid import percent, with_interval


class ProductionResult(Facts):
    """What an audit found out about production.

    Attributes:
        to_label: The texts to label next.
    """

    optional = ("accuracy", "interval", "unrepresented", "measure", "classes")

    def __init__(self, facts: dict[str, Any], to_label: list[Record]) -> None:
        super().__init__(facts)
        self.to_label = to_label

    def __repr__(self) -> str:
        return f"<Production: {self.summary}>"

    @property
    def summary(self) -> str:
        """Whether it differs, and the accuracy there, in a few words."""
        said = f"{'differs' if self.differs else 'no clear difference'} (AUC {self.difference:.2f})"
        return said + ("" if self.accuracy is None else f", {_accuracy(self)}")


class AuditResult(Facts):
    """What `audit_model` found, as `obverse audit --json` gives it.

    Attributes:
        shortcuts: The phrases that are shortcuts or fixed parts of one, to give as `ignore`.
        cure: The keyword arguments that remove every shortcut. They take the place of `command`,
            which is None since there is no file to name.
        details: Obverse's own record of the audit, which may change in any release.
    """

    optional = ("production",)

    def __init__(self, details: Audit, trial: CureTrial | None) -> None:
        facts = audit_facts(details, None, trial)
        if details.production:
            facts["production"] = ProductionResult(facts["production"], details.production.to_label)
        super().__init__(facts)
        self.details, self._trial = details, trial
        self.shortcuts, self.cure = details.shortcuts, details.cure

    def __repr__(self) -> str:
        found = sum(one.shortcut for one in self.details.findings)
        found += sum(one.shortcut for one in self.details.sets)
        production = f"; production: {self.production.summary}" if self.production else ""
        return f"<Audit of {counted(self.rows, 'row')}: {counted(found, 'shortcut')}{production}>"

    def _repr_html_(self) -> str:
        return notebook.audit_html(self.details, self._trial)


class BehaviourResult(Facts):
    """How `run_tests` ended, as `obverse test --json` gives it.

    Attributes:
        details: Obverse's own record of the tests, which may change in any release.
    """

    def __init__(self, details: Outcomes) -> None:
        super().__init__(outcome_facts(details))
        self.details = details

    def __repr__(self) -> str:
        required = [test.passed for test in self.tests if test.gates]
        return f"<Tests: {self.result}; {sum(required)} of {len(required)} required ones passed>"

    def _repr_html_(self) -> str:
        return notebook.outcomes_html(self.details)

    @property
    def failed(self) -> Table:
        """The required tests that failed."""
        return Table(test for test in self.tests if test.gates and test.result == "failed")


class ComparisonResult(Facts):
    """Whether a new model may replace the old one, as `obverse compare --json` gives it.

    Attributes:
        details: Obverse's own record of the comparison, which may change in any release.
    """

    def __init__(self, details: Comparison) -> None:
        super().__init__(comparison_facts(details))
        self.details = details

    def __repr__(self) -> str:
        verdict = "passed" if self.passed else f"refused for {counted(len(self.reasons), 'reason')}"
        file = self.files[0]
        judged, where = (file.moved, " with the shortcut moved") if file.moved else (file, "")
        return (
            f"<Comparison: {verdict}; {judged.measure} from {percent(judged.old)} to "
            f"{percent(judged.new)} on "
            f"{counted(judged.rows, 'row')}{where}>"
        )

    def _repr_html_(self) -> str:
        return notebook.comparison_html(self.details)


class EvaluationResult(Facts):
    """A classifier's scores, as `obverse evaluate --json` gives them."""

    optional = ("groups", "worst_group", "answered", "accuracy_when_answered")

    def __repr__(self) -> str:
        first = f"micro F1 {percent(self.micro_f1)}" if self.multi_label else _accuracy(self)
        return (
            f"<Scores on {counted(self.rows, 'row')}: {first}, macro F1 {percent(self.macro_f1)}>"
        )

    def _repr_html_(self) -> str:
        return notebook.scores_html(self)


def _accuracy(facts: Facts) -> str:
    return f"{facts.get('measure', 'accuracy')} {with_interval([facts.accuracy, *facts.interval])}"
