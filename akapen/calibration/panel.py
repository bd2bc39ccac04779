"""Puts examples to a judge model, through the run's gateway."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from akapen.calibration.subject import Example, Subject
from akapen.errors import CallFailed, RunError
from akapen.models.reply import Messages
from akapen.rollout import Answer, Rollout
from akapen.runner import Runner
from akapen.settings import Role
from akapen.streaks import UNSCORED_IN_A_ROW
from metrics import Mark, Metric


class Panel:
    def __init__(self, runner: Runner, subject: Subject) -> None:
        self._runner = runner
        self._check = subject.alone
        self._failed_calls = 0

    def marks(self, examples: Sequence[Example], role: Role = "judge", sample: int = 0) -> list[Mark | None]:
        """None where no model was asked, as of a blank answer: such a grade says nothing of the judge."""
        return self._runner.each(lambda example: self._mark(example, role, sample), examples)

    def _mark(self, example: Example, role: Role, sample: int) -> Mark | None:
        runner, check, asked = self._runner, self._check, False

        def judge(messages: Messages, schema: dict[str, Any]) -> str:
            nonlocal asked
            asked = True
            try:
                reply = runner.gateway.ask(role, messages, schema, sample=sample)
            except CallFailed as error:
                # An unreadable reply is a finding about the judge. An outage is not.
                self._failed_calls += 1
                if self._failed_calls >= UNSCORED_IN_A_ROW:
                    failure = RunError(f"{UNSCORED_IN_A_ROW} calls in a row failed; the last: {error}")
                    raise runner.gateway.halt("error", failure) from None
                raise
            self._failed_calls = 0
            return reply.finished_text()

        answer = {check.field: example.answer} if check.field else example.answer
        metric = Metric([check], runner.project.settings.language, judge, runner.project.folder)
        marking = metric.mark(example.case.fields, answer)
        runner.on_rollout(Rollout("", "val", example.case, Answer(answer), marking))
        return marking.marks[0] if asked else None
