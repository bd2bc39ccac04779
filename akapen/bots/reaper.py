"""A script that outlives akapen just long enough to end its commands, even if akapen was killed.

It reads a line with a process group's id when one starts, and the id negated when it has ended.
"""

import os
import signal
import sys
from contextlib import suppress

if __name__ == "__main__":
    groups: set[int] = set()
    for group in map(int, sys.stdin):
        groups = groups | {group} if group > 0 else groups - {-group}
    for group in groups:
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)
