"""The outcome of a check: one sentence, a picture and a table."""

from dataclasses import dataclass
from html import escape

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

        This supposes that the rivals are false, by as much as they now seem.
        None when no rival survives, or when more trials may not help.
        """
        # Optional: this is only advice, and affects no outcome.
        needed = []
        for rival in self._survivors().values():
            score, claim = rival.score, self.claim
            same_data = claim.entries == 1 and not rival.own_data
            if claim.relation == "equals" and same_data:
                # Measure from the claimed value, not from this sample's luck.
                score -= claim.score
            distance = violation(score, rival.relation)
            # Any nearer, and it would take over 1e12 times the trials.
            if distance < 1e-6 or rival.undecided:
                return None
            # Distances grow like the square root of the number of trials. At
            # twice the one that rejects, any sample that accepts the claim
            # rejects the rival, and we add a tenth for the estimate's error.
            # A new run with less than twice the trials is not worth making.
            needed.append(rival.trials * max((2.2 / distance) ** 2, 2))
        return int(float(f"{max(needed):.2g}")) if needed else None

    def _survivors(self) -> dict[str, Finding]:
        return {k: f for k, f in self.rivals.items() if not f.rejected}

    # Optional: the rest of this file puts the verdict into words.

    def __repr__(self) -> str:
        rows = [HEADINGS, *self._rows()]
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join(map(str.ljust, row, widths)) for row in rows]
        title = f"check {self.label}: {self._heading()}. {self._sentence()}."
        return "\n".join([title, *map(str.rstrip, lines)])

    def _repr_html_(self) -> str:
        head = "".join(f'<th scope="col">{name}</th>' for name in HEADINGS)
        body = "".join(_html_row(*row) for row in self._rows())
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

    def _heading(self) -> str:
        if self.expected is None:
            return self.outcome
        return f"fails {self.expected}".rstrip() + ", as expected"

    def _sentence(self) -> str:
        sentence, count = self.claim.sentence(), len(self.rivals)
        if self.claim.rejected:
            return sentence
        if self.claim.undecided:
            return f"The data cannot decide: {self.claim.undecided}"
        for name, survivor in self._survivors().items():
            advice = survivor.undecided or "these data fit it as well"
            if needed := self.trials_needed:
                advice = f"rejecting every rival takes about {needed:,} trials"
            return f"{sentence}, but the rival “{name}” survives: {advice}"
        if not count:
            return f"{sentence}; with no rival, this may show little"
        few = {1: "the rival is", 2: "both rivals are"}
        rivals = few.get(count, f"all {count} rivals are")
        return f"{sentence}, and {rivals} rejected"

    def _rows(self) -> list[tuple[str, ...]]:
        rivals = [(f"rival: {k}", *f.cells()) for k, f in self.rivals.items()]
        return [("claim", *self.claim.cells()), *rivals]


def _html_row(name: str, *cells: str) -> str:
    data = "".join(f"<td>{escape(cell)}</td>" for cell in cells)
    return f'<tr><th scope="row">{escape(name)}</th>{data}</tr>\n'
