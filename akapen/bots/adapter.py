"""Our DSPy adapter: the prompt goes out as written, and an unreadable reply is not asked for again."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import dspy
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from akapen.bots.bot import Ask, Script, Shape
from akapen.bots.history import as_turns, history_field
from akapen.candidate import Demo
from akapen.errors import Malformed
from akapen.rollout import Step
from metrics.fields import excerpt, say


class Adapter(dspy.Adapter):
    """Serves one part in one case, and adds each call to `steps`. A predictor with no part keeps its text."""

    def __init__(
        self, script: Script, part: str, ask: Ask, history: Sequence[Mapping[str, str]], steps: list[Step]
    ) -> None:
        super().__init__()
        self._script, self._part, self._ask, self._history, self._steps = script, part, ask, history, steps

    def __call__(
        self, lm: Any, lm_kwargs: dict[str, Any], signature: Any, demos: list[Any], inputs: dict[str, Any]
    ) -> list[dict[str, Any]]:
        # DSPy strips and dedents instructions, which would alter locked text.
        prompt = self._script.prompts[self._part] if self._part else signature.instructions
        shape, types = shape_of(self._script, self._part, signature, demos), _output_types(signature)
        given, field = _picked(inputs, shape.inputs), history_field(signature)
        history = as_turns(inputs[field], signature) if field and field in inputs else self._history
        reply = self._ask(shape.form.messages(prompt, shape.demos, given, history), shape.form.schema)
        fields = shape.form.read(reply)
        self._steps.append(Step(self._part, given, {name: fields[name] for name in types}))
        return [
            {name: self._value(name, fields[name], kind, reply.text) for name, (kind, _) in types.items()}
        ]

    async def acall(
        self, lm: Any, lm_kwargs: dict[str, Any], signature: Any, demos: list[Any], inputs: dict[str, Any]
    ) -> list[dict[str, Any]]:
        return await asyncio.to_thread(self, lm, lm_kwargs, signature, demos, inputs)

    def _value(self, name: str, value: Any, kind: TypeAdapter[Any], text: str) -> Any:
        try:
            return kind.validate_python(value)
        except ValidationError as error:
            why = error.errors()[0]["msg"]
            en, ja = f"{name} is {excerpt(value)}: {why}", f"{name} が {excerpt(value)} になっています: {why}"
            raise Malformed(say(self._script.form.language, en=en, ja=ja), text) from None


def shape_of(script: Script, part: str, signature: Any, own_demos: Sequence[Any]) -> Shape:
    """The project's schema of a field stands before the signature's, and a candidate's demos too."""
    stated = script.form.outputs
    outputs = {name: stated.get(name, schema) for name, (_, schema) in _output_types(signature).items()}
    inputs = [name for name in signature.input_fields if name != history_field(signature)]
    demos = script.demos.get(part) or [Demo("", _picked(d, inputs), _picked(d, outputs)) for d in own_demos]
    return Shape(replace(script.form, outputs=outputs), inputs, demos)


def jsonable(value: Any) -> Any:
    return value.content if isinstance(value, dspy.Reasoning) else to_jsonable_python(value, fallback=str)


def _picked(values: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: jsonable(values[name]) for name in names if name in values}


@lru_cache(maxsize=256)
def _output_types(signature: Any) -> dict[str, tuple[TypeAdapter[Any], dict[str, Any]]]:
    found = {}
    for name, field in signature.output_fields.items():
        kind: TypeAdapter[Any] = TypeAdapter(field.annotation)
        schema = TypeAdapter(str).json_schema() if field.annotation is dspy.Reasoning else kind.json_schema()
        schema = _inlined(schema, schema.pop("$defs", {}))
        description = field.json_schema_extra.get("desc", "")
        if description and not description.startswith("${"):
            schema["description"] = description
        found[name] = kind, schema
    return found


def _inlined(schema: Any, definitions: Mapping[str, Any]) -> Any:
    """A field's `$ref` would dangle once its schema sits inside the answer's. Recursion is left open."""
    if isinstance(schema, list):
        return [_inlined(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if isinstance(reference := schema.get("$ref"), str):
        rest = dict(definitions)
        return _inlined(rest.pop(reference.rpartition("/")[2], {}), rest)
    return {key: _inlined(value, definitions) for key, value in schema.items()}
