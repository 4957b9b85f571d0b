"""The outcome of a check, and how it is raised, warned of and shown."""

import builtins
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from html import escape
from typing import Any

from lsqlib.check.finding import Finding, violation
from lsqlib.check.picture import forest_plot

HEADINGS = ("statement", "observed", "claimed", "finding")
MARKS = {"passed": "✓", "inconclusive": "?", "refuted": "✗"}


@dataclass(frozen=True, repr=False)
class Verdict:
    """What a check found. It displays as a sentence, with the evidence.

    Attributes
    ----------
    label : str
        The label of the result that was checked.
    method : str
        What was compared, in words.
    claim : Finding
        What the data say of the claim; see its ``rejected``.
    rivals : dict of str to Finding
        What the data say of each rival.
    expected : str or None
        Inside `refuted`, the phrase that says what was dropped.
    """

    label: str
    method: str
    claim: Finding
    rivals: dict[str, Finding]
    expected: str | None = None

    @property
    def outcome(self) -> str:
        """One of "passed", "inconclusive" and "refuted"."""
        if self.claim.rejected:
            return "refuted"
        undecided = self.claim.undecided or self._survivors()
        return "inconclusive" if undecided else "passed"

    @property
    def trials_needed(self) -> int | None:
        """About how many trials would reject every surviving rival.

        None when no rival survives, or when more trials may not help.
        """
        needed = []
        for rival in self._survivors().values():
            position, claim = rival.position, self.claim
            same_data = rival.text.observed == claim.text.observed
            if claim.relation == "equals" and same_data:
                # Measure from the claimed value, not from this sample's luck.
                position -= claim.position
            distance = violation(position, rival.relation)
            if distance < 1e-6 or rival.undecided:  # As good as the same.
                return None
            # Distances grow like the square root of the number of trials. Aim
            # at 2.2 times the one that rejects: about 12 standard errors. It
            # is never worth a new run with less than twice the trials.
            needed.append(rival.trials * max((2.2 / distance) ** 2, 2))
        return int(float(f"{max(needed):.2g}")) if needed else None

    def __repr__(self) -> str:
        rows = [HEADINGS, *self._rows()]
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join(map(str.ljust, row, widths)) for row in rows]
        title = f"check {self.label}: {self._heading()}. {self._sentence()}."
        return "\n".join([title, *map(str.rstrip, lines)])

    def _repr_html_(self) -> str:
        head = "".join(f'<th scope="col">{name}</th>' for name in HEADINGS)
        body = "".join(
            f'<tr><th scope="row">{escape(name)}</th>'
            + "".join(f"<td>{escape(cell)}</td>" for cell in cells)
            + "</tr>\n"
            for name, *cells in self._rows()
        )
        kind = self.outcome if self.expected is None else "refuted expected"
        picture = forest_plot(self.claim, self.rivals)
        # The last two classes stop MathJax 3 and 2 from typesetting a name.
        return (
            f'<div class="verdict {kind} mathjax_ignore tex2jax_ignore">\n'
            f"<p><strong>{MARKS[self.outcome]} <code>{escape(self.label)}"
            f"</code> {escape(self._heading())}.</strong> "
            f"{escape(self._sentence())}.</p>\n{picture}"
            "<details><summary>The numbers</summary>\n"
            f"<table><thead><tr>{head}</tr></thead>\n"
            f"<tbody>\n{body}</tbody></table></details></div>"
        )

    def _survivors(self) -> dict[str, Finding]:
        return {k: f for k, f in self.rivals.items() if not f.rejected}

    def _heading(self) -> str:
        failure = f"fails {self.expected}".rstrip() + ", as expected"
        return self.outcome if self.expected is None else failure

    def _sentence(self) -> str:
        sentence, count = self.claim.sentence(), len(self.rivals)
        if self.claim.rejected:
            return sentence
        if self.claim.undecided:
            return f"The data cannot decide: {self.claim.undecided}"
        for name, survivor in self._survivors().items():
            advice = survivor.undecided or "these data fit it as well"
            if self.trials_needed:
                advice = f"it would take about {self.trials_needed:,} trials"
            return f"{sentence}, but the rival “{name}” survives: {advice}"
        if not count:
            return f"{sentence}; with no rival, this may show little"
        few = {1: "the rival is", 2: "both rivals are"}
        rivals = few.get(count, f"all {count} rivals are")
        return f"{sentence}, and {rivals} rejected"

    def _rows(self) -> list[tuple[str, ...]]:
        rivals = [(f"rival: {k}", *f.cells()) for k, f in self.rivals.items()]
        return [("claim", *self.claim.cells()), *rivals]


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
        raise AssertionError("expected to fail, but the data do not reject it")


def _display(verdict: Verdict) -> None:
    # IPython makes `display` a builtin, and it shows the HTML.
    getattr(builtins, "display", print)(verdict)


def _show_in_notebook(message: Any, *details: Any, **more: Any) -> None:
    """Show an inconclusive verdict once, in place of its warning."""
    if not isinstance(message, Inconclusive):
        return _show_warning(message, *details, **more)

    def after_cell(cell: Any) -> None:
        _shell.events.unregister("post_run_cell", after_cell)
        if cell.result is not message.args[0]:
            _display(message.args[0])

    _shell.events.register("post_run_cell", after_cell)


# `Inconclusive` stays a warning, which filters can make an error. Only its
# display changes, and only under IPython.
_show_warning = warnings.showwarning
_shell: Any = getattr(builtins, "get_ipython", lambda: None)()
if _shell:
    warnings.showwarning = _show_in_notebook
