"""A project's checks, with the defaults that follow from its inputs and outputs."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from akapen.cases import Case
from akapen.request import FREE_TEXT
from akapen.settings_file import SettingsFile
from metrics import Check, build_check
from metrics.compare import meets
from metrics.fields import MISSING, lookup


def project_check(file: SettingsFile, index: int) -> Check:
    settings = file.settings
    given, outputs = settings.checks[index], settings.outputs or {FREE_TEXT: {"type": "string"}}
    try:
        check = build_check(given)
    except ValueError as error:
        raise file.error(str(error), "checks", index) from None
    filled: dict[str, Any] = {}
    if "field" not in given and check.field == FREE_TEXT and len(outputs) == 1:
        [filled["field"]] = outputs
    field = filled.get("field", check.field)
    whole_answer = "field" not in given and check.type == "function"
    known = field in outputs or field.partition(".")[0] in outputs or settings.bot.kind != "prompt"
    if field and not (known or whole_answer):
        message = f'field "{field}" is not one of the outputs: {", ".join(outputs)}'
        raise file.error(message, "checks", index, "field")
    if getattr(check, "schema", {}) is None:
        everything = {"type": "object", "properties": outputs, "required": list(outputs)}
        filled["schema"] = outputs.get(field) if field else everything
    if getattr(check, "show", ()) is None:
        filled["show"] = tuple(settings.inputs)
    return dataclasses.replace(check, **filled) if filled else check


def case_paths(check: Check) -> Iterator[str]:
    """The fields of a case that a check names."""
    yield from check.when or ()
    for setting in ("expected", "today"):
        if (path := getattr(check, setting, None)) and isinstance(path, str):
            yield path


def require_meetable(file: SettingsFile, index: int, check: Check, cases: Sequence[Case]) -> None:
    """A misspelt condition would switch a gate off without a word."""
    for path, wanted in (check.when or {}).items() if cases else ():
        values = (value for case in cases if (value := lookup(case.fields, path)) is not MISSING)
        first = next(values, MISSING)
        if first is MISSING:
            raise file.error(f'`when` names "{path}", which no case has', "checks", index, "when")
        if isinstance(first, bool) and not any(
            meets({"flag": flag}, {"flag": wanted}) for flag in (True, False)
        ):
            message = f"{path} is true or false in the cases, so `when` must say true or false, not {wanted}"
            raise file.error(message, "checks", index, "when")
