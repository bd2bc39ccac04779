"""Each extracted item judged on its own, and what was missed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from metrics.check import Context, Fields, Grade, Language
from metrics.fields import MISSING, excerpt, fold, lookup, say
from metrics.judges.asking import TEXT, YES_OR_NO, as_text, ask, list_of, numbered, one_of, record
from metrics.judges.base import JudgeCheck

MAX_ITEMS = 50

_VERDICTS = ("valid", "borderline", "invalid")
_ITEM = record(reason=TEXT, verdict=one_of(*_VERDICTS))


@dataclass(frozen=True, kw_only=True)
class Items(JudgeCheck):
    """Scores (valid + borderline / 2) / (items + missed), so neither padding nor silence pays."""

    type: ClassVar[str] = "items"
    prompts: ClassVar[tuple[str, ...]] = ("items", "items_expected")

    criterion: str
    """What makes an item valid."""
    expected: str = ""
    """Dotted path to the items to be found; by default, the case's field of the same name if it has one."""
    threshold: float = 0.8

    def problem_with(self, case: Fields) -> str | None:
        path = self.expected or self.field
        expected = lookup(case, path)
        if not isinstance(expected, list | tuple) and (expected is not MISSING or self.expected):
            return f"{path} is {excerpt(expected)}; it should be a list, empty if there is nothing to find"
        if expected is MISSING and not self.show:
            return f"the judge has nothing to check the items against: set show, or give the case {path}"
        return super().problem_with(case)

    def grade(self, case: Fields, answer: Fields, context: Context) -> Grade:
        self.require_gradable(case)
        items, expected = lookup(answer, self.field), lookup(case, self.expected or self.field)
        if refusal := self._refusal(items, context.language):
            # What was to be found is missed, or a run's rates would gain from malformed answers.
            details = {"malformed": 1, "missed": 0 if expected is MISSING else len(expected)}
            return Grade(0.0, refusal.note, refusal.kind, details=dict.fromkeys(_VERDICTS, 0) | details)
        if not items and expected is not MISSING:
            return self._graded([], list(expected), context.language)

        # A judge that reads items one by one would pay for the same good item again and again.
        keys = [fold(as_text(sorted(item.items()) if isinstance(item, Mapping) else item)) for item in items]
        distinct = [item for place, item in enumerate(items) if keys.index(keys[place]) == place]
        repeats = [item for place, item in enumerate(items) if keys.index(keys[place]) < place]
        judged, missed = self._ask(case, distinct, expected, context)
        reason = say(context.language, en="it repeats an earlier item", ja="前の項目の繰り返しです")
        judged += [(item, "invalid", reason) for item in repeats]
        return self._graded(judged, missed, context.language)

    def summarize(self, details: Sequence[Fields]) -> dict[str, float]:
        """A run's figures from its grades' details, `{}` standing for an unreadable answer.

        A rate with nothing to count is left out.
        """
        valid, borderline, invalid, missed = (
            sum(counts.get(key, 0) for counts in details) for key in (*_VERDICTS, "missed")
        )
        figures = {}
        if items := valid + borderline + invalid:
            figures["validity_rate"] = (valid + borderline) / items
            figures["strict_rate"] = valid / items
        if details:
            faults = ("invalid", "missed", "malformed")
            clean = [bool(counts) and not any(map(counts.get, faults)) for counts in details]
            figures["per_case_rate"] = sum(clean) / len(clean)
        return figures | {"misses": float(missed)}

    def _refusal(self, items: Any, language: Language) -> Grade | None:
        if not isinstance(items, list | tuple) or not all(map(_is_item, items)):
            note = say(
                language,
                en=f"{self.field} should be a list of items, none of them blank, or [] if there are none",
                ja=f"{self.field} は空欄のない項目のリストにしてください。該当がなければ [] にします",
            )
            return Grade(0.0, note, kind="missing")
        if len(items) > MAX_ITEMS:
            note = say(
                language,
                en=f"{self.field} has {len(items):,} items; at most {MAX_ITEMS} can be judged",
                ja=f"{self.field} が {len(items):,} 件あります。判定できるのは {MAX_ITEMS} 件までです",
            )
            return Grade(0.0, note, kind="too_long")
        return self.too_long(as_text(items), language)

    def _ask(
        self, case: Fields, items: list[Any], expected: Any, context: Context
    ) -> tuple[list[tuple[Any, str, str]], list[Any]]:
        """Each item with its verdict and reason, and the items missed."""
        given = numbered("item", items)
        keys = {tag: _ITEM for tag, _ in given}
        settings = [("criterion", self.criterion)]
        if expected is MISSING:
            schema = record(**keys, missed=list_of(TEXT))
            reply = ask(context, "items", schema, settings=settings, data=[*self.shown(case), *given])
            missed = [text for text in reply["missed"] if text.strip()]
        else:
            wanted = numbered("expected", expected)
            schema = record(**keys, **{tag: YES_OR_NO for tag, _ in wanted})
            data = [*self.shown(case), *(wanted or [("expected", [])]), *given]
            reply = ask(context, "items_expected", schema, settings=settings, data=data)
            missed = [item for tag, item in wanted if reply[tag] == "no"]
        return [(item, reply[tag]["verdict"], reply[tag]["reason"]) for tag, item in given], missed

    def _graded(self, judged: list[tuple[Any, str, str]], missed: list[Any], language: Language) -> Grade:
        counts = Counter(verdict for _, verdict, _ in judged)
        total = len(judged) + len(missed)
        faults = {
            "borderline": say(language, en="is borderline", ja="は妥当とは言い切れません"),
            "invalid": say(language, en="is invalid", ja="は妥当ではありません"),
        }
        notes = [
            f"{self.field}: {excerpt(item)} {faults[verdict]}: {reason}"
            for item, verdict, reason in judged
            if verdict in faults
        ]
        misses = say(language, en="misses", ja="の抽出漏れ")
        notes += [f"{self.field} {misses}: {as_text(item)}" for item in missed]
        kinds = {"invalid": counts["invalid"], "missed": len(missed), "borderline": counts["borderline"]}
        return Grade(
            (counts["valid"] + counts["borderline"] / 2) / total if total else 1.0,
            "\n".join(notes),
            kind=next((kind for kind, count in kinds.items() if count), ""),
            rule=self.criterion if notes else "",
            details={"valid": counts["valid"], **kinds},
        )


def _is_item(item: Any) -> bool:
    return bool(item.strip()) if isinstance(item, str) else isinstance(item, Mapping) and bool(item)
