"""Runs inside the sandbox: sets the limits, then starts a program."""

import importlib
import json
import os
import resource
import sys
from typing import Any

_MOST_PROCESSES = 64


def main() -> None:
    request = json.load(sys.stdin)
    events = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What the code prints is not an event.

    def report(**event: Any) -> None:
        print(json.dumps(event), file=events, flush=True)

    program = importlib.import_module(request["program"]) if request["program"] else None
    sys.path[:] = [*sys.path[1:], *request["packages"]]
    resource.setrlimit(resource.RLIMIT_CPU, (request["seconds"], request["seconds"] + 1))
    for limit, value in (
        (resource.RLIMIT_AS, request["memory_mb"] * 2**20),
        (resource.RLIMIT_FSIZE, request["output_kb"] * 2**10),
        (resource.RLIMIT_NPROC, _MOST_PROCESSES),
        (resource.RLIMIT_CORE, 0),
    ):
        resource.setrlimit(limit, (value, value))
    report(started=True)
    if program:
        program.main(request["job"], report)
    report(finished=True)
    os._exit(0)  # Without waiting for threads that the code left running.


if __name__ == "__main__":
    main()
