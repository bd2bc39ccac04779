"""Runs inside the sandbox: the answer's code, then each of the case's tests."""

import errno
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def main(job: dict[str, Any], report: Callable[..., None]) -> None:
    module = sys.modules["solution"] = ModuleType("solution")
    if error := _run(job["code"], "answer", vars(module)):
        report(load_error=error)
        return
    # The tests get their own globals, so that their helpers do not replace the answer's.
    names = dict(vars(module))
    for step in job["steps"]:
        error = _run(step["source"], "test", names)
        if step["name"]:
            report(test=step["name"], error=error)
        elif error:
            report(setup_error=error)
            return


def _run(source: str, file: str, names: dict[str, Any]) -> str:
    try:
        exec(compile(source, file, "exec"), names)
    except BaseException as error:  # sys.exit() is no way to pass.
        if isinstance(error, OSError) and error.errno == errno.EFBIG:
            return "it wrote more than the limit on output"
        return f"{type(error).__name__}: {error}".removesuffix(": ")[:300]
    return ""
