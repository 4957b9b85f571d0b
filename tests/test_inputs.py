"""Every fit takes ordinary data in any form, and refuses bad data."""

from datetime import date
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy

import lsqlib

PHI = np.array([[1, 0, 1], [1, 1, 0], [0, 1, 1], [1, 1, 1], [0, 0, 1]], float)
Y = np.array([1.0, 0, 1, 1, 0])

every_fit = pytest.mark.parametrize(
    "fit",
    [
        lsqlib.least_squares,
        lambda Phi, y: lsqlib.ridge(Phi, y, 0.5),
        lambda Phi, y: lsqlib.ridge_path(Phi, y, [0, 0.5]),
        lambda Phi, y: lsqlib.best_subset(Phi, y, 2),
        lambda Phi, y: lsqlib.best_subsets(Phi, y, 2)[2],
    ],
    ids=["least_squares", "ridge", "path", "subset", "subsets"],
)


def read_only(a):
    a = a.copy()
    a.flags.writeable = False
    return a


def pandas_object(a):
    return pd.DataFrame(a) if a.ndim == 2 else pd.Series(a)


def mixed_frame(a):
    kinds = {0: bool, 1: "Int64", 2: np.float32} if a.ndim == 2 else "boolean"
    return pandas_object(a).astype(kinds)


FORMS = {
    "list": np.ndarray.tolist,
    "bool": lambda a: a.astype(bool),
    "int8": lambda a: a.astype(np.int8),
    "float32": lambda a: a.astype(np.float32),
    "big-endian": lambda a: a.astype(">f8"),
    "fortran": np.asfortranarray,
    "read-only": read_only,
    "strided": lambda a: np.repeat(a, 2, axis=0)[::2],
    "unmasked": np.ma.array,
    "fractions": np.vectorize(Fraction, otypes=[object]),
    "decimals": np.vectorize(Decimal, otypes=[object]),
    "pandas": pandas_object,
    "mixed pandas": mixed_frame,
    "polars": lambda a: pl.DataFrame(a) if a.ndim == 2 else pl.Series(a),
}


@every_fit
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_input_gives_the_same_fit(fit, form):
    assert np.array_equal(fit(form(PHI), form(Y)).theta, fit(PHI, Y).theta)


@every_fit
def test_a_column_of_responses_stays_a_column(fit):
    theta = fit(PHI, Y[:, None]).theta
    assert theta.shape == (*fit(PHI, Y).theta.shape, 1)


@every_fit
def test_arguments_are_left_as_they_were(fit):
    Phi, y = PHI.copy(), Y.copy()
    fit(Phi, y)
    assert np.array_equal(Phi, PHI) and np.array_equal(y, Y)
    assert Phi.flags.writeable and y.flags.writeable


def with_entry(entry):
    rows = PHI.tolist()
    rows[3][1] = entry
    return rows


PLACE = " at row 3, column 1"
HOLE = np.isnan(with_entry(np.nan))


@every_fit
@pytest.mark.parametrize(
    ("Phi", "y", "message"),
    [
        (with_entry(np.nan), Y, "Phi has NaN.*" + PLACE),
        (with_entry(-np.inf), Y, "Phi has an infinite value" + PLACE),
        (with_entry(None), Y, "Phi has a missing value" + PLACE),
        (with_entry("1.5"), Y, f"Phi{PLACE} holds text"),
        (with_entry(1j), Y, f"Phi{PLACE} holds complex"),
        (PHI + 0j, Y, "Phi holds complex"),
        (with_entry(10**400), Y, "Phi is too large"),
        (np.ma.array(PHI, mask=HOLE), Y, "Phi has a masked entry" + PLACE),
        (list(np.ma.array(PHI, mask=HOLE)), Y, "masked entry" + PLACE),
        (mixed_frame(PHI).mask(HOLE), Y, "Phi has .*missing value" + PLACE),
        pytest.param(
            PHI,
            pl.Series([1, None, 1, 1, 0]),
            "y has .*missing value at row 1",
            id="polars null",
        ),
        (PHI, np.arange(5).astype("M8[ns]"), "y holds dates"),
        pytest.param(
            pl.DataFrame({"a": Y, "b": list("vwxyz")}),
            Y,
            r"column 1 \('b'\), holds text.*dummy columns",
            id="polars text",
        ),
        ([[1, 2], [3]], [1, 2], "Phi has rows of different lengths"),
        (PHI[:0], Y[:0], "Phi is empty"),
        (Y, Y, "Phi must be 2-D.*with_bias"),
        (PHI, PHI[None], "y must be 1-D or 2-D"),
        (scipy.sparse.csr_array(PHI), Y, r"sparse.*Phi.toarray\(\)"),
        (PHI, Y[:4], "Phi has 5 rows but y has 4"),
        (pd.DataFrame(PHI), pd.Series(Y)[::-1], "different indexes"),
    ],
)
def test_bad_data_are_refused_by_name(fit, Phi, y, message, capfd):
    with pytest.raises((TypeError, ValueError), match=message):
        fit(Phi, y)
    assert capfd.readouterr() == ("", "")


DAYS = [date(2024, 1, day) for day in range(1, 6)]
CODES = [1, 2, 3, 1, 2]
NOT_NUMBERS = {
    "pandas categories": (pd.Series(CODES, dtype="category"), "dummy col"),
    "polars categories": (
        pl.Series(list("abcab"), dtype=pl.Categorical),
        "dummy col",
    ),
    "pandas text": (pd.Series(list("abcab")), "dummy col"),
    "pandas objects": (pd.Series(list("abcab"), dtype=object), "dummy col"),
    "pandas dates": (pd.Series(pd.to_datetime(DAYS)), "count of days"),
    "pandas date objects": (pd.Series(DAYS), "count of days"),
    "polars dates": (pl.Series(DAYS), "count of days"),
    "polars durations": (pl.Series(DAYS) - DAYS[0], "count of days"),
}


@pytest.mark.parametrize("kind", NOT_NUMBERS)
def test_a_column_that_is_not_numbers_is_named_with_a_remedy(kind):
    column, remedy = NOT_NUMBERS[kind]
    library = pd if kind.startswith("pandas") else pl
    frame = library.DataFrame({"x": Y, "it": column})
    message = rf"column 1 \('it'\).*{remedy}"
    with pytest.raises(TypeError, match=message):
        lsqlib.least_squares(frame, Y)
    with pytest.raises(TypeError, match=message):
        lsqlib.features.with_bias(frame)
    with pytest.raises(TypeError, match=f"^y .*{remedy}"):
        lsqlib.least_squares(PHI, column)


def test_row_labels_count_only_when_both_sides_have_them():
    Phi, y = pd.DataFrame([[1], [2]], [5, 3]), pd.Series([1, 2], [3, 5])
    for pair in (Phi, [1, 2]), (Phi.to_numpy(), y):
        assert lsqlib.least_squares(*pair).theta == pytest.approx([1])


@pytest.mark.parametrize(
    ("degree", "kind", "need"),
    [
        (True, TypeError, "a whole number"),
        ("2", TypeError, "a whole number"),
        (2.5, ValueError, "a whole number"),
        (np.inf, ValueError, "a whole number"),
        (-1, ValueError, "at least 0"),
    ],
)
def test_a_bad_integer_is_shown_beside_what_is_needed(degree, kind, need):
    with pytest.raises(kind, match=f"degree must be {need}, got {degree!r}"):
        lsqlib.features.polynomial(Y, degree)


@pytest.mark.parametrize("units", [[1, 1], [2.0**-30, 2.0**9]])
@pytest.mark.parametrize(
    ("Sigma", "message"),
    [
        ([[1, 2], [2, 1]], "is not positive definite"),
        ([[0.1, 0.3], [0.3, 0.9]], "is not positive definite"),
        ([[1, 1e-9], [0, 1]], "must be symmetric"),
    ],
)
def test_a_bad_covariance_is_refused_in_any_units(Sigma, message, units):
    with pytest.raises(ValueError, match=f"Sigma {message}"):
        lsqlib.GaussianDesign(N=5, Sigma=np.outer(units, units) * Sigma)


@pytest.mark.parametrize(("rng", "kind"), [(-1, ValueError), (0.5, TypeError)])
def test_a_bad_seed_is_named(rng, kind):
    with pytest.raises(kind, match=f"^rng must be a seed .* got {rng}$"):
        lsqlib.noise.gaussian(rng, 3)
