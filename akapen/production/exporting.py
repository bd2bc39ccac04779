"""A run's winner in a form that works without akapen. Only the record is read."""

from __future__ import annotations

import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from akapen.errors import InputError
from akapen.fingerprints import HIDDEN
from akapen.production.choosing import chosen_run
from akapen.production.outputs import write_output
from akapen.prompt import PLACEHOLDER
from akapen.run import Run

if TYPE_CHECKING:
    from akapen.project import Project

Format = Literal["text", "dspy", "messages"]


@dataclass(frozen=True)
class Export:
    run: str
    format: Format
    content: Any
    """Text, or for `dspy` and `messages` a JSON object."""
    warnings: list[str]

    @property
    def text(self) -> str:
        """As it is written to a file."""
        if isinstance(self.content, str):
            return self.content
        return json.dumps(self.content, ensure_ascii=False, indent=2) + "\n"


def export(
    project: Project | str | Path = ".",
    *,
    run: Run | str | None = None,
    format: Format = "text",
    part: str | None = None,
    output: str | Path | None = None,
) -> Export:
    """`run` is by default the latest finished `optimize` run; of an `eval` run, its prompt is exported.

    `part` picks one prompt of a bot that has several.
    """
    folder = Path(project) if isinstance(project, str) or hasattr(project, "__fspath__") else project.folder
    makers = {"text": _text, "dspy": _dspy, "messages": _messages}
    if format not in makers:
        raise InputError(f'unknown format "{format}"; choose from {", ".join(makers)}')
    found = chosen_run(folder, run)
    parts = list(found.winner.prompts)
    if part and part not in parts:
        raise InputError(f'run {found.id} has no part "{part}"; its parts are: {", ".join(parts)}')
    warnings = []
    if found.kind == "optimize" and found.winner.id != found.seed.id:
        if found.verdict != "improved":
            warnings.append(f"the verdict on this prompt is {found.verdict}")
        if gates := found.comparison.new_gate_failures:
            warnings.append(f"it newly fails a gate on {len(gates)} test cases")
    result = Export(found.id, format, makers[format](found, [part] if part else parts, warnings), warnings)
    if output:
        write_output(Path(output), result.text.encode(), folder, found.settings)
    return result


def _text(run: Run, parts: list[str], warnings: list[str]) -> str:
    if demos := sum(len(run.winner.candidate.demos.get(part, ())) for part in parts):
        warnings.append(
            f"it was scored with {demos} demos, which text leaves out; --format messages has them"
        )
    return run.winner.prompts[parts[0]] if len(parts) == 1 else run.prompt


def _messages(run: Run, parts: list[str], warnings: list[str]) -> dict[str, Any]:
    recorded = run.result.get("export", {}).get("parts", {})
    if not all(part in recorded for part in parts):
        bot = run.settings["bot"]
        own = next((kind for kind in ("function", "command") if bot.get(kind)), None)
        why = f"the bot's {own} makes its own requests" if own else "it holds no template of its requests"
        raise InputError(f"run {run.id} cannot be exported as messages: {why}; use --format text")
    task = run.settings["models"]["task"]
    endpoint = {name: task[name] for name in ("name", "api_base", "api_key_env")}
    if task["headers"] or HIDDEN in json.dumps(task["params"]):
        warnings.append(f"values that may be keys are given as {HIDDEN}; fill them in")
    shared = {"run": run.id, "endpoint": endpoint | {"headers": task["headers"]}}
    if len(parts) == 1:
        return {**recorded[parts[0]], **shared}
    return {"parts": {part: recorded[part] for part in parts}, **shared}


def _dspy(run: Run, parts: list[str], warnings: list[str]) -> dict[str, Any]:
    winner = run.winner
    if len(parts) < len(winner.prompts):
        raise InputError("a program's state holds all its parts; leave out --part")
    warnings.append("DSPy's own adapters word the request otherwise than it was scored")
    if any(map(PLACEHOLDER.search, winner.prompts.values())):
        warnings.append("DSPy does not fill in the prompt's placeholders")
    state = run.result.get("export", {}).get("dspy")
    if state is None:
        if run.settings["bot"]["program"]:
            raise InputError(f"run {run.id} holds no state of the program; use --format text")
        states = {part: _predictor(run, part) for part in parts}
        state = states[parts[0]] if len(parts) == 1 else states
    return {**state, "metadata": {"dependency_versions": {"dspy": version("dspy")}}}


def _predictor(run: Run, part: str) -> dict[str, Any]:
    """The state of a `dspy.Predict` from the inputs to the outputs. Fields keep their descriptions."""
    demos = run.winner.candidate.demos.get(part, ())
    return {
        "traces": [],
        "train": [],
        "demos": [demo.inputs | demo.outputs for demo in demos],
        "signature": {"instructions": run.winner.prompts[part], "fields": []},
        "lm": None,
    }
