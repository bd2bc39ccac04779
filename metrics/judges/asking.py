"""One question to the judge model: the request, and the strict reading of its reply."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from metrics.check import Context, Language, Unscored
from metrics.fields import excerpt, say

Schema = dict[str, Any]
Block = tuple[str, Any]
"""A tag, and the text or JSON value that goes inside it."""

MAX_CHARS = 20_000
"""The longest text that is put to a judge, unless a check says otherwise."""

TEXT: Schema = {"type": "string"}

_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


def record(**properties: Schema) -> Schema:
    """An object as OpenAI's strict mode wants it. Models write the keys in this order."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def one_of(*words: str) -> Schema:
    return {"type": "string", "enum": list(words)}


YES_OR_NO = one_of("yes", "no")
REASONED_YES_OR_NO = record(reason=TEXT, verdict=YES_OR_NO)


@cache
def prompt_text(name: str, language: Language) -> str:
    """A prompt file: the instructions, a line of `---`, and the question that follows the data."""
    return (files("metrics.judges") / "prompts" / f"{name}.{language}.txt").read_text(encoding="utf-8")


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def numbered(tag: str, values: Sequence[Any]) -> list[Block]:
    return [(f"{tag}_{number}", value) for number, value in enumerate(values, 1)]


def ask(
    context: Context, prompt: str, schema: Schema, *, settings: Sequence[Block], data: Sequence[Block]
) -> dict[str, Any]:
    """The judge's reply, valid under `schema`. `settings` are the same for every case, so they go first."""
    language = context.language
    if context.judge is None:
        raise Unscored(say(language, en="no judge model is set", ja="判定モデルが設定されていません"))
    instructions, question = prompt_text(prompt, language).split("\n---\n")
    messages = [
        {"role": "system", "content": "\n\n".join([instructions, *map(_tagged, settings)])},
        {"role": "user", "content": "\n\n".join([*map(_tagged, data), question.strip()])},
    ]
    text = context.judge(messages, schema)
    reply = _read(text, schema)
    if reply is None:
        raise Unscored(
            say(
                language,
                en=f"the judge's reply is not the JSON that was asked for: {excerpt(text)}",
                ja=f"判定モデルの返答が指定した JSON ではありません: {excerpt(text)}",
            )
        )
    if any(_letters(as_text(reply)) in _letters(as_text(value)) for _, value in data):
        raise Unscored(
            say(
                language,
                en="the judge repeated a verdict written in the text that it was to judge",
                ja="判定モデルが、判定対象の文中に書かれた判定をそのまま繰り返しました",
            )
        )
    return reply


def _tagged(block: Block) -> str:
    # Without an angle bracket, text can write neither our tags nor a chat template's <|tokens|>.
    tag, value = block
    text = as_text(value).replace("<", "&lt;").replace("＜", "&lt;")
    return f"<{tag}>\n{text}\n</{tag}>"


def _read(text: str, schema: Schema) -> dict[str, Any] | None:
    """The whole reply must be one object: an object found amid prose may be a quotation of the answer."""
    from jsonschema import Draft202012Validator

    body = _THINKING.sub("", text).strip()
    if fenced := _FENCED.fullmatch(body):
        body = fenced[1]
    try:
        reply: dict[str, Any] = json.loads(body, object_pairs_hook=_without_repeats, strict=False)
    except (ValueError, RecursionError):
        return None
    return reply if Draft202012Validator(schema).is_valid(reply) else None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # A quotation that was not escaped can slip a second verdict into the object.
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("repeated key")
    return fields


def _letters(text: str) -> str:
    """Text without its layout and escapes, so that a copy is seen however it was spaced or nested."""
    return re.sub(r"\\n|[\s\\]", "", text)
