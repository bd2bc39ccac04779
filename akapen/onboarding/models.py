"""A model's settings from the options of `akapen init`."""

from __future__ import annotations

import io
import re

from ruamel.yaml import YAML

from akapen.errors import InputError
from akapen.settings_file import NOT_A_VARIABLE, is_variable_name

# Their own protocols are also served at other addresses. Any other server speaks Chat Completions.
_PROTOCOLS = ("openai/", "anthropic/", "azure/", "gemini/", "ollama/", "ollama_chat/")


def model_settings(name: str | None, api_base: str | None, api_key_env: str | None) -> dict[str, str] | None:
    if api_key_env is not None and not is_variable_name(api_key_env):
        raise InputError(f"--api-key-env {NOT_A_VARIABLE}")
    if not name:
        if api_base or api_key_env:
            raise InputError("--api-base and --api-key-env need --model, the model's name at that endpoint")
        return None
    if api_base:
        if not re.fullmatch(r"https?://\S+", api_base):
            raise InputError("--api-base should be an address such as http://127.0.0.1:8000/v1")
        name = name if name.startswith(_PROTOCOLS) else f"openai/{name}"
    elif "/" not in name and name != "local":
        raise InputError("--model should be provider/model, such as openai/gpt-4.1-mini, or have --api-base")
    given = {"name": name, "api_base": api_base, "api_key_env": api_key_env}
    return {key: value for key, value in given.items() if value}


def with_task_model(settings: str, task: dict[str, str]) -> str:
    """The text of `akapen.yaml` with another task model, and its comments kept."""
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 200, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    tree = yaml.load(settings)
    tree["models"] = {**(tree.get("models") or {}), "task": task}
    stream = io.StringIO()
    yaml.dump(tree, stream)
    return stream.getvalue()
