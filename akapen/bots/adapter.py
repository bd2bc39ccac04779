"""Our DSPy adapter: the prompt goes out as written, and an unreadable reply is not asked for again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import dspy
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from akapen.bots.bot import Ask
from akapen.candidate import Demo
from akapen.errors import Malformed
from akapen.request import Form
from akapen.rollout import Step
from metrics.fields import excerpt, say


class Adapter(dspy.Adapter):
    """Serves one case, and notes each step that the program takes."""

    def __init__(
        self,
        form: Form,
        ask: Ask,
        parts: Mapping[Any, str],
        prompts: Mapping[str, str],
        demos: Mapping[str, Sequence[Demo]],
        history: Sequence[Mapping[str, str]],
    ) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self._form, self._ask, self._history = form, ask, history
        self._parts, self._prompts, self._demos = parts, prompts, demos

    def __call__(
        self, lm: Any, lm_kwargs: dict[str, Any], signature: Any, demos: list[Any], inputs: dict[str, Any]
    ) -> list[dict[str, Any]]:
        part = self._parts.get(signature, "")
        # DSPy strips and dedents instructions, which would alter locked text.
        prompt = self._prompts[part] if part else signature.instructions
        types = _output_types(signature)
        form = replace(self._form, outputs={name: self._schema(name, *each) for name, each in types.items()})
        given = _picked(inputs, signature.input_fields)
        own = [
            Demo("", _picked(d, signature.input_fields), _picked(d, signature.output_fields)) for d in demos
        ]
        messages = form.messages(prompt, self._demos.get(part) or own, given, self._history)
        reply = self._ask(messages, form.schema)
        fields = form.read(reply)
        self.steps.append(Step(part, given, {name: fields[name] for name in types}))
        return [
            {name: self._value(name, fields[name], kind, reply.text) for name, (kind, _) in types.items()}
        ]

    def _schema(self, name: str, _: TypeAdapter[Any], schema: dict[str, Any]) -> Mapping[str, Any]:
        return self._form.outputs.get(name, schema)

    def _value(self, name: str, value: Any, kind: TypeAdapter[Any], text: str) -> Any:
        try:
            return kind.validate_python(value)
        except ValidationError as error:
            why = error.errors()[0]["msg"]
            en, ja = f"{name} is {excerpt(value)}: {why}", f"{name} が {excerpt(value)} になっています: {why}"
            raise Malformed(say(self._form.language, en=en, ja=ja), text) from None


def _picked(values: Mapping[str, Any], names: Mapping[str, Any]) -> dict[str, Any]:
    return {name: to_jsonable_python(values[name], fallback=str) for name in names if name in values}


@lru_cache(maxsize=256)
def _output_types(signature: Any) -> dict[str, tuple[TypeAdapter[Any], dict[str, Any]]]:
    found = {}
    for name, field in signature.output_fields.items():
        kind: TypeAdapter[Any] = TypeAdapter(field.annotation)
        schema = kind.json_schema()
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
