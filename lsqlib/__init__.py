"""The library behind the book *Linear Least Squares*.

``from lsqlib import plot`` brings the plot style; it alone loads matplotlib.
"""

from lsqlib import check, features, noise
from lsqlib.linear.rank import RankWarning, ScaleWarning
from lsqlib.linear.regularised import RidgeFit, RidgePath, ridge, ridge_path
from lsqlib.linear.solver import Fit, least_squares
from lsqlib.simulation.designs import FixedDesign, GaussianDesign, RandomDesign
from lsqlib.simulation.runs import Data, Runs, draw, simulate
from lsqlib.subsets.budget import BudgetExceeded
from lsqlib.subsets.search import SubsetFit, best_subset, best_subsets

__all__ = [
    "check", "features", "noise",
    "least_squares", "Fit", "RankWarning", "ScaleWarning",
    "ridge", "RidgeFit", "ridge_path", "RidgePath",
    "best_subset", "best_subsets", "SubsetFit", "BudgetExceeded",
    "FixedDesign", "GaussianDesign", "RandomDesign",
    "draw", "Data", "simulate", "Runs",
]  # fmt: skip
