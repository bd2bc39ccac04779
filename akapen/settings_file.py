"""Reads `akapen.yaml`, and says on which line a setting stands."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from akapen import settings as schema
from akapen.errors import InputError
from akapen.files import read_text

NAME = "akapen.yaml"
_KEYS = {
    key
    for model in vars(schema).values()
    if isinstance(model, type) and issubclass(model, BaseModel)
    for key in model.model_fields
}


class _Constructor(SafeConstructor):
    """Leaves dates as the text that was typed, as they are in cases."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def suggest(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1)
    return f'; did you mean "{close[0]}"?' if close else ""


class SettingsFile:
    def __init__(self, folder: Path, overrides: Mapping[str, Any] | None = None) -> None:
        path = folder / NAME
        if not path.is_file():
            raise InputError(f"{path} does not exist; make a project with `akapen init {folder}`")
        text = read_text(path)
        yaml = YAML(typ="safe", pure=True)
        yaml.Constructor = _Constructor
        try:
            self._root: Node = yaml.compose(text)
            raw = yaml.load(text)
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            line = f" line {mark.line + 1}" if mark else ""
            raise InputError(f"{NAME}{line}: {getattr(error, 'problem', error)}") from None
        if not isinstance(raw, dict):
            raise InputError(f"{NAME} line 1: expected settings such as `inputs: [text]`")
        try:
            given = {key: value for key, value in {**raw, **(overrides or {})}.items() if value is not None}
            self.settings = schema.Settings.model_validate(given)
        except ValidationError as error:
            raise InputError("\n".join(self._explain(each) for each in error.errors())) from None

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
        if problem["type"] == "extra_forbidden":
            message = f'unknown key "{keys[-1]}"{suggest(str(keys[-1]), _KEYS - {keys[-1]})}'
        elif problem["type"] == "missing":
            message = f"{name} is missing"
        else:
            message = f"{name}: {problem['msg'].removeprefix('Value error, ')}".removeprefix(": ")
        return f"{self.where(*keys)}: {message}"
