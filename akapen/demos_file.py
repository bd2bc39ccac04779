"""The demos of an adopted prompt: `prompt.demos.jsonl` beside `prompt.md`, one a line."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from akapen.candidate import Demo
from akapen.cases.json_rows import json_rows
from akapen.cases.reserved import READERS
from akapen.errors import InputError
from akapen.files import read_text


def demos_path(prompt: Path) -> Path:
    return prompt.with_name(f"{prompt.stem}.demos.jsonl")


def read_demos(path: Path) -> tuple[Demo, ...]:
    if not path.exists():
        return ()
    demos, kind = [], TypeAdapter(Demo)
    for line, row in json_rows(path.name, read_text(path), ()):
        try:
            history = READERS["history"](row.get("history") or [])
            demos.append(
                kind.validate_python({"case": f"{path.name} line {line}", **row, "history": history})
            )
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{path.name} line {line}: {first['loc'][0]}: {first['msg']}") from None
        except ValueError as error:
            raise InputError(f"{path.name} line {line}: history {error}") from None
    return tuple(demos)


def dump_demos(demos: Sequence[Demo]) -> bytes:
    return "".join(json.dumps(asdict(demo), ensure_ascii=False) + "\n" for demo in demos).encode()
