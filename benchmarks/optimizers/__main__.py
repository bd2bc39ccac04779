"""Compare `auto` with stock DSPy and with random demos, on the same cases, notes and model.

    python -m benchmarks.optimizers FOLDER... [--json]
    python -m benchmarks.optimizers --report [--rows FILE]

A folder is an akapen project, or holds train.jsonl, val.jsonl and test.jsonl with `text` and `label`.

    seed         stock DSPy, unoptimized, with its JSONAdapter and a JSON schema
    gepa, mipro  stock dspy.GEPA and dspy.MIPROv2, starting from that
    akapen_seed  our request format, unoptimized
    few_shot     that with 16 random, label-balanced demos
    auto         our optimizer; akapen_NAME is any other that is installed, such as akapen_gepa

Stop it at any time and start it again: finished rows are skipped, and replies are kept in the work folder.
A row counts the tokens and seconds of all its calls, also of those that an earlier row paid for.
Seconds are the time during which at least one of those calls was in flight.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from akapen.cli.optimize import _setting
from akapen.errors import AkapenError, InputError
from benchmarks.optimizers import report, rows


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} should be a whole number above 0")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.optimizers",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("folders", nargs="*", type=Path, metavar="FOLDER")
    add("--systems", nargs="+", default=report.SYSTEMS, metavar="NAME", help="default: all six")
    add("--budgets", nargs="+", type=_count, default=[100, 400], metavar="N", help="default: 100 400")
    add("--seeds", nargs="+", type=int, default=[0, 1], metavar="N", help="default: 0 1")
    add("--val", type=_count, default=50, metavar="N", help="validation cases (default: 50)")
    add("--test", type=_count, default=200, metavar="N", help="test cases (default: 200)")
    add("--model", default="local", metavar="NAME", help="answers and reflects (default: local)")
    add("--api-base", metavar="URL", help="an OpenAI-compatible endpoint that serves --model")
    add("--api-key-env", metavar="NAME", help="the environment variable that holds its key")
    add("--concurrency", type=_count, metavar="N", help="calls in flight, for every system")
    add("--set", type=_setting, action="append", default=[], metavar="KEY=VALUE", help="a setting of auto")
    add("--work", type=Path, default=Path(".akapen/benchmark"), metavar="DIR", help="default: %(default)s")
    add("--rows", type=Path, metavar="FILE", help="default: rows.jsonl in the work folder")
    add("--again", action="store_true", help="measure finished rows again, paying only for new requests")
    add("--json", action="store_true", help="print the rows that were asked for, as a list")
    add("--report", action="store_true", help="print all rows of the file as tables, and plot them")
    add("--plot", type=Path, metavar="FILE", help="default: an SVG file beside the rows")
    return parser


def _measure(args: argparse.Namespace) -> list[rows.Row]:
    from benchmarks.optimizers.bench import Bench
    from benchmarks.optimizers.task import open_task

    name = args.model
    if args.api_base:
        name = "openai/" + name.removeprefix("openai/")
    elif name.startswith("local/") and name.endswith(".gguf"):
        name = f"local/{Path(name.removeprefix('local/')).resolve()}"
    model = {"name": name, "api_base": args.api_base, "api_key_env": args.api_key_env}
    plans = []
    for folder in args.folders:
        project = open_task(folder, args.work, model, val=args.val, test=args.test)
        bench = Bench(project, args.rows, args.concurrency)
        plans.append((bench, bench.plan(args.systems, args.budgets, args.seeds, dict(args.set))))
    return [row for bench, plan in plans for row in bench.measure(plan, again=args.again)]


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args = parser.parse_args(argv)
    if not (args.folders or args.report):
        parser.error("give a FOLDER, or --report")
    args.rows = args.rows or args.work / "rows.jsonl"
    try:
        shown = _measure(args) if args.folders else []
        if args.report:
            if not (shown := list(rows.read(args.rows).values())):
                raise InputError(f"{args.rows} has no rows")
            report.plot(shown, args.plot or args.rows.with_suffix(".svg"))
    except AkapenError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return 130
    print(json.dumps(shown) if args.json else report.tables(shown))
    return 0


if __name__ == "__main__":
    sys.exit(main())
