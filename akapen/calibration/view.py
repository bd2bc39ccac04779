"""A calibration, and a run scored by people, as a terminal shows them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import Group, RenderableType

from akapen.calibration.trust import remedy
from akapen.views.parts import percent, plain, points, spend_table, table
from metrics.fields import shorten
from metrics.judges.asking import as_text

SHOWN = 5

Result = Mapping[str, Any]


def view(result: Result) -> RenderableType:
    other = "people" if result["against"] == "people" else "second judge"
    counts = result["confusion"]
    left_out = {
        "unlabelled": "without a grade",
        "unscored": "unscored",
        "not_asked": "never put to the judge",
    }
    omitted = ", ".join(f"{result[name]} {words}" for name, words in left_out.items() if result[name])
    parts: list[RenderableType] = [
        plain(
            f"Run {result['run']}: {result['check']} on {result['judge']}, against {result['against']}, "
            f"on {result['cases']} answers" + (f" (left out: {omitted})" if omitted else "")
        ),
        plain(_conclusion(result), "bold"),
        table(("figure", "value", "95% interval"), _figures(result)),
        table(
            ("", "judge: pass", "judge: fail"),
            [
                (f"{other}: pass", counts["both_pass"], counts["only_judge_fails"]),
                (f"{other}: fail", counts["only_judge_passes"], counts["both_fail"]),
            ],
        ),
    ]
    if disagreements := result["disagreements"]:
        more = f"; the first {SHOWN} follow, and --json has all" if len(disagreements) > SHOWN else ""
        parts.append(plain(f"Disagreements: {len(disagreements)}{more}", "bold"))
        parts += [plain("\n".join(_disagreement(each, other))) for each in disagreements[:SHOWN]]
    parts.append(spend_table(result["spend"]))
    return Group(*(piece for part in parts for piece in (part, "")))


def scored_view(result: Result) -> RenderableType:
    title = (
        f"Run {result['run']} with people's grades for {result['check']}, "
        f"on {result['cases']} of its {result['cases_in_run']} cases"
    )
    graders = {name: result[name] for name in ("people", "judge")}
    if "score" in result["people"]:
        scores = [(name, percent(each["score"]), each["unscored"]) for name, each in graders.items()]
        return Group(plain(title), "", table(("graded by", "score", "unscored"), scores))
    rows = [
        (
            name,
            each["verdict"].replace("_", " "),
            percent(each["baseline"]),
            percent(each["best"]),
            " to ".join(map(points, each["interval"])),
            each["unscored"],
        )
        for name, each in graders.items()
    ]
    header = ("graded by", "verdict", "seed", "winner", "95% interval", "unscored")
    return Group(plain(title), "", table(header, rows, left=2))


def _conclusion(result: Result) -> str:
    if result["state"] == "chance":
        return f"The judge is not shown to be better than chance. {remedy(result['needs_more_labels'])}"
    lines = ["The judge is better than chance."]
    if result["kappa"]["value"] < 0.4:
        lines.append("Its agreement is weak all the same; read the disagreements.")
    length, position = result["length_bias"], result["position_bias"]
    if length["low"] > 0 or length["high"] < 0:
        lines.append(f"It favours {'longer' if length['low'] > 0 else 'shorter'} answers.")
    if position and not position["first"]["low"] <= 0.5 <= position["first"]["high"]:
        lines.append(f"It favours the {'first' if position['first']['low'] > 0.5 else 'second'} place.")
    return " ".join(lines)


def _figures(result: Result) -> Iterator[tuple[str, str, str]]:
    yield _row("Cohen's kappa (0 is chance)", result["kappa"], ".2f")
    yield _row("agreement on pass or fail", result["binary_agreement"], ".1%")
    if result["exact_agreement"]:
        yield _row("agreement on the exact score", result["exact_agreement"], ".1%")
    if own := result["self_agreement"]:
        yield (
            f"agreement with itself ({own['cases']} answers, {own['askings']} times)",
            percent(own["binary"]),
            "",
        )
    yield _row("length bias (0 is none)", result["length_bias"], "+.2f")
    if position := result["position_bias"]:
        yield _row("same outcome in both orders", position["consistent"], ".1%")
        yield _row("of the rest, leaning to the first (50% is none)", position["first"], ".1%")


def _row(name: str, estimate: Result, form: str) -> tuple[str, str, str]:
    if estimate["value"] is None:
        return name, "undefined", ""
    return name, format(estimate["value"], form), f"{estimate['low']:{form}} to {estimate['high']:{form}}"


def _disagreement(each: Result, other: str) -> Iterator[str]:
    ours, theirs = ("pass", "fail") if each["judge_passes"] else ("fail", "pass")
    if {each["judge"], each["reference"]} != {0, 1}:
        ours, theirs = f"{ours} ({each['judge']:.2g})", f"{theirs} ({each['reference']:.2g})"
    yield f"{each['source']} (judge: {ours}; {other}: {theirs})"
    texts = {
        "case": each["case"],
        "answer": each["answer"],
        "judge": each["reason"],
        other: each["reference_reason"],
    }
    for name, value in texts.items():
        if value:
            yield f"  {name}: {shorten(' '.join(as_text(value).split()), 300)}"
