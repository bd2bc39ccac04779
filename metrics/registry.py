"""Checks by the name of their type, built from settings."""

from __future__ import annotations

import dataclasses
import difflib
from collections.abc import Collection, Mapping
from importlib.metadata import entry_points
from typing import Any

from metrics.check import Check
from metrics.fields import excerpt

_GROUP = "akapen.checks"


def check_types() -> dict[str, type[Check]]:
    """Every installed type of check, ours and other packages' alike."""
    return {entry.name: entry.load() for entry in sorted(entry_points(group=_GROUP), key=lambda e: e.name)}


def build_check(settings: Mapping[str, Any]) -> Check:
    """The check that one item of `checks:` describes. Bad settings raise ValueError."""
    from pydantic import TypeAdapter, ValidationError

    entries = entry_points(group=_GROUP)
    if not isinstance(settings, Mapping) or "type" not in settings:
        raise ValueError("a check needs a type, as in {type: equals, field: label}")
    name = settings["type"]
    if not isinstance(name, str) or name not in entries.names:
        raise ValueError(f"unknown check type {excerpt(name)}; {_suggest(str(name), entries.names)}")
    check_type = entries[name].load()
    known = [field.name for field in dataclasses.fields(check_type) if field.init]
    rest = {key: value for key, value in settings.items() if key != "type"}
    for key in rest:
        if key not in known:
            raise ValueError(f"{name} has no setting {excerpt(key)}; {_suggest(str(key), known)}")
    try:
        check: Check = TypeAdapter(check_type).validate_python(rest)
    except ValidationError as error:
        raise ValueError(f"{name}: {_explain(error.errors()[0])}") from None
    check.validate_common_settings()
    return check


def _suggest(word: str, choices: Collection[str]) -> str:
    close = difflib.get_close_matches(word.casefold(), choices, n=1)
    return f'did you mean "{close[0]}"?' if close else f"choose from {', '.join(sorted(choices))}"


def _explain(error: Mapping[str, Any]) -> str:
    # For a union, pydantic adds the branch that it tried to the location.
    parts = [str(part) for part in error["loc"]]
    where = ".".join(part for part in parts if "[" not in part and part not in ("str", "callable"))
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "missing":
        return f"{where} is required"
    if error["type"] in ("unexpected_keyword_argument", "extra_forbidden"):
        return f"{where} is not a setting"
    if not where:
        return str(message)
    message = message.replace("Input should", "it should").replace("valid tuple", "list")
    return f"{where} is {excerpt(error['input'])}; {message}"
