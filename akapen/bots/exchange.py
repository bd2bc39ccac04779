"""What a function or a command is handed, and how what it gives back is read."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from pydantic_core import to_jsonable_python

from akapen.bots.bot import Script
from akapen.cases import Case
from akapen.errors import Malformed
from akapen.models.reply import Reply
from akapen.request import FREE_TEXT, Form, as_text, fill
from metrics.fields import excerpt, say


def handed(script: Script, inputs: Mapping[str, Any], case: Case) -> dict[str, Any]:
    """A copy, so that a bot which appends to `history` does not change the case."""
    prompts = {part: fill(text, inputs) for part, text in script.prompts.items()}
    demos = {
        part: [
            {"inputs": demo.inputs, "outputs": demo.outputs, "history": demo.history}
            for demo in script.demos.get(part, ())
        ]
        for part in prompts
    }
    given: dict[str, Any] = {"prompts": prompts, "demos": demos}
    if len(prompts) == 1:
        [part] = prompts
        given = {"prompt": prompts[part], "demos": demos[part]}
    return deepcopy({**given, "inputs": dict(inputs), "history": case.history})


def fields_of(result: Any, form: Form) -> dict[str, Any]:
    """From an object with the outputs, or from text, which is read as a model's reply would be."""
    value = to_jsonable_python(dict(result.items()) if hasattr(result, "items") else result, fallback=str)
    if not isinstance(value, dict):
        return replace(form, contract=False).read(Reply(as_text(value)))
    if names := ", ".join(name for name in form.outputs if name not in value):
        text = as_text(value)
        en = f"the answer should have {names}, but is {excerpt(text)}"
        ja = f"回答には {names} が必要ですが、{excerpt(text)} でした"
        raise Malformed(say(form.language, en=en, ja=ja), text)
    return value if form.outputs or FREE_TEXT in value else {FREE_TEXT: as_text(value), **value}
