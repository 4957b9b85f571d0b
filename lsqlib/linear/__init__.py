"""Least squares and ridge. docs/architecture.md gives an order to read them.

Besides `batched`, these are the names that the other packages use.
"""

# ruff: noqa: F401
from lsqlib.linear.rank import DEFERRED, RANK_CUT, Cause, RankWarning, warn
from lsqlib.linear.refinement import invert
from lsqlib.linear.regularised import ridge
from lsqlib.linear.solver import least_squares, solve
