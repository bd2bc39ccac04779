"""The JSON Schema of `akapen.yaml`, which gives editors completion and help."""

from __future__ import annotations

import inspect
import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from akapen.files import write_atomic
from akapen.settings import Settings
from akapen.settings_file import NAME, require_project
from metrics.registry import check_types

FILE = "akapen.schema.json"
COMMENT = f"# yaml-language-server: $schema={FILE}\n"


def settings_schema() -> dict[str, Any]:
    """With every installed type of check."""
    schema = Settings.model_json_schema()
    definitions, types = schema["$defs"], check_types()
    for name, check in types.items():
        own = TypeAdapter(check).json_schema(ref_template=f"#/$defs/check.{name}.{{model}}")
        definitions |= {f"check.{name}.{key}": each for key, each in own.pop("$defs", {}).items()}
        own["properties"] = {"type": {"const": name}, **own["properties"]}
        own["description"] = (inspect.getdoc(check) or name).partition("\n")[0]
        definitions[f"check.{name}"] = own | {"additionalProperties": False}
    schema["properties"]["checks"]["items"] = {
        "type": "object",
        "required": ["type"],
        "properties": {"type": {"enum": list(types)}},
        "allOf": [
            {
                "if": {"properties": {"type": {"const": name}}, "required": ["type"]},
                "then": {"$ref": f"#/$defs/check.{name}"},
            }
            for name in types
        ],
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": NAME}


def schema_bytes() -> bytes:
    return (json.dumps(settings_schema(), indent=1, ensure_ascii=False) + "\n").encode()


def write_schema(folder: str | Path = ".") -> Path:
    """Brings a project's schema file up to date, as after an upgrade or with a new type of check."""
    path = require_project(Path(folder)).with_name(FILE)
    write_atomic(path, schema_bytes())
    return path
