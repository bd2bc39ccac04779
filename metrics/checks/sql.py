"""A SQL query, judged by the rows that it returns from a fixture database."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from metrics.check import Check, Context, Fields, Grade, Language, Unscored
from metrics.checks.syntax import unfence
from metrics.fields import lookup, missing_text, say, text_of
from metrics.sandbox.bubblewrap import Limits, require_sandbox, run

_QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*]|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_BRACKET_OR_ORDER = re.compile(r"[()]|\border\s+by\b", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Sql(Check):
    type: ClassVar[str] = "sql"

    database: str | Path
    """A SQLite file, or a `.sql` script that builds one."""
    expected: str = ""
    """Path of the reference query in the case. By default, the field's own name."""
    ordered: bool | None = None
    """Whether the order of rows counts. By default it does if the reference has an outer ORDER BY."""
    seconds: int = 5
    memory_mb: int = 512

    def __post_init__(self) -> None:
        self._limits()

    def _limits(self) -> Limits:
        return Limits(self.seconds, self.memory_mb)

    def files(self, folder: Path) -> list[Path]:
        return [folder / self.database]

    def prepare(self, context: Context) -> None:
        path = context.folder / self.database
        if not path.is_file():
            raise ValueError(f"there is no database {path}")
        log = Path(f"{path.resolve()}-wal")
        if log.is_file() and log.stat().st_size:
            raise ValueError(f"{path} has changes that are only in {log.name}; close the program using it")
        require_sandbox()

    def problem_with(self, case: Fields) -> str | None:
        path = self.expected or self.field
        if not (text_of(case, path) or "").strip():
            return f"the case has no reference query in {path}, which {self.label} needs"
        return None

    def grade(self, case: Fields, answer: Fields, context: Context) -> Grade:
        if problem := self.problem_with(case):
            raise Unscored(problem)
        if (text := text_of(answer, self.field)) is None:
            return missing_text(self.field, context.language)
        reference, path = lookup(case, self.expected or self.field), context.folder / self.database
        job = {"reference": reference, "answer": unfence(text), "script": path.suffix.lower() == ".sql"}
        outcome = run("run_queries", job, self._limits(), path)
        result = {key: value for event in outcome.events for key, value in event.items()}
        unfinished = outcome.why_unfinished(self._limits(), context.language)
        if "wanted" not in result:
            cause = result.get("reference_error", unfinished)
            raise Unscored(f"the reference query failed on {self.database}: {cause}")
        if "columns" not in result:
            return self._failed(result.get("error", unfinished), context.language)
        ordered = _has_outer_order(reference) if self.ordered is None else self.ordered
        return self._compare(result, ordered, context.language)

    def _failed(self, error: str, language: Language) -> Grade:
        note = say(
            language,
            en=f"{self.field} does not run: {error}.",
            ja=f"{self.field} を実行できません: {error}。",
        )
        rule = say(
            language,
            en=f"Write one SQLite SELECT in the {self.field}, using only tables and columns that exist.",
            ja=f"{self.field} には、存在するテーブルと列だけを使う SQLite の SELECT 文を一つ書いてください。",
        )
        return Grade(0.0, note, "does not run", rule)

    def _compare(self, result: Fields, ordered: bool, language: Language) -> Grade:
        (columns, wanted_columns), missed, extra = result["columns"], result["missed"], result["extra"]
        if columns != wanted_columns:
            note = say(
                language,
                en=f"{self.field} returns {columns} columns; it should return {wanted_columns}.",
                ja=f"{self.field} は {columns} 列を返します。正しくは {wanted_columns} 列です。",
            )
            rule = say(
                language, en="Select exactly the columns asked for.", ja="求められた列だけを選んでください。"
            )
            return Grade(0.0, note, "wrong columns", rule)
        notes = []
        if missed["count"]:
            en = f"{self.field} misses {missed['count']} rows, such as {missed['example']}."
            ja = f"{self.field} の結果には {missed['count']} 行足りません（例: {missed['example']}）。"
            notes.append(say(language, en=en, ja=ja))
        if extra["count"]:
            en = f"{self.field} returns {extra['count']} rows too many, such as {extra['example']}."
            ja = f"{self.field} の結果には余分な行が {extra['count']} 行あります（例: {extra['example']}）。"
            notes.append(say(language, en=en, ja=ja))
        if notes:
            return Grade(0.0, " ".join(notes), "wrong rows")
        if ordered and not result["same_order"]:
            note = say(
                language,
                en=f"{self.field} returns the right rows in the wrong order.",
                ja=f"{self.field} の行は正しいですが、並び順が違います。",
            )
            rule = say(
                language,
                en="Sort the rows with ORDER BY as the question asks.",
                ja="質問のとおりに ORDER BY で並べてください。",
            )
            return Grade(0.0, note, "wrong order", rule)
        return Grade(1.0)


def _has_outer_order(sql: str) -> bool:
    depth = 0
    for token in _BRACKET_OR_ORDER.findall(_QUOTED_OR_COMMENT.sub(" ", sql)):
        if token in "()":
            depth += 1 if token == "(" else -1
        elif depth == 0:
            return True
    return False
