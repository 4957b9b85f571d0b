"""Exact subset search against R's leaps."""

import functools
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import lsqlib
from lsqlib._arrays import Array
from tools.benchmarks.timing import Race, SelfTimed

SCRIPT = Path(__file__).with_name("leaps.R")
SLOW_SECONDS = 2.0


def races() -> Iterator[Race]:
    """Yield the races, or say which are left out if leaps is missing."""
    if _leaps_is_installed():
        yield from _races()
        return
    print("R with leaps (Debian: r-cran-leaps) is missing. Left out:")
    for race in _races():
        print(f"  {race.call}, {race.case}")


def _races() -> Iterator[Race]:
    for d, target in (30, 10), (40, 200):
        yield _race(f"200 x {d}, all sizes", *_correlated(200, d), d, target)
    case = "100 x 30, size 3, 2,000 responses"
    yield _race(case, *_correlated(100, 30, 2000), 3, 20)
    yield _race("200 x 20, all sizes", *_correlated(200, 20), 20)


def _race(
    case: str, Phi: Array, y: Array, size: int, target: float | None = None
) -> Race:
    """Race `best_subsets` on a vector y, and `best_subset` on a matrix."""
    call = lsqlib.best_subsets if y.ndim == 1 else lsqlib.best_subset
    ours = functools.partial(call, Phi, y, size)
    runs: list[SelfTimed] = []

    def leaps() -> SelfTimed:
        # A run of many seconds is steady enough to be made only once.
        if not runs or runs[-1].seconds < SLOW_SECONDS:
            runs.append(_run_leaps(Phi, y, size))
        return runs[-1]

    return Race(call.__name__, case, ours, {"leaps": leaps}, _agree, target)


def _agree(ours: Any, theirs: list[Array]) -> None:
    """Both sides must have chosen the same columns."""
    fits = ours[1:] if isinstance(ours, list) else [ours]
    for fit, support in zip(fits, theirs[-len(fits) :], strict=True):
        np.testing.assert_array_equal(np.atleast_2d(fit.support), support)


def _run_leaps(Phi: Array, y: Array, size: int) -> SelfTimed:
    k = y.size // len(y)
    header = [*Phi.shape, k, size]
    problem = np.concatenate([header, Phi.ravel("F"), y.ravel("F")])
    with tempfile.TemporaryDirectory() as folder:
        problem.tofile(Path(folder, "problem"))
        subprocess.run(["Rscript", SCRIPT, folder], check=True)
        answer = np.fromfile(Path(folder, "answer"))
    ends = np.arange(1, size).cumsum()
    supports = np.split(answer[1:].reshape(k, -1) - 1, ends, axis=1)
    return SelfTimed([np.sort(support) for support in supports], answer[0])


def _leaps_is_installed() -> bool:
    probe = ["Rscript", "-e", "library(leaps)"]
    return bool(
        shutil.which("Rscript")
        and subprocess.run(probe, capture_output=True).returncode == 0
    )


def _correlated(N: int, d: int, k: int | None = None) -> tuple[Array, Array]:
    """AR(1) columns, five of which carry a weak signal, and unit noise."""
    rng = np.random.default_rng([N, d])
    Sigma = 0.7 ** np.abs(np.subtract.outer(range(d), range(d)))
    Phi = rng.standard_normal((N, d)) @ np.linalg.cholesky(Sigma).T
    mean = 0.1 * Phi[:, np.linspace(0, d - 1, 5).astype(int)].sum(axis=1)
    return Phi, (mean + rng.standard_normal(N if k is None else (k, N))).T
