"""The systems that use our request format: the seed, random demos, and our optimizers."""

from __future__ import annotations

import copy
import itertools
import random
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import akapen
from akapen.candidate import Candidate, Demo, digest
from akapen.cases import Case
from akapen.cases.sample import stratum
from akapen.project import Project
from akapen.record.writer import RunWriter
from akapen.search.masking import masked
from benchmarks.optimizers.meter import Searched, Tested, earlier_run, resuming, usage


@dataclass(frozen=True)
class Ours:
    project: Project
    concurrency: int | None = None

    def test(self, candidate: Candidate) -> Tested:
        project = self.project
        cases = project.cases("test")
        # A run's answers are replayed by candidate, so a change of format must start another run.
        shown = Demo("", project.inputs_of(cases[0]), dict.fromkeys(project.settings.outputs))
        form = digest([project.form.messages("", [shown], shown.inputs), project.form.schema])
        with resuming(project, {"test": candidate.id, "form": form}, self.concurrency) as runner:
            runner.add(candidate, "seed")
            markings = [each.marking for each in runner.rollouts(candidate, cases)]
        return Tested(markings, usage(runner.writer.store, runner.writer.run))

    def few_shot(self, seed: int) -> tuple[Searched, Tested]:
        """The labels take turns, so each has its share of the demos."""
        project, chance = self.project, random.Random(seed)
        train = project.cases("train")
        by_label: dict[str, list[Case]] = defaultdict(list)
        for case in chance.sample(train, len(train)):
            by_label[stratum(case, project.label_fields[:1])].append(case)
        turns = itertools.chain.from_iterable(itertools.zip_longest(*by_label.values()))
        demos = [
            Demo(
                case.id,
                masked(project.inputs_of(case)),
                masked({name: case.fields[name] for name in project.settings.outputs}),
                masked(case.history),
            )
            for case in itertools.islice(filter(None, turns), project.settings.max_demos)
        ]
        chance.shuffle(demos)
        [part] = project.prompts
        return Searched(demos=len(demos)), self.test(project.seed.with_demos(part, demos))

    def optimize(
        self, optimizer: str, budget: int, seed: int, settings: dict[str, Any]
    ) -> tuple[Searched, Tested]:
        # `optimize` always answers its test split anew. A validation case stands in for it, whose requests
        # the search has already made, so they add nothing to the usage.
        project = copy.copy(self.project)
        project.splits = project.splits | {"test": [replace(project.cases("val")[0])]}
        options: dict[str, Any] = {
            "optimizer": optimizer,
            "settings": settings,
            "seed": seed,
            "max_rollouts": budget,
        }
        earlier = earlier_run(project, "optimize", options)
        # A measured run is not taken up again: the optimizer may have changed since.
        resume = earlier.id if earlier and not earlier.result.get("measured") else False
        run = akapen.optimize(project, **options, concurrency=self.concurrency, resume=resume, progress=False)
        winner = run.winner.candidate
        tested = self.test(winner)
        RunWriter(run.store, run.id).note(measured=True)
        demos = sum(map(len, winner.demos.values()))
        searched = Searched(usage(run.store, run.id), run.result["rollouts"], run.result["stopped_by"], demos)
        return searched, tested


def fully_labelled(project: Project) -> bool:
    """Whether the train cases hold whole answers, and so make demos without a rollout."""
    outputs = project.settings.outputs.keys()
    return bool(outputs) and all(outputs <= case.fields.keys() for case in project.cases("train"))
