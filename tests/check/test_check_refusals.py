"""Bad input to a check never passes, and the error names the argument."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

from lsqlib import check
from lsqlib.check import Rival

value = partial(check.value, "x")
mean = partial(check.mean, "x")
probability = partial(check.probability, "x")
quantile = partial(check.quantile, "x", level=0.5)
law = partial(check.law, "x", cdf=stats.norm.cdf)

# Each with the name of its data, and a claim that holds of DATA.
DATA = [0, 1]
KINDS = [
    (partial(value, at_most=1), "observed"),
    (partial(mean, at_most=1), "samples"),
    (partial(probability, at_most=1), "events"),
    (partial(quantile, at_most=1), "samples"),
    (law, "samples"),
]
NAN = "has NaN or a missing value"
RIVAL = "in wrong['a'],"


def refusal(call, *arguments, **options):
    with pytest.raises((TypeError, ValueError)) as error:
        call(*arguments, **options)
    return str(error.value)


@pytest.mark.parametrize(("call", "name"), KINDS)
def test_bad_data_are_named_as_the_claims_or_a_rivals(call, name):
    assert refusal(call, [0, np.nan]) == f"{name} {NAN} at row 1"
    assert refusal(call, []) == f"{name} is empty: it has shape (0,)"
    message = refusal(call, DATA, wrong={"a": Rival([0, np.nan])})
    assert message == f"{RIVAL} {name} {NAN} at row 1"


@pytest.mark.parametrize("call", [value, mean, probability, quantile])
@pytest.mark.parametrize("relation", ["equals", "at_most", "at_least"])
def test_a_bad_value_is_named_as_the_claims_or_a_rivals(call, relation):
    assert refusal(call, DATA, **{relation: np.nan}) == f"{relation} {NAN}"
    for rival in np.inf, Rival(at_most=np.inf), Rival(DATA, equals=np.inf):
        message = refusal(call, DATA, **{relation: 1}, wrong={"a": rival})
        assert message.startswith(RIVAL)
        assert message.endswith("has an infinite value")


@pytest.mark.parametrize(("call", "name"), KINDS[2:])
def test_trials_of_a_number_come_as_a_vector(call, name):
    assert refusal(call, [DATA]) == f"{name} must be 1-D, got shape (1, 2)"


@pytest.mark.parametrize("call", [probability, quantile])
def test_a_claim_about_a_number_is_a_number(call):
    message = refusal(call, DATA, equals=[0.5])
    assert message == "equals must be a number, got shape (1,)"


def test_a_value_must_fit_the_shape_of_the_data():
    misfit = "equals has shape (2,), but the data give shape"
    assert refusal(mean, DATA, equals=DATA) == f"{misfit} ()"
    assert refusal(value, [[1], [1]], equals=[1, 1]) == f"{misfit} (2, 1)"
    message = refusal(value, [1, 1, 1], equals=1, wrong={"a": DATA})
    assert message == f"{RIVAL} {misfit} (3,)"
    message = refusal(value, DATA, equals=DATA, wrong={"a": Rival([1, 2, 3])})
    assert message == f"{RIVAL} {misfit} (3,)"


@pytest.mark.parametrize("samples", [1, [1], [[1, 2]]])
def test_a_mean_needs_two_trials(samples):
    message = refusal(mean, samples, equals=1)
    assert message == "the number of samples must be at least 2, got 1"


def test_a_statement_has_exactly_one_relation():
    only_one = "give exactly one of equals, at_most and at_least"
    assert refusal(mean, DATA) == only_one
    assert refusal(mean, DATA, equals=1, at_most=1) == only_one
    wrong = {"a": Rival(at_most=1, at_least=0)}
    assert refusal(mean, DATA, equals=1, wrong=wrong) == f"{RIVAL} {only_one}"


def test_rivals_come_as_a_dict_and_differ_from_the_claim():
    message = refusal(value, 1, equals=1, wrong=[2])
    assert message == "wrong must be a dict from names to rivals"
    for rival in None, Rival():
        message = refusal(value, 1, equals=1, wrong={"a": rival})
        assert message.startswith(f"{RIVAL} give exactly one of")


def test_a_label_is_text_and_a_scale_is_not_negative():
    assert refusal(check.value, 1, 1, equals=1) == "label must be text, got 1"
    message = refusal(value, 1, equals=1, scale=-2)
    assert message == "scale has a negative value (-2)"


@pytest.mark.parametrize("events", [[0, 2], [1, 0.5], [-1, 1]])
def test_events_are_booleans(events):
    assert refusal(probability, events, equals=1) == "events must be booleans"


@pytest.mark.parametrize(
    ("relation", "chance"),
    [("equals", 1.1), ("equals", -0.1), ("at_least", 1.1), ("at_most", -0.1)],
)
def test_an_impossible_probability_is_refused(relation, chance):
    impossible = f"{relation} must lie in [0, 1], got {chance}"
    claim = {relation: chance}
    assert refusal(probability, DATA, **claim) == impossible
    wrong = {"a": Rival(**claim)}
    message = refusal(probability, DATA, equals=0.5, wrong=wrong)
    assert message == f"{RIVAL} {impossible}"


@pytest.mark.parametrize(
    ("level", "need"), [(0, "positive"), (1, "below 1"), (95, "below 1")]
)
def test_a_level_lies_strictly_between_0_and_1(level, need):
    message = refusal(quantile, DATA, level=level, at_most=1)
    assert message == f"level must be {need}, got {level}"


def test_a_law_is_given_as_a_function():
    assert refusal(law, DATA, cdf=3) == "cdf must be a function, got 3"
    for rival in 3, Rival(at_most=stats.norm.cdf):
        message = refusal(law, DATA, wrong={"a": rival})
        assert message.startswith(f"{RIVAL} the cdf must be a function")


@pytest.mark.parametrize(
    "cdf",
    [
        stats.norm.pdf,
        lambda x: x / 2 - 1e-5,
        lambda x: x / 2 + 0.5 + 1e-5,
        lambda x: 0.5 - 1e-5 * x,
    ],
    ids=["density", "below 0", "above 1", "falling"],
)
def test_a_cdf_rises_from_0_to_1(cdf):
    message = refusal(law, DATA, cdf=cdf)
    assert message == "cdf(x) must rise from 0 to 1; is it a density?"


def test_a_cdf_returns_a_number_for_each_point():
    assert refusal(law, DATA, cdf=lambda x: x * np.nan).startswith(
        f"cdf(x) {NAN}"
    )
    message = refusal(law, DATA, cdf=lambda x: 0.5)
    assert message == "cdf(x) must have shape (2,), got ()"
