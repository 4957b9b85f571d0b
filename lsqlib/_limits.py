"""Show the progress of long work, and refuse work that cannot fit."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 3.0  # Nobody needs a report on a shorter wait.
REFRESH_SECONDS = 0.5  # More often would flood a notebook with messages.
MOST_OF_MEMORY = 0.75  # The system and the notebook need the rest.


@contextmanager
def progress(task: str) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the fraction done, from one thread.

    Setting the environment variable LSQLIB_PROGRESS to 0 silences it.
    """
    wanted = os.environ.get("LSQLIB_PROGRESS") != "0"
    due, line = time.monotonic() + QUIET_SECONDS, ""

    def report(fraction: float) -> None:
        nonlocal due, line
        if wanted and time.monotonic() >= due:
            due = time.monotonic() + REFRESH_SECONDS
            line = f"{task}: {fraction:4.0%}"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr)


def require_memory(numbers: int, request: str) -> None:
    """Raise MemoryError unless this many float64 numbers fit.

    The test is against physical memory. It does not know of a container's
    limit, or of other processes.
    """
    # Windows has no sysconf and needs none, since it never overcommits.
    if sys.platform != "win32":
        have = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if (need := 8 * numbers) > MOST_OF_MEMORY * have:
            raise MemoryError(
                f"{request} would need {need // 10**9:,} GB of memory, out of "
                f"{have // 10**9:,} GB in all; ask for less at a time"
            )
