"""A bot that is a Python function. Its parameters' names say what it is given."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from akapen.bots.awaiting import awaited
from akapen.bots.bot import Ask, Bot, Script
from akapen.bots.exchange import fields_of, handed
from akapen.bots.source import load_function
from akapen.cases import Case
from akapen.models.reply import Messages
from akapen.project import Project
from akapen.rollout import Answer


class FunctionBot(Bot):
    def __init__(self, project: Project) -> None:
        self._project, settings = project, project.settings
        self._function = function = load_function(project)
        self._is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        parameters = inspect.signature(function).parameters.values()
        named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
        self._names = {each.name for each in named}
        self._takes_rest = any(each.kind is each.VAR_KEYWORD for each in parameters)
        self.takes_demos = "demos" in self._names

        prompt = "prompt" if len(project.prompts) == 1 else "prompts"
        ours = [prompt, "inputs", "history", "demos", "ask"]
        offered = list(dict.fromkeys([*ours, *settings.inputs, *settings.bot.args]))
        problems = [
            f"takes {each.name}, which is none of {', '.join(offered)}"
            for each in named
            if each.name not in offered and each.default is each.empty
        ]
        if prompt not in self._names:
            problems.append(f"needs a parameter `{prompt}`, or a better prompt would never reach it")
        if "inputs" not in self._names:
            clashing = [name for name in settings.inputs if name in ours and name != "history"]
            problems += [
                f"needs a parameter `inputs`, since the input {name} has a reserved name" for name in clashing
            ]
        if not self._takes_rest:
            problems += [f"does not take {name} of `args`" for name in settings.bot.args.keys() - self._names]
        if problems:
            raise project.file.error(f"{settings.bot.function} {problems[0]}", "bot", "function")
        self._deaf = "history" not in self._names

    @property
    def notices(self) -> list[str]:
        cases = (case for each in self._project.splits.values() for case in each)
        if self._deaf and any(case.history for case in cases):
            return ["Cases have a history, but the bot's function has no parameter `history` to take it."]
        return []

    def answer(self, script: Script, case: Case, ask: Ask) -> Answer:
        def text_for(messages: Messages | str, schema: Mapping[str, Any] | None = None) -> str:
            turns = [{"role": "user", "content": messages}] if isinstance(messages, str) else list(messages)
            return ask(turns, schema).finished_text(script.form.language)

        async def text_soon(messages: Messages | str, schema: Mapping[str, Any] | None = None) -> str:
            return await asyncio.to_thread(text_for, messages, schema)

        given = handed(script, self._project.inputs_of(case), case)
        given["ask"] = text_soon if self._is_async else text_for
        own = {**given["inputs"], **deepcopy(self._project.settings.bot.args)}
        arguments = {name: value for name, value in own.items() if self._takes_rest or name in self._names}
        result = self._function(**arguments | {name: given[name] for name in given.keys() & self._names})
        return Answer(fields_of(awaited(result) if inspect.isawaitable(result) else result, script.form))
