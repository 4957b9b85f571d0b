"""Least squares and ridge. Start with `solver`, then `normal` and `basis`.

These are the names that the other packages use.
"""

# ruff: noqa: F401
from lsqlib.linear.rank import HELD, RANK_CUT, Cause, RankWarning, warn
from lsqlib.linear.refinement import invert
from lsqlib.linear.regularised import ridge, solve_ridge
from lsqlib.linear.solver import least_squares, solve
