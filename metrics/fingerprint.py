"""A digest of a check's settings that holds no address, hash order or location of this process."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import inspect
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

_DEEPEST = 40  # Objects may refer to themselves.


def digest(settings: Any, files: Iterable[Path]) -> str:
    total = hashlib.sha256(json.dumps(_plain(settings, 0)).encode())
    for path in files:
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


def _plain(value: Any, depth: int) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if depth > _DEEPEST:
        return None
    plain = functools.partial(_plain, depth=depth + 1)
    if isinstance(value, Mapping):
        return sorted(([str(key), plain(item)] for key, item in value.items()), key=json.dumps)
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=json.dumps)
    return plain(_parts(value))


def _parts(value: Any) -> Any:
    """What an object is made of, as far as it can change a grade."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        settings = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
        # A judge's identity covers the prompts that it sends.
        return [type(value), settings, getattr(value, "identity", None)]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__name__, value.__self__]
    if isinstance(value, FunctionType):
        held = [item for item in inspect.getclosurevars(value).nonlocals.values() if item is not value]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, held]
    if isinstance(value, CodeType):
        # Bytecode, because source cannot be had for a function typed at a prompt.
        return [value.co_code.hex(), value.co_consts, value.co_names]
    if isinstance(value, type):
        if value.__module__.startswith("metrics."):
            return value.__qualname__
        methods = {name: item.__code__ for name, item in vars(value).items() if inspect.isfunction(item)}
        return [value.__qualname__, {name: code for name, code in methods.items() if _is_written(name)}]
    if callable(value) and hasattr(value, "__dict__"):
        return [type(value), getattr(value, "__wrapped__", None), _scalars(vars(value))]
    text = repr(value)
    return type(value).__qualname__ if " at 0x" in text else text


def _is_written(method: str) -> bool:
    """Not one of the methods that `dataclass` generates."""
    return method == "__call__" or not method.startswith("__")


def _scalars(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: item for name, item in attributes.items() if isinstance(item, str | int | float)}
