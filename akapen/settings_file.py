"""Reads `akapen.yaml`, and says on which line a setting stands."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from akapen import settings as schema
from akapen.errors import InputError
from akapen.files import read_text
from akapen.settings_yaml import MAX_CHARS, Unreadable, parse, retyped

NAME = "akapen.yaml"
_KEYS = {
    key
    for model in vars(schema).values()
    if isinstance(model, type) and issubclass(model, BaseModel)
    for key in model.model_fields
}
NOT_A_VARIABLE = (
    "should be the name of an environment variable, such as OPENAI_API_KEY, and not the key itself"
)
_KEY_LIKE = re.compile(r"(?<![\w-])(?=[\w-]*[\dA-Z])(?=[\w-]*[a-z])[\w-]{20,}", re.ASCII)


def is_variable_name(name: str) -> bool:
    """Many providers' keys would pass for a name, and messages and the record show names."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return False
    random_looking = re.search(r"[A-Za-z0-9]{20}", name) or _KEY_LIKE.match(name)
    return name in os.environ or not random_looking


def require_project(folder: Path) -> Path:
    if not (path := folder / NAME).is_file():
        raise InputError(f"{path} does not exist; make a project with `akapen init {folder}`")
    return path


def suggest(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1)
    return f'; did you mean "{close[0]}"?' if close else ""


class SettingsFile:
    def __init__(self, folder: Path, overrides: Mapping[str, Any] | None = None) -> None:
        text = read_text(require_project(folder))
        try:
            try:
                self._read(text, overrides or {})
            except (Unreadable, InputError):
                # A file that is right as it stands is never reinterpreted.
                if len(text) > MAX_CHARS or (plain := retyped(text)) == text:
                    raise
                self._read(plain, overrides or {})
        except (Unreadable, InputError) as error:
            message = f"{NAME} {error}" if isinstance(error, Unreadable) else str(error)
            raise InputError(_KEY_LIKE.sub("[hidden]", message)) from None

    def _read(self, text: str, overrides: Mapping[str, Any]) -> None:
        self._root: Node | None
        self._root, raw = parse(text)
        if not isinstance(raw, dict):
            raise InputError(f"{NAME} line 1: expected settings such as `inputs: [text]`")
        try:
            given = {key: value for key, value in {**raw, **overrides}.items() if value is not None}
            self.settings = schema.Settings.model_validate(given)
        except ValidationError as error:
            raise InputError("\n".join(self._explain(each) for each in error.errors()[:10])) from None
        for role, model in self.settings.models:
            if model and model.api_key_env and not is_variable_name(model.api_key_env):
                raise self.error(f"api_key_env {NOT_A_VARIABLE}", "models", role, "api_key_env")

    def where(self, *keys: str | int) -> str:
        """File and line of a setting, or of the nearest enclosing one that is there."""
        node, line = self._root, 0
        for key in keys:
            if isinstance(node, MappingNode) and (hit := [p for p in node.value if p[0].value == key]):
                line, node = hit[0][0].start_mark.line, hit[0][1]
            elif isinstance(node, SequenceNode) and isinstance(key, int) and key < len(node.value):
                node = node.value[key]
                line = node.start_mark.line
        return f"{NAME} line {line + 1}"

    def error(self, message: str, *keys: str | int) -> InputError:
        return InputError(f"{self.where(*keys)}: {message}")

    def _explain(self, problem: Mapping[str, Any]) -> str:
        keys = problem["loc"]
        name = ".".join(map(str, keys))
        if keys[-1:] == ("api_key_env",):
            message = f"api_key_env {NOT_A_VARIABLE}"
        elif keys[-1:] == ("api_key",):
            message = "a key does not belong in this file; name its environment variable in api_key_env"
        elif problem["type"] == "extra_forbidden":
            message = f'unknown key "{keys[-1]}"{suggest(str(keys[-1]), _KEYS - {keys[-1]})}'
        elif problem["type"] == "missing":
            message = f"{name} is missing"
        else:
            message = f"{name}: {problem['msg'].removeprefix('Value error, ')}".removeprefix(": ")
        return f"{self.where(*keys)}: {message}"
