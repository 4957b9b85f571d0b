"""Which random numbers a seed gives, and the data that they make.

The trials are cut into chunks, and each chunk has a random stream of its own,
so the data depend neither on the estimator nor on the number of cores. They
do depend on `trials`: a short run need not begin as a longer one does.

The chunk size, the streams and the order of the draws are fixed for good. A
change to any of them would change every simulation that anyone has stored.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from lsqlib import _inputs
from lsqlib._arrays import Array, ArrayLike, squares
from lsqlib._limits import progress, require_memory
from lsqlib.linear import Alert
from lsqlib.noise import Law, is_built_in
from lsqlib.simulation.assumptions import check_noise, check_rows
from lsqlib.simulation.designs import Design, FixedDesign, RandomDesign, times
from lsqlib.simulation.threads import THREADS, in_threads

CHUNK_NUMBERS = 2**18  # Two megabytes, which stay in the processor's cache.


class Chunk(NamedTuple):
    """The raw draws for some consecutive trials.

    `rows` is (trials, N, d): standard normal for a Gaussian design, and empty
    for a fixed one. `noise` is (trials, N), not yet multiplied by sigma.
    """

    trials: slice
    rows: Array
    noise: Array


class Experiment:
    """A validated linear model, and the chunks of its trials."""

    def __init__(
        self,
        design: Design,
        theta_star: ArrayLike,
        sigma: float,
        trials: int,
        rng: _inputs.Seed,
        noise: Law,
    ) -> None:
        if not isinstance(design, Design):
            need = "must be a FixedDesign, GaussianDesign or RandomDesign"
            raise TypeError(f"design {need}, got {type(design).__name__}")
        self.design, N, d = design, design.N, design.d
        self.theta_star = _inputs.shaped(theta_star, "theta_star", (d,)).copy()
        self.sigma = np.float64(_inputs.nonnegative(sigma, "sigma").item())
        self.trials = _inputs.integer(trials, "trials", 1)
        self.noise = _inputs.function(noise, "noise")
        # These 128 bits and a chunk's number seed that chunk's stream.
        self.entropy = _inputs.generator(rng).integers(2**32, size=4).tolist()
        self.fixed = isinstance(design, FixedDesign)
        self.numbers = N + d if self.fixed else N * (d + 1)  # For each trial.
        self.chunk_trials = max(CHUNK_NUMBERS // self.numbers, 1)
        self.alerts: list[Alert] = []  # Warnings of too small a variance.

    def allocate(self, *shapes: tuple[int, ...]) -> list[Array]:
        """Return arrays with a row for each trial, unless they cannot fit."""
        # Two chunks wait for each thread, and one trial may be a large chunk.
        scratch = min(self.trials, 2 * THREADS + 1) * self.numbers
        numbers = self.trials * sum(map(math.prod, shapes)) + scratch
        N, d = self.design.N, self.design.d
        require_memory(numbers, f"trials={self.trials:,} at N={N}, d={d}")
        return [np.empty((self.trials, *shape)) for shape in shapes]

    @np.errstate(all="ignore")
    def data(self, chunk: Chunk) -> tuple[Array, Array, Array]:
        """Return Phi, eps and y = Phi theta_star + eps for a chunk."""
        design, Phi, eps = self.design, chunk.rows, self.sigma * chunk.noise
        if isinstance(design, FixedDesign):
            Phi = design.Phi[None]
        elif not isinstance(design, RandomDesign):
            Phi = times(Phi, design._root.T)
        y = Phi @ self.theta_star + eps
        if not np.isfinite(y).all():
            raise ValueError("y overflows: theta_star or sigma is too large")
        return np.broadcast_to(Phi, (len(y), design.N, design.d)), eps, y

    def excess(self, theta: Array) -> Array:
        """Return the excess risk of each row of theta, as a sum of squares."""
        design, error = self.design, theta - self.theta_star
        if isinstance(design, FixedDesign):
            return squares(design.Phi @ error.T) / design.N
        return squares(times(error, design._root).T)

    def run(self, work: Callable[[Chunk], Any], task: str) -> Iterator[Any]:
        """Yield `work(chunk)` for each chunk in order, computed on threads.

        Meanwhile `self.report(fraction)` shows the progress of the `task`.
        `fit_all` calls it too, between the trials of a slow estimator.
        """
        starts = range(0, self.trials, self.chunk_trials)
        sampled = isinstance(self.design, RandomDesign)
        if sampled or not is_built_in(self.noise):
            # A caller's own functions may not be safe on other threads, so we
            # draw on this one. Otherwise the threads draw as well as work.
            results = in_threads(work, map(self._draw, starts))
        else:
            results = in_threads(lambda start: work(self._draw(start)), starts)
        with progress(task) as self.report:
            for result, start in zip(results, starts):
                self.report(start / self.trials)
                yield result

    def _draw(self, start: int) -> Chunk:
        """Draw from this chunk's own stream: the rows, and then the noise."""
        design, key = self.design, (start // self.chunk_trials,)
        seed = np.random.SeedSequence(self.entropy, spawn_key=key)
        rng = np.random.Generator(np.random.SFC64(seed))
        shape = min(self.chunk_trials, self.trials - start), design.N
        n, d = math.prod(shape), 0 if self.fixed else design.d
        if isinstance(design, RandomDesign):
            name = f"the result of sample(rng, {n})"
            rows = _inputs.shaped(design.sample(rng, n), name, (n, d)).copy()
            if start == 0:
                self.alerts += check_rows(rows, design.Sigma)
        else:
            rows = rng.standard_normal((n, d))
        noise: Any = self.noise(rng, shape)
        if not is_built_in(self.noise):
            name = f"the result of noise(rng, {shape})"
            noise = _inputs.shaped(noise, name, shape).copy()
            if start == 0:
                self.alerts += check_noise(noise)
        trials = slice(start, start + len(noise))
        return Chunk(trials, rows.reshape(*shape, d), noise)
