"""The words that ask a model for our outputs, and the way a case is written out."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

Outputs = Mapping[str, Mapping[str, Any]]


def instructions(outputs: Outputs, language: str) -> str:
    """What follows the prompt in the system turn."""
    fields = "\n".join(f"- {name}: {_json(schema)}" for name, schema in outputs.items())
    return _wording("instructions", language).format(fields=fields)


def case_message(inputs: Mapping[str, Any], outputs: Outputs, language: str) -> str:
    """The user turn of the case to answer."""
    return demo_case_message(inputs, outputs, language)


def demo_case_message(inputs: Mapping[str, Any], outputs: Outputs, language: str) -> str:
    """The user turn of a demo."""
    return "\n".join(f"{name}: {_json(value)}" for name, value in inputs.items())


def answer_message(fields: Mapping[str, Any]) -> str:
    """The assistant turn of a demo."""
    return _json(dict(fields))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


@cache
def _wording(part: str, language: str) -> str:
    return files(__name__).joinpath(f"{part}.{language}.txt").read_text(encoding="utf-8").strip()
