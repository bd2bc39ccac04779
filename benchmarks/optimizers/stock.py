"""Plain DSPy with its JSONAdapter. Of ours it has only the checks, and the gateway as its cache and meter.

Both optimizers take another step as long as they are under budget, so they may overrun it by one step.
MIPROv2 always bootstraps its demos, validates the seed and makes one trial, whatever the budget.
A repeated request counts once, as it does for our optimizers.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from typing import Any, Literal

import dspy
from dspy.utils.exceptions import AdapterParseError
from pydantic_core import to_jsonable_python

from akapen.candidate import digest
from akapen.cases import Case, Split
from akapen.errors import Malformed, RunError
from akapen.models.dspy_lm import metered_lm
from akapen.models.reply import Messages, Reply
from akapen.project import Project
from akapen.rollout import Answer
from akapen.runner import Runner
from akapen.settings import Role
from benchmarks.optimizers.meter import Searched, Tested, resuming, usage
from benchmarks.optimizers.ours import fully_labelled
from metrics import Marking
from metrics.loading import load_object
from metrics.prediction import as_prediction

_TYPES = {"boolean": bool, "integer": int, "number": float, "array": list, "object": dict}
_UNREADABLE = (AdapterParseError, dspy.LMError, Malformed)


def seed_program(project: Project) -> dspy.Module:
    settings = project.settings
    if settings.bot.program:
        found = load_object(settings.bot.program, project.folder)
        program = found.deepcopy() if isinstance(found, dspy.Module) else found(**settings.bot.args)
    else:
        fields: dict[str, Any] = {name: (str, dspy.InputField()) for name in settings.inputs}
        for name, schema in (settings.outputs or {"answer": {}}).items():
            choice = "enum" in schema and Literal.__getitem__(tuple(schema["enum"]))
            fields[name] = (choice or _TYPES.get(str(schema.get("type")), str), dspy.OutputField())
        program = dspy.Predict(dspy.Signature(fields))
    [predictor], [prompt] = program.predictors(), project.whole(project.seed).values()
    predictor.signature = predictor.signature.with_instructions(prompt)
    return program


@dataclass(frozen=True)
class Stock:
    project: Project
    concurrency: int | None = None

    def test(self, program: dspy.Module) -> Tested:
        [predictor] = program.predictors()
        state = digest([predictor.signature.instructions, [dict(demo) for demo in predictor.demos]])
        with resuming(self.project, {"stock test": state}, self.concurrency) as runner:
            harness = _Harness(runner, 0)
            markings = runner.each(lambda case: harness.rollout(program, case), self.project.cases("test"))
        return Tested(markings, usage(runner.writer.store, runner.writer.run))

    def optimize(self, optimizer: str, budget: int, seed: int) -> tuple[Searched, Tested]:
        options = {"stock": optimizer, "budget": budget, "seed": seed}
        program, stopped_by = seed_program(self.project), "finished"
        with resuming(self.project, options, self.concurrency, ("task", "reflection")) as runner:
            harness = _Harness(runner, seed)
            try:
                with self._logged(), harness.configured():
                    program = {"gepa": _gepa, "mipro": _mipro}[optimizer](harness, program, budget)
            except _UNREADABLE as error:
                # Its user would be left with the seed.
                stopped_by = f"crashed: {type(error).__name__}"
            runner.gateway.check()
        spent = usage(runner.writer.store, runner.writer.run)
        demos = len(program.predictors()[0].demos)
        return Searched(spent, harness.rollouts, stopped_by, demos), self.test(program)

    @contextmanager
    def _logged(self) -> Iterator[None]:
        path = self.project.folder / "dspy.log"
        with path.open("a", encoding="utf-8", buffering=1) as log, redirect_stdout(log), redirect_stderr(log):
            yield


class _Harness:
    """The models, cases and metric of one run, as DSPy takes them."""

    def __init__(self, runner: Runner, seed: int) -> None:
        self.runner, self.project, self.seed = runner, runner.project, seed
        self._requests: set[str] = set()
        self._samples = itertools.count(seed * 100_000)
        self._cases: dict[str, Case] = {}
        self.task, self.reflection = metered_lm(self._asker("task")), metered_lm(self._asker("reflection"))

    @property
    def rollouts(self) -> int:
        return len(self._requests)

    def configured(self) -> Any:
        return dspy.context(lm=self.task, adapter=dspy.JSONAdapter(), disable_history=True)

    def examples(self, split: Split) -> list[dspy.Example]:
        """Inputs and labels only: DSPy shows every field of an example to the reflection model."""
        settings, examples = self.project.settings, []
        for case in self.project.cases(split):
            labels = {name: case.fields[name] for name in settings.outputs if name in case.fields}
            example = dspy.Example(**self.project.inputs_of(case), **labels).with_inputs(*settings.inputs)
            self._cases[digest(example.toDict())] = case
            examples.append(example)
        return examples

    def metric(self, gold: Any, pred: Any, trace: Any = None, name: Any = None, own_trace: Any = None) -> Any:
        with self.runner.halting():
            marking = self._mark(self._cases[digest(gold.toDict())], pred)
            if marking.score is None:
                raise RunError(f"a case could not be scored: {marking.feedback}")
        return as_prediction(marking, marking.score, None, self.project.settings.language)

    def rollout(self, program: dspy.Module, case: Case) -> Marking:
        try:
            with self.configured():
                return self._mark(case, program(**self.project.inputs_of(case)))
        except _UNREADABLE as error:
            return self.runner.mark(case, Answer(malformed=type(error).__name__))

    def _mark(self, case: Case, prediction: Any) -> Marking:
        return self.runner.mark(case, Answer(to_jsonable_python(dict(prediction.items()), fallback=str)))

    def _asker(self, role: Role) -> Callable[[Messages, Mapping[str, Any] | None], Reply]:
        def ask(messages: Messages, schema: Mapping[str, Any] | None) -> Reply:
            if role == "task":
                self._requests.add(digest(messages))
            # DSPy would count a failed call as a wrong answer.
            with self.runner.halting():
                sample = 0 if role == "task" else next(self._samples)
                reply = self.runner.gateway.ask(role, messages, schema, sample=sample)
            # DSPy repairs a reply that was cut off, where our own reader refuses it.
            return replace(reply, finish="stop") if reply.finish == "length" else reply

        return ask


def _gepa(harness: _Harness, program: dspy.Module, budget: int) -> dspy.Module:
    gepa = dspy.GEPA(
        harness.metric,
        max_metric_calls=2 * budget,  # This count includes repeats; it ends a search that only repeats.
        reflection_lm=harness.reflection,
        add_format_failure_as_feedback=True,
        num_threads=harness.runner.concurrency,
        seed=harness.seed,
        gepa_kwargs={"stop_callbacks": [lambda gepa_state: harness.rollouts >= budget]},
    )
    return gepa.compile(program, trainset=harness.examples("train"), valset=harness.examples("val"))


def _mipro(harness: _Harness, program: dspy.Module, budget: int) -> dspy.Module:
    """The candidates of its `light` setting, with as many trials as the budget pays for."""
    train, val = harness.examples("train"), harness.examples("val")

    def metric(gold: Any, pred: Any, trace: Any = None) -> float:
        """With a trace, it is being asked whether the answer may become a demo."""
        marked = harness.metric(gold, pred)
        return float(marked.score if trace is None else bool(marked))

    class Budgeted(dspy.MIPROv2):
        def _select_and_insert_instructions_and_demos(self, *args: Any) -> Any:
            if harness.rollouts + len(val) >= budget:
                args[3].study.stop()  # After this trial.
            return super()._select_and_insert_instructions_and_demos(*args)

    # It would show a case without a whole answer as a demo, so then all demos are bootstrapped.
    allowed, labelled = harness.project.settings.max_demos, fully_labelled(harness.project)
    mipro = Budgeted(
        metric,
        prompt_model=harness.reflection,
        task_model=harness.task,
        max_bootstrapped_demos=4 if labelled else allowed,
        max_labeled_demos=allowed if labelled else 0,
        auto=None,
        num_candidates=6,
        num_threads=harness.runner.concurrency,
        max_errors=2**31,
        seed=harness.seed,
    )
    mipro.num_instruct_candidates = 3
    trials = 2 * budget // len(val) + 1
    return mipro.compile(program, trainset=train, valset=val, num_trials=trials, minibatch=False)
