"""Which columns the bot sees and which it must give. Where that is in doubt, the user is asked."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from akapen.cases import Case
from akapen.cases.names import RESERVED, fold, parts, show
from akapen.errors import InputError
from akapen.onboarding.columns import Column
from akapen.settings_file import suggest

CRITERIA = "solution_criteria"
_SHORT = 40


@dataclass(frozen=True)
class Roles:
    inputs: list[str]
    outputs: list[Column]
    has_criteria: bool
    left_out: list[str]


def assign_roles(
    file: str,
    cases: Sequence[Case],
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    placeholders: Sequence[str] = (),
) -> Roles:
    """`inputs` and `outputs` overrule the guess. At most one column is ever guessed to be an input."""
    table = _Table(file, cases)
    answers = [table.find(name, "--outputs") for name in outputs]
    seen = [table.find(name, "--inputs") for name in inputs]
    guessed = []
    if not seen:
        seen = table.placed(placeholders)
        if not any(column.named_question for column in seen):
            guessed = table.message(besides=[*seen, *answers], needed=not seen)
            seen += guessed
    for column in answers:
        if any(parts(each.name)[0] == parts(column.name)[0] for each in seen):
            raise InputError(
                f"{show(column.name)} is both an input and an output, so the bot would see the answer"
            )
    has_criteria = any(column.name == CRITERIA and column.values for column in table.columns)
    answers = answers or table.answers(besides=seen, needed=not has_criteria, by_elimination=not guessed)
    used = {parts(column.name)[0] for column in [*seen, *answers]} | {*RESERVED, CRITERIA}
    left_out = [column.name for column in table.columns if column.name not in used]
    return Roles(list(dict.fromkeys(column.name for column in seen)), answers, has_criteria, left_out)


class _Table:
    def __init__(self, file: str, cases: Sequence[Case]) -> None:
        self._file = file
        self._cases = cases
        names = dict.fromkeys(name for case in cases for name in case.fields)
        self.columns = [Column.of(name, cases) for name in names]
        for column in self.columns:
            repeats_heading = column.kind == "label" and column.name in column.texts
            if repeats_heading and not any(each.named_question or each.named_label for each in self.columns):
                raise InputError(
                    f"{file} line 1: {show(column.name)} is both a heading and a value below it, so the "
                    "header seems to be missing; add a row of column names"
                )

    def find(self, name: str, origin: str) -> Column:
        names = [column.name for column in self.columns]
        for spelled in [name, *(each for each in names if fold(each) == fold(name))]:
            if (column := Column.of(spelled, self._cases)).values:
                return column
        hint = suggest(name, set(names) - {name}) or f"; it has {', '.join(map(show, names[:30]))}"
        raise InputError(f"{origin} names {show(name)}, but {self._file} has no such filled column{hint}")

    def placed(self, placeholders: Sequence[str]) -> list[Column]:
        """Spelled as the prompt spells them."""
        columns = []
        for name in dict.fromkeys(parts(each)[0] for each in placeholders):
            column = self.find(name, "the prompt")
            if column.may_tell_the_answer:
                raise InputError(
                    f"the prompt's {{{{{name}}}}} would show the bot a column that may hold the answer; "
                    "remove it, or name every input with --inputs"
                )
            columns.append(Column(name, column.values))
        return columns

    def message(self, besides: Sequence[Column], needed: bool) -> list[Column]:
        texts = [
            column
            for column in self._rest(besides, also="conversation")
            if column.kind == "text" and not column.may_tell_the_answer
            # Short ones are the ids of conversations.
            if column.name != "conversation" or column.width > _SHORT
        ]
        # Cells alone cannot tell: beside `topic`, a `poem` may be what is read or what is written.
        named = [column for column in texts if column.named_question]
        if not (named or needed):
            return []
        if len(named) == 1 and all(
            c.width <= min(_SHORT, named[0].width) for c in texts if c is not named[0]
        ):
            return named
        likely = texts or [column for column in self._rest(besides) if column.named_question]
        raise self._unsure("the bot should see", "--inputs", sorted(likely, key=lambda c: -c.width))

    def answers(self, besides: Sequence[Column], needed: bool, by_elimination: bool) -> list[Column]:
        rest = [column for column in self._rest(besides) if column.values]
        named = [c for c in rest if (c.named_label or c.named_answer) and not c.named_hindsight]
        # Labels are checked without a judge, so they make the better first run.
        if labels := [c for c in named if c.kind in ("label", "list")]:
            return labels
        if len(named) == 1 or not needed:
            return named[:1]
        others = [c for c in rest if c.kind == "label" and len(set(c.texts)) > 1]
        if len(rest) == 1 and by_elimination:
            return rest
        if not named and len(others) == 1 and not others[0].named_hindsight:
            return others
        raise self._unsure("holds the right answer", "--outputs", named or others or rest)

    def _rest(self, besides: Sequence[Column], also: str = "") -> list[Column]:
        taken = {fold(parts(column.name)[0]) for column in besides} | {
            fold(name) for name in (*RESERVED, CRITERIA) if name != also
        }
        return [column for column in self.columns if fold(column.name) not in taken]

    def _unsure(self, what: str, option: str, likely: Sequence[Column]) -> InputError:
        choices = " or ".join(f"{option} {shlex.quote(column.name)}" for column in likely[:4])
        names = ", ".join(show(column.name) for column in self.columns[:30])
        return InputError(
            f"{self._file}: cannot tell which column {what}; say so with {choices or option + ' NAME'} "
            f"(several: {option} A,B). The columns with values are {names}"
        )
