"""akapen improves prompts and proves it. The names here are its public API."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from akapen.candidate import Candidate as Candidate
    from akapen.demo import run_demo as run_demo
    from akapen.errors import AkapenError as AkapenError
    from akapen.errors import InputError as InputError
    from akapen.errors import RunError as RunError
    from akapen.evaluating import evaluate as evaluate
    from akapen.optimizing import optimize as optimize
    from akapen.project import Project as Project
    from akapen.run import Run as Run
    from akapen.search.proposer import ProposalContext as ProposalContext
    from akapen.search.proposer import Proposer as Proposer
    from akapen.search.search import Optimizer as Optimizer
    from akapen.search.search import Search as Search
    from akapen.templates import Template as Template
    from akapen.templates import init as init
    from akapen.validating import validate as validate
    from metrics import *  # noqa: F403

# Imported on first use, so that `akapen --help` starts at once.
_HOMES = {
    "AkapenError": "errors",
    "Candidate": "candidate",
    "InputError": "errors",
    "Optimizer": "search.search",
    "Project": "project",
    "ProposalContext": "search.proposer",
    "Proposer": "search.proposer",
    "Run": "run",
    "RunError": "errors",
    "Search": "search.search",
    "Template": "templates",
    "evaluate": "evaluating",
    "init": "templates",
    "optimize": "optimizing",
    "run_demo": "demo",
    "validate": "validating",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"akapen.{_HOMES[name]}"), name)
    if name == "__all__":
        return __dir__()
    if name[0].isupper() and name in import_module("metrics").__all__:
        return getattr(import_module("metrics"), name)
    raise AttributeError(f"module 'akapen' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *(name for name in import_module("metrics").__all__ if name[0].isupper())])
