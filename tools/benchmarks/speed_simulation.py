"""Race `simulate` against batched NumPy written by hand.

The peers start no threads of their own, and read the same random streams, so
answers are compared draw by draw. They reuse their buffers, and have no guard
against singular draws.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg
from threadpoolctl import ThreadpoolController

import lsqlib
from lsqlib import FixedDesign, GaussianDesign
from lsqlib._arrays import Array
from tools.benchmarks.timing import Race

SEED, SIGMA = 7, 2.0
Results = tuple[Array, Array, Array]


def races() -> Iterator[Race]:
    """Yield the races, each with a target of twice the peer's speed."""
    rng = np.random.default_rng(SEED)
    for N, d, trials in (100, 10, 20_000), (1_000, 100, 200):
        Sigma = scipy.linalg.toeplitz(0.7 ** np.arange(d))
        yield race("Gaussian", GaussianDesign(Sigma, N), trials, on_gaussian)
    design = FixedDesign(rng.standard_normal((100, 10)))
    yield race("fixed", design, 200_000, on_fixed)


def race(
    kind: str, design: Any, trials: int, peer: Callable[..., Results]
) -> Race:
    ours = partial(lsqlib.simulate, design, np.ones(design.d), sigma=SIGMA)
    theirs = partial(peer, design, trials)
    on_one = ThreadpoolController().wrap(limits=1)(theirs)
    return Race(
        "simulate",
        f"{kind} {design.N:,} x {design.d}, {trials:,} trials",
        partial(ours, trials=trials, rng=SEED),
        {"batched NumPy": theirs, "batched NumPy, 1 thread": on_one},
        agree,
        target=2,
        blas_threads=None,
    )


def agree(ours: lsqlib.Runs, theirs: Results) -> None:
    for mine, other in zip(vars(ours).values(), theirs, strict=True):
        np.testing.assert_allclose(mine, other, rtol=1e-7, atol=1e-9)


def on_gaussian(design: GaussianDesign, trials: int) -> Results:
    """Never form Phi or y: regress the noise on the standard normal rows."""
    theta, (excess, rss) = np.empty((trials, design.d)), np.empty((2, trials))
    unwhiten = SIGMA * np.linalg.inv(np.linalg.cholesky(design.Sigma))
    for where, Z, eps in draws(design, trials):
        b = Z.mT @ eps[..., None]
        w = np.linalg.solve(Z.mT @ Z, b)[..., 0]
        theta[where] = 1 + w @ unwhiten
        excess[where] = SIGMA**2 * np.vecdot(w, w)
        rss[where] = SIGMA**2 * (np.vecdot(eps, eps) - np.vecdot(w, b[..., 0]))
    return theta, excess, rss


def on_fixed(design: FixedDesign, trials: int) -> Results:
    """Factor once; then one product a chunk gives everything."""
    theta, (excess, rss) = np.empty((trials, design.d)), np.empty((2, trials))
    Q, R = np.linalg.qr(design.Phi)
    unwhiten = SIGMA * np.linalg.inv(R).T
    for where, _, eps in draws(design, trials):
        w = eps @ Q
        inside = np.vecdot(w, w)
        theta[where] = 1 + w @ unwhiten
        excess[where] = SIGMA**2 / design.N * inside
        rss[where] = SIGMA**2 * (np.vecdot(eps, eps) - inside)
    return theta, excess, rss


def draws(design: Any, trials: int) -> Iterator[tuple[slice, Array, Array]]:
    """Yield the trials, normal rows and noise of each of lsqlib's chunks."""
    N, d, fixed = design.N, design.d, isinstance(design, FixedDesign)
    size = max(1, 2**18 // (N + d if fixed else N * (d + 1)))
    Z, eps = np.empty((size, N, 0 if fixed else d)), np.empty((size, N))
    entropy = np.random.default_rng(SEED).integers(2**32, size=4).tolist()
    parent = np.random.SeedSequence(entropy)
    for start in range(0, trials, size):
        rng = np.random.Generator(np.random.SFC64(parent.spawn(1)[0]))
        rows = rng.standard_normal(out=Z[: trials - start])
        noise = rng.standard_normal(out=eps[: trials - start])
        yield slice(start, start + size), rows, noise
