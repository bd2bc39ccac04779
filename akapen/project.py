"""A project folder, loaded and checked before any model is called."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from akapen.candidate import Candidate, digest
from akapen.cases import SPLITS, Case, Split, load_cases, refuse_leaks, stratified_sample
from akapen.errors import InputError
from akapen.files import read_text
from akapen.models.endpoint import Endpoint, without_credentials
from akapen.prompt import PLACEHOLDER, Prompt, title_key
from akapen.request import FREE_TEXT, Form, names_input
from akapen.settings import Role
from akapen.settings_file import SettingsFile, suggest
from metrics import Check, JudgeModel, Metric, build_check
from metrics.fields import MISSING, lookup

ONLY_PART = "prompt"
_MODEL_LINE = "models: {{{role}: {{name: openai/gpt-4.1-mini, api_key_env: OPENAI_API_KEY}}}}"


class Project:
    """`overrides` replace top-level settings of `akapen.yaml`."""

    def __init__(self, folder: str | Path = ".", **overrides: Any) -> None:
        self.folder = Path(folder)
        self.file = SettingsFile(self.folder, overrides)
        self.settings = settings = self.file.settings
        self.form = Form(settings.outputs, settings.language, settings.contract)
        given = settings.prompt
        self.prompt_files = {ONLY_PART: given} if isinstance(given, str) else given
        self.prompts = {
            part: self.read_prompt(self.folder / name) for part, name in self.prompt_files.items()
        }
        self.require_locks(self.prompts)
        self.seed = Candidate({part: prompt.editable for part, prompt in self.prompts.items()})
        self.checks = [self._check(index, each) for index, each in enumerate(settings.checks)]

    def read_prompt(self, path: Path) -> Prompt:
        text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
        if not text.strip():
            raise InputError(f"{path.name} line 1: the prompt is empty")
        for match in PLACEHOLDER.finditer(text):
            if not names_input(match[1], self.settings.inputs):
                line = text.count("\n", 0, match.start()) + 1
                inputs = ", ".join(self.settings.inputs)
                raise InputError(f"{path.name} line {line}: {match[0]} is not one of the inputs: {inputs}")
        prompt, limit = Prompt(text, self.settings.locked), self.settings.max_chars
        if limit and len(prompt.editable) > limit:
            size = f"the editable text of {path.name} has {len(prompt.editable):,} characters"
            raise self.file.error(f"{size}, more than max_chars ({limit:,})", "max_chars")
        return prompt

    def require_locks(self, prompts: Mapping[str, Prompt]) -> None:
        titles = [each.title for prompt in prompts.values() for each in prompt.sections if each.level]
        for index, title in enumerate(self.settings.locked):
            if title_key(title) not in map(title_key, titles):
                hint = suggest(title, titles) or f"; its headings are: {', '.join(titles) or 'none'}"
                raise self.file.error(f'the prompt has no heading "{title}" to lock{hint}', "locked", index)

    def max_chars(self, part: str) -> int:
        return self.settings.max_chars or max(2000, 2 * len(self.seed.texts[part]))

    def whole(self, candidate: Candidate) -> dict[str, str]:
        """Each part's text with its locked sections put back."""
        return {part: prompt.render(candidate.texts[part]) for part, prompt in self.prompts.items()}

    def metric(self, judge: JudgeModel | None = None) -> Metric:
        try:
            return Metric(self.checks, self.settings.language, judge, self.folder)
        except ValueError as error:
            raise self.file.error(str(error), "checks") from None

    @cached_property
    def splits(self) -> dict[Split, list[Case]]:
        """Those that the settings name."""
        files = {split: getattr(self.settings.data, split) for split in SPLITS}
        splits = {split: self._load(split, name) for split, name in files.items() if name}
        refuse_leaks(splits, self.settings.inputs)
        cases = [case for each in splits.values() for case in each]
        for index, check in enumerate(self.checks):
            for path in check.when or ():
                # A misspelt condition would switch a gate off without a word.
                if cases and all(lookup(case.fields, path) is MISSING for case in cases):
                    raise self.file.error(
                        f'`when` names "{path}", which no case has', "checks", index, "when"
                    )
        return splits

    def cases(self, split: Split) -> list[Case]:
        if split not in SPLITS:
            raise InputError(f'unknown split "{split}"; choose from {", ".join(SPLITS)}')
        if split not in self.splits:
            raise self.file.error(f"data names no {split} file", "data")
        if not self.splits[split]:
            raise InputError(f"{getattr(self.settings.data, split)} line 1: it holds no cases")
        return self.splits[split]

    def inputs_of(self, case: Case) -> dict[str, Any]:
        return {name: lookup(case.fields, name) for name in self.settings.inputs}

    @property
    def label_fields(self) -> list[str]:
        """The outputs that take one of a few values."""
        outputs = self.settings.outputs.items()
        return [name for name, schema in outputs if "enum" in schema or schema.get("type") == "boolean"]

    def sample(self, *, seed: int = 0, **sizes: int) -> Project:
        """The same project on fewer cases, as in `sample(train=16, val=16, test=30)`."""
        smaller = copy.copy(self)
        smaller.splits = {
            split: stratified_sample(cases, sizes.get(split, len(cases)), self.label_fields[:1], seed)
            for split, cases in self.splits.items()
        }
        return smaller

    def endpoint(self, role: Role) -> Endpoint:
        if model := self.settings.models.of(role):
            return Endpoint(role, model, self.folder)
        why = " (the embedded one cannot write Japanese)" if self.settings.language == "ja" else ""
        line = _MODEL_LINE.format(role=role)
        raise self.file.error(
            f"this project needs a {role} model{why}. Add a line such as:\n  {line}", "models"
        )

    def recorded_settings(self) -> dict[str, Any]:
        """Without anything that may be a key."""
        settings = self.settings.model_dump(mode="json")
        for model in filter(None, settings["models"].values()):
            model["headers"] = dict.fromkeys(model["headers"], "[hidden]")
            model["api_base"] = model["api_base"] and without_credentials(model["api_base"])
        return settings

    def fingerprints(self) -> dict[str, str]:
        """Of each thing that decides a result, so that a change can be named."""
        settings = self.recorded_settings()
        harmless = ("timeout", "price", "api_key_env", "headers")
        parts: dict[str, Any] = {
            "prompt": [{part: prompt.text for part, prompt in self.prompts.items()}, settings["locked"]],
            "limits": [settings["max_chars"], settings["max_demos"]],
            "schema": [settings[key] for key in ("inputs", "outputs", "contract", "language")],
            "checks": [check.fingerprint(self.folder) for check in self.checks],
            "bot": settings["bot"],
        }
        for role, model in settings["models"].items():
            parts[f"{role} model"] = model and {k: v for k, v in model.items() if k not in harmless}
        for split, cases in self.splits.items():
            parts[f"{split} data"] = [(case.id, case.fields) for case in cases]
        return {name: digest(value)[:16] for name, value in parts.items()}

    def _check(self, index: int, given: dict[str, Any]) -> Check:
        outputs = self.settings.outputs or {FREE_TEXT: {"type": "string"}}
        try:
            check = build_check(given)
        except ValueError as error:
            raise self.file.error(str(error), "checks", index) from None
        filled: dict[str, Any] = {}
        if "field" not in given and check.field == FREE_TEXT and len(outputs) == 1:
            [filled["field"]] = outputs
        field = filled.get("field", check.field)
        whole_answer = "field" not in given and check.type == "function"
        known = field in outputs or field.partition(".")[0] in outputs or self.settings.bot.program
        if field and not (known or whole_answer):
            message = f'field "{field}" is not one of the outputs: {", ".join(outputs)}'
            raise self.file.error(message, "checks", index, "field")
        if getattr(check, "schema", {}) is None:
            everything = {"type": "object", "properties": outputs, "required": list(outputs)}
            filled["schema"] = outputs.get(field) if field else everything
        if getattr(check, "show", ()) is None:
            filled["show"] = tuple(self.settings.inputs)
        return dataclasses.replace(check, **filled) if filled else check

    def _load(self, split: Split, name: str) -> list[Case]:
        settings = self.settings
        if not (self.folder / name).is_file():
            raise self.file.error(f"there is no file {self.folder / name}", "data", split)
        cases = load_cases(
            self.folder / name,
            inputs=settings.inputs,
            outputs=settings.outputs,
            known=list(dict.fromkeys(path for check in self.checks for path in _paths(check))),
            encoding=settings.encoding,
        )
        metric = self.metric()
        for case in cases:
            if problems := metric.problems_with(case.fields):
                raise InputError(f"{case.source}: {problems[0]}")
        return cases


def _paths(check: Check) -> Iterator[str]:
    """The fields of a case that a check names."""
    yield from check.when or ()
    for setting in ("expected", "today"):
        if (path := getattr(check, setting, None)) and isinstance(path, str):
            yield path


def as_project(project: Project | str | Path) -> Project:
    return project if isinstance(project, Project) else Project(project)
