"""A bot that is one prompt and one call."""

from __future__ import annotations

from akapen.bots.bot import Ask, Bot, Script, Shape
from akapen.cases import Case
from akapen.project import Project
from akapen.rollout import Answer


class PromptBot(Bot):
    def __init__(self, project: Project) -> None:
        if len(project.prompts) > 1:
            raise project.file.error("several prompts need a `bot` that uses them", "prompt")
        self._project = project

    def answer(self, script: Script, case: Case, ask: Ask) -> Answer:
        [(part, prompt)] = script.prompts.items()
        form, inputs = script.form, self._project.inputs_of(case)
        messages = form.messages(prompt, script.demos.get(part, ()), inputs, case.history)
        return Answer(form.read(ask(messages, form.schema)))

    def shapes(self, script: Script) -> dict[str, Shape]:
        inputs = self._project.settings.inputs
        return {part: Shape(script.form, inputs, script.demos.get(part, ())) for part in script.prompts}
