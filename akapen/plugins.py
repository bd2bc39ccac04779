"""Finds optimizers, proposers and templates. Ours arrive through entry points, as anybody's do."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from akapen.errors import InputError
from akapen.settings_file import suggest
from metrics.loading import load_object

Kind = Literal["optimizer", "proposer", "template"]


def names(kind: Kind) -> list[str]:
    return sorted(entry_points(group=f"akapen.{kind}s").names)


def find(kind: Kind, name: str, folder: Path = Path()) -> Any:
    """By installed name, or as `FILE.py:OBJECT` or `module:OBJECT`."""
    if ":" in name:
        # A path typed on the command line starts where the user is; one in the settings, at the project.
        base = folder if (folder / name.rpartition(":")[0]).exists() else Path()
        try:
            return load_object(name, base)
        except ValueError as error:
            raise InputError(f"{kind} {name}: {error}") from None
    known = names(kind)
    if name not in known:
        raise InputError(
            f'unknown {kind} "{name}"' + (suggest(name, known) or f"; choose from {', '.join(known)}")
        )
    return entry_points(group=f"akapen.{kind}s")[name].load()


def build(kind: Kind, name: str, options: Mapping[str, Any], folder: Path) -> Any:
    """A class is made with `options` as its settings; anything else is ready as it is."""
    found = find(kind, name, folder)
    if not isinstance(found, type):
        if options:
            raise InputError(f"{kind} {name} takes no settings, but is given {', '.join(options)}")
        return found
    try:
        if not dataclasses.is_dataclass(found):
            return found(**options)
        known = [field.name for field in dataclasses.fields(found)]
        for key in options.keys() - known:
            hint = suggest(key, known) or f"; it has {', '.join(known) or 'none'}"
            raise InputError(f'{kind} {name} has no setting "{key}"{hint}')
        return TypeAdapter(found).validate_python(options)
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{key}: " for key in first["loc"])
        raise InputError(f"{kind} {name}: {where}{first['msg'].removeprefix('Value error, ')}") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"{kind} {name}: {error}") from None
