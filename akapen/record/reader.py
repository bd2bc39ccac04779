"""Reads the record of one run."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from akapen.candidate import Candidate
from akapen.cases.case import Case
from akapen.errors import InputError
from akapen.record.store import Store
from akapen.rollout import Answer, Rollout, Spend, Step
from metrics.check import Mark, Marking


@dataclass(frozen=True)
class RecordedCandidate:
    id: str
    candidate: Candidate
    prompts: dict[str, str]
    """Each part's whole text."""
    parents: list[str]
    origin: str

    @property
    def prompt(self) -> str:
        """The whole text. Several parts follow each other, each under its name."""
        if len(self.prompts) == 1:
            return next(iter(self.prompts.values()))
        return "\n".join(f"<!-- {part} -->\n{text}" for part, text in self.prompts.items())


class RunReader:
    def __init__(self, store: Store, run: str | None = None, kind: str | None = None) -> None:
        """The run whose id is `run`, or starts or ends with it; by default the latest, of `kind` if given."""
        rows = store.rows(
            "SELECT * FROM runs WHERE (?1 IS NULL OR instr(id, ?1) = 1 OR substr(id, -length(?1)) = ?1) "
            "AND (?2 IS NULL OR kind = ?2) ORDER BY rowid DESC LIMIT 2",
            *(run, kind),
        )
        what = " ".join(filter(None, (kind, "run", run)))
        if not rows:
            raise InputError(f"{store.folder} has no {what}; `akapen runs` lists what it has")
        if run and len(rows) > 1:
            raise InputError(f"more than one {what} in {store.folder}; give the whole id")
        row = rows[0]
        self.store = store
        self.id: str = row["id"]
        self.kind: str = row["kind"]
        self.started: str = row["started"]
        self.status: str = row["status"]
        self.seconds: float = row["seconds"]
        self.settings: dict[str, Any] = json.loads(row["settings"])
        self.options: dict[str, Any] = json.loads(row["options"])
        self.fingerprints: dict[str, str] = json.loads(row["fingerprints"])
        self.result: dict[str, Any] = json.loads(row["result"])

    def candidates(self) -> dict[str, RecordedCandidate]:
        """By id, in the order of their making. The seed is first."""
        return {
            row["id"]: RecordedCandidate(
                row["id"],
                Candidate.load(json.loads(row["content"])),
                json.loads(row["prompts"]),
                json.loads(row["parents"]),
                row["origin"],
            )
            for row in self._rows("candidates")
        }

    def proposals(self) -> list[dict[str, Any]]:
        return [dict(row) for row in self._rows("proposals")]

    def calls(self) -> list[dict[str, Any]]:
        columns = "role, model, status, input_tokens, output_tokens, cached_tokens, reasoning_tokens"
        return [dict(row) for row in self._rows("calls", f"{columns}, cost, seconds, finish")]

    def rollouts(self, candidate: str | None = None, split: str | None = None) -> list[Rollout]:
        """In the order of the cases in their files."""
        rows = self.store.rows(
            "SELECT answers.*, source, fields FROM answers JOIN cases "
            "ON cases.run = answers.run AND cases.split = answers.split AND id = case_id "
            "WHERE answers.run = ?1 AND (?2 IS NULL OR candidate = ?2) AND (?3 IS NULL OR cases.split = ?3) "
            "ORDER BY cases.split, position, candidate, repeat",
            *(self.id, candidate, split),
        )
        cases: dict[tuple[str, str], Case] = {}
        found = []
        for row in rows:
            key = row["split"], row["case_id"]
            if key not in cases:
                cases[key] = Case(row["case_id"], json.loads(row["fields"]), row["source"])
            given = json.loads(row["answer"])
            answer = Answer(**given | {"steps": tuple(Step(**step) for step in given.get("steps", ()))})
            marking = Marking(row["score"], tuple(Mark(**mark) for mark in json.loads(row["marks"])))
            spend = Spend(row["input_tokens"], row["output_tokens"], row["cost"], row["seconds"])
            found.append(Rollout(row["candidate"], key[0], cases[key], answer, marking, spend, row["repeat"]))
        return found

    def spend(self) -> dict[str, dict[str, Any]]:
        """Per role. `cost` is None where the price is unknown; `lost` calls may have been billed too."""
        rows = self.store.rows(
            "SELECT role, model, sum(paid) AS calls, sum(status = 'cached') AS cached, "
            "sum(status = 'lost') AS lost, sum(status = 'unmetered') AS unmetered, "
            "sum(paid * input_tokens) AS input_tokens, sum(paid * output_tokens) AS output_tokens, "
            "sum(paid * cost) AS cost "
            "FROM (SELECT *, status IN ('paid', 'unmetered') AS paid FROM calls WHERE run = ?) "
            "GROUP BY role, model ORDER BY role DESC",
            self.id,
        )
        spend = {row["role"]: {key: row[key] for key in row.keys()[1:]} for row in rows}
        for role in self.result.get("unpriced", ()):
            if role in spend:
                spend[role]["cost"] = None
        return spend

    def charged(self) -> Spend:
        """What counts against the caps."""
        [row] = self.store.rows(
            "SELECT total(input_tokens), total(output_tokens), total(cost) FROM calls "
            "WHERE run = ? AND status != 'cached'",
            self.id,
        )
        return Spend(int(row[0]), int(row[1]), row[2], self.seconds)

    def _rows(self, table: str, columns: str = "*") -> list[Any]:
        return self.store.rows(f"SELECT {columns} FROM {table} WHERE run = ? ORDER BY rowid", self.id)
