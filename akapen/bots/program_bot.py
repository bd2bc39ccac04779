"""A bot that is a DSPy program. Each predictor with a prompt file is one part."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import dspy
from pydantic_core import to_jsonable_python

from akapen.bots.adapter import Adapter
from akapen.bots.bot import Ask
from akapen.candidate import Demo
from akapen.cases import Case
from akapen.errors import cause
from akapen.models.dspy_lm import metered_lm
from akapen.project import Project
from akapen.rollout import Answer
from metrics.loading import load_object


class ProgramBot:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._program = _load(project)
        predictors = [name for name, _ in self._program.named_predictors()]
        if isinstance(project.settings.prompt, str) and len(predictors) == 1:
            self._parts = dict(zip(predictors, project.prompts, strict=True))
        elif project.prompts.keys() <= set(predictors):
            self._parts = {part: part for part in project.prompts}
        else:
            example = ", ".join(f"{name}: {name}.md" for name in predictors)
            message = f"name a prompt file for each predictor to optimize, as in prompt: {{{example}}}"
            raise project.file.error(message, "prompt")
        self._with_prompts = lru_cache(maxsize=16)(self._copy)

    def answer(
        self, prompts: Mapping[str, str], demos: Mapping[str, Sequence[Demo]], case: Case, ask: Ask
    ) -> Answer:
        program, parts = self._with_prompts(tuple(prompts.items()))
        adapter = Adapter(self._project.form, ask, parts, prompts, demos, case.history)
        with dspy.context(lm=metered_lm(ask), adapter=adapter, trace=[], disable_history=True):
            prediction = program(**self._project.inputs_of(case))
        fields = to_jsonable_python(dict(prediction.items()), fallback=str)
        return Answer(fields, tuple(adapter.steps))

    def _copy(self, prompts: tuple[tuple[str, str], ...]) -> tuple[dspy.Module, dict[Any, str]]:
        """The program with these prompts, and the part that each of its signatures stands for."""
        program, texts, parts = self._program.deepcopy(), dict(prompts), {}
        for name, predictor in program.named_predictors():
            predictor.lm = None
            if part := self._parts.get(name):
                predictor.signature = predictor.signature.with_instructions(texts[part])
                parts[predictor.signature] = part
        return program, parts


def _load(project: Project) -> dspy.Module:
    bot = project.settings.bot
    assert bot.program
    try:
        found = load_object(bot.program, project.folder)
        program = found if isinstance(found, dspy.Module) else found(**bot.args)
    except Exception as error:
        reason = str(error) if isinstance(error, ValueError) else cause(error)
        raise project.file.error(reason, "bot", "program") from None
    if not isinstance(program, dspy.Module):
        raise project.file.error(f"{bot.program} does not give a dspy.Module", "bot", "program")
    return program
