"""A bot that is one prompt and one call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from akapen.bots.bot import Ask
from akapen.candidate import Demo
from akapen.cases import Case
from akapen.project import Project
from akapen.rollout import Answer


class PromptBot:
    def __init__(self, project: Project) -> None:
        self._project = project

    def answer(
        self, prompts: Mapping[str, str], demos: Mapping[str, Sequence[Demo]], case: Case, ask: Ask
    ) -> Answer:
        [(part, prompt)] = prompts.items()
        form = self._project.form
        messages = form.messages(prompt, demos.get(part, ()), self._project.inputs_of(case), case.history)
        return Answer(form.read(ask(messages, form.schema)))
