"""What happens when a check does not pass."""

import builtins
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

# IPython makes `display` a builtin, and it shows the HTML.
_display = getattr(builtins, "display", print)


class Failed(AssertionError):
    """The data reject the claim. Its one argument is the `Verdict`."""


class Inconclusive(UserWarning):
    """The data cannot decide. Its one argument is the `Verdict`."""


@contextmanager
def refuted(when: str = "") -> Iterator[None]:
    """Expect the check in this block to fail, and show its verdict.

    Parameters
    ----------
    when : str, optional
        What was dropped, as a phrase that completes "fails ...", such as
        "without independent noise".

    Raises
    ------
    AssertionError
        If the data do not reject the claim.

    Examples
    --------
    >>> from lsqlib import check
    >>> with check.refuted("for a fraction"):  # doctest: +ELLIPSIS
    ...     check.value("pi", 22 / 7, equals=3.14159)
    check pi: fails for a fraction, as expected. The computed value ...
    """
    try:
        yield
    except Failed as failure:
        _display(replace(failure.args[0], expected=when))
    else:
        fault = "the claim was expected to fail, but the data do not reject it"
        raise AssertionError(fault)


def _show_in_notebook(message: Any, *details: Any, **more: Any) -> None:
    """Optional: show an inconclusive verdict in place of its warning."""
    if not isinstance(message, Inconclusive):
        return _show_warning(message, *details, **more)

    def after_cell(cell: Any) -> None:
        _shell.events.unregister("post_run_cell", after_cell)
        if cell.result is not message.args[0]:
            _display(message.args[0])

    _shell.events.register("post_run_cell", after_cell)


# Optional: `Inconclusive` stays a warning, which filters can make an error.
# Only its display changes, and only under IPython.
_show_warning = warnings.showwarning
_shell: Any = getattr(builtins, "get_ipython", lambda: None)()
if _shell:
    warnings.showwarning = _show_in_notebook
