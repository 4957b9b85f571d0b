"""Turn what callers pass into clean float64 data, or say what is wrong.

Every public call validates through this module. Arrays come back read-only,
so that no later step can write into the caller's memory.
"""

import numbers
import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Seed = int | np.random.Generator | np.random.SeedSequence | None

_REAL_TYPES = (numbers.Real, Decimal, np.bool_)
MOST_NAMED = 20  # A longer list of columns would bury the message.
DUMMIES = "encode them as dummy columns, with get_dummies or to_dummies"
FOR_TEXT = f"convert it to numbers or, if these are labels, {DUMMIES}"
# NumPy would quietly turn some of these into numbers. The patterns match the
# names of the types in NumPy, pandas and polars.
NOT_NUMBERS = {
    "categor|enum|dict": f"categories; {DUMMIES}, or cast them to float",
    "date|time|duration|period": "dates or times; convert to a count of days",
    "str|large_str": f"text; {FOR_TEXT}",
}


def array(
    value: ArrayLike, name: str, ndim: tuple[int, ...] | None = None
) -> Array:
    """Return a finite, non-empty, C-ordered, read-only float64 array."""
    _check_types(value, name)
    raw = _unmasked(value, name)
    if raw.dtype.kind not in "biuf":
        _check_types(raw, name)
        raw = _real_objects(value, name)
    if ndim is not None and raw.ndim not in ndim:
        allowed = " or ".join(f"{n}-D" if n else "a number" for n in ndim)
        raise ValueError(f"{name} must be {allowed}, got shape {raw.shape}")
    if raw.size == 0:
        raise ValueError(f"{name} is empty: it has shape {raw.shape}")
    try:
        clean = np.asarray(raw, dtype=np.float64, order="C").view()
    except OverflowError:
        raise ValueError(f"{name} is too large for float64") from None
    if not np.isfinite(clean).all():
        _refuse(np.isnan(clean), name, "NaN or a missing value")
        _refuse(np.isinf(clean), name, "an infinite value")
    clean.flags.writeable = False
    return clean


def design(Phi: ArrayLike) -> Array:
    """Return Phi as (N, d)."""
    matrix = array(Phi, "Phi")
    if matrix.ndim != 2:
        raise ValueError(
            f"Phi must be 2-D, got shape {matrix.shape}; for one feature x, "
            "pass features.with_bias(x), or np.c_[x] for no intercept"
        )
    return matrix


def problem(Phi: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """Return Phi as (N, d) and y as (N,) or (N, k), row for row."""
    matrix, response = design(Phi), array(y, "y", (1, 2))
    if len(matrix) != len(response):
        raise ValueError(
            f"Phi has {len(matrix)} rows but y has {len(response)}"
        )
    rows, y_rows = getattr(Phi, "index", None), getattr(y, "index", None)
    labelled = hasattr(rows, "equals") and hasattr(y_rows, "equals")
    if labelled and not rows.equals(y_rows):  # type: ignore[union-attr]
        raise ValueError(
            "Phi and y have different indexes, so their rows may not "
            "match; align them first, for example with y.loc[Phi.index]"
        )
    return matrix, response


def shaped(value: ArrayLike, name: str, shape: tuple[int, ...]) -> Array:
    """Return `array(value)`, which must have exactly this shape."""
    clean = array(value, name)
    if clean.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {clean.shape}")
    return clean


def nonnegative(
    value: ArrayLike, name: str, ndim: tuple[int, ...] = (0,)
) -> Array:
    """Return `array(value)`, which must have no negative entry."""
    clean = array(value, name, ndim)
    _refuse(clean < 0, name, f"a negative value ({clean.min():g})")
    return clean


def positive(value: float, name: str) -> float:
    """Return a finite number above zero."""
    number = float(array(value, name, (0,)))
    if number <= 0:
        raise ValueError(f"{name} must be positive, got {number:g}")
    return number


def integer(
    value: Any, name: str, least: int = 0, most: int | None = None
) -> int:
    """Return a whole number in [least, most]; 1e6 counts as one."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a whole number, got {value!r}")
    if not float(value).is_integer():
        raise ValueError(f"{name} must be a whole number, got {value}")
    whole = int(value)  # type: ignore[call-overload]
    if whole < least:
        raise ValueError(f"{name} must be at least {least}, got {whole}")
    if most is not None and whole > most:
        raise ValueError(f"{name} must be at most {most}, got {whole}")
    return whole


def columns(value: Any, name: str, d: int, Phi: Any = None) -> Indices:
    """Return distinct column numbers below d, sorted; None means none.

    Text is looked up among the column names of the data frame Phi.
    """
    if value is None:
        return np.empty(0, dtype=np.intp)
    several = np.iterable(value) and not isinstance(value, str)
    listed = value if several else [value]
    chosen = [_column(j, name, d, Phi) for j in listed]
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"{name} names a column twice: {chosen}")
    return np.array(sorted(chosen), dtype=np.intp)


def _column(value: Any, name: str, d: int, Phi: Any) -> int:
    if not isinstance(value, str):
        return integer(value, f"a column in {name}", 0, d - 1)
    labels = list(getattr(Phi, "columns", ()))
    if (count := labels.count(value)) != 1:
        found = f"Phi has {count or 'no'} columns of that name"
        raise ValueError(f"{name} names {value!r}, but {found}")
    return labels.index(value)


def name_columns(which: Any, Phi: Any) -> str:
    """List columns by number, and by name too if Phi is a data frame."""
    labels = list(getattr(Phi, "columns", ()))
    listed = ", ".join(
        f"{j} ({labels[j]!r})" if labels else str(j)
        for j in which[:MOST_NAMED]
    )
    if len(which) > MOST_NAMED:
        listed += f" and {len(which) - MOST_NAMED} more"
    return f"columns {listed}" if len(which) > 1 else f"column {listed}"


def covariance(value: ArrayLike, name: str) -> tuple[Array, Array]:
    """Return a symmetric positive definite matrix and its Cholesky factor."""
    Sigma = array(value, name, (2,))
    if Sigma.shape[0] != Sigma.shape[1]:
        raise ValueError(f"{name} must be square, got shape {Sigma.shape}")
    spread = np.sqrt(np.abs(np.diag(Sigma)))
    # A computed Sigma, such as an inverse, is symmetric only to rounding.
    asymmetric = np.abs(Sigma - Sigma.T) > 1e-10 * np.outer(spread, spread)
    _refuse(asymmetric, f"{name} must be symmetric, but", "an unmatched entry")
    Sigma = array(Sigma / 2 + Sigma.T / 2, name)
    indefinite = ValueError(f"{name} is not positive definite")
    try:
        factor = np.linalg.cholesky(Sigma)
    except np.linalg.LinAlgError:
        raise indefinite from None
    # A singular matrix can get through with a pivot that is only rounding.
    roundoff = len(Sigma) * np.finfo(float).eps * spread**2
    if (np.diag(factor) ** 2 <= roundoff).any():
        raise indefinite
    return Sigma, np.asarray(factor, dtype=np.float64)


def generator(rng: Seed) -> np.random.Generator:
    """Return the Generator for a seed; a Generator is passed through."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"rng must be a seed of 0 or more or a Generator, got {rng!r}"
        ) from None


def function(value: Any, name: str) -> Any:
    """Return `value`, which must be callable."""
    if not callable(value):
        raise TypeError(f"{name} must be a function, got {value!r}")
    return value


def _check_types(value: Any, name: str) -> None:
    """Refuse a sparse matrix, and columns of a type that is not a number."""
    if hasattr(value, "toarray"):
        raise TypeError(f"{name} is a sparse matrix; pass {name}.toarray()")
    if type(value) is np.ndarray and value.dtype.kind in "biuf":
        return
    frame = hasattr(value, "columns") and hasattr(value, "dtypes")
    types = list(value.dtypes) if frame else [getattr(value, "dtype", "")]
    for dtype in dict.fromkeys(types):
        for pattern, remedy in NOT_NUMBERS.items():
            if re.match(pattern, str(dtype).lower()):
                column = name_columns([types.index(dtype)], value)
                where = f", in {column}," if frame else ""
                raise TypeError(f"{name}{where} holds {remedy}")


def _unmasked(value: Any, name: str) -> NDArray[Any]:
    parts = value if isinstance(value, list | tuple) else [value]
    if any(map(np.ma.isMaskedArray, parts)):
        masks = [np.ma.getmaskarray(part) for part in parts]
        mask = np.array(masks) if parts is value else masks[0]
        _refuse(mask, name, "a masked entry")
    try:
        return np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None


def _real_objects(value: Any, name: str) -> NDArray[Any]:
    """Accept an object array, as mixed data frames give, if all is real."""
    entries = np.asarray(value, dtype=object)
    if all(issubclass(t, _REAL_TYPES) for t in set(map(type, entries.flat))):
        return entries
    real = np.vectorize(lambda entry: isinstance(entry, _REAL_TYPES))(entries)
    place = np.unravel_index(real.argmin(), real.shape)
    entry, at = entries[place], _at(place, value)
    if entry is None or type(entry).__name__ in ("NAType", "NaTType"):
        raise ValueError(f"{name} has a missing value{at}")
    found = f"a {type(entry).__name__} ({entry!r:.40}){at}"
    if isinstance(entry, str | bytes):
        found = f"text ({entry!r:.40}){at}; {FOR_TEXT}"
    elif isinstance(entry, date | timedelta):
        found += "; convert to a count of days"
    raise TypeError(f"{name} must hold real numbers, but has {found}")


def _refuse(offending: NDArray[np.bool_], name: str, what: str) -> None:
    if offending.any():
        place = np.unravel_index(offending.argmax(), offending.shape)
        raise ValueError(f"{name} has {what}{_at(place)}")


def _at(place: tuple[Any, ...], frame: Any = None) -> str:
    if len(place) == 2:
        return f" at row {place[0]}, {name_columns(place[1:], frame)}"
    if len(place) > 2:
        return f" at index {tuple(map(int, place))}"
    return f" at row {place[0]}" if place else ""
