from pathlib import Path

import pytest

from gestalt_perception import InputError, Params
from gestalt_perception.io.documents import read_parameters
from gestalt_perception.params.nodes import NodeParams


def test_dotted_and_nested_names_set_the_same_parameter():
    dotted, nested = (
        Params().override({"goodness.min_goodness": 1}),
        Params().override({"goodness": {"min_goodness": 1}}),
    )
    assert dotted == nested != Params()
    assert isinstance(dotted.goodness.min_goodness, float)


def test_quoted_values_are_read_as_their_type():
    plain = {"goodness.min_goodness": 0.25, "attention.max_fixations": 9, "segmentation.use_color": False}
    assert Params().override({name: str(value) for name, value in plain.items()}) == Params().override(plain)


def test_a_parameter_file_of_version_1_opens_whole():
    values = read_parameters(Path(__file__).parent / "stored" / "parameters_1.yaml")
    held = {name: value for name, value, _ in NodeParams().override(values).items()}
    assert {name: held[name] for name in values} == {
        n: tuple(v) if isinstance(v, list) else v for n, v in values.items()
    }


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"goodness.min_godness": 0.5}, "did you mean 'goodness.min_goodness'"),
        ({"goodness.min_goodness": 2}, "between 0 and 1"),
        ({"goodness.min_goodness": True}, "must be a number"),
        ({"goodness.min_goodness": float("nan")}, "must be a number"),
        ({"goodness.model": "tree"}, "one of network, linear"),
        ({"attention.max_fixations": 2.5}, "whole number"),
        ({"segmentation.use_color": "no"}, "true or false"),
        ({"support.up": [0, 1]}, "list of 3"),
        ({"workspace.low": [0, 0, 9], "workspace.high": [1, 1, 4]}, "must be below"),
    ],
)
def test_a_bad_value_is_refused_with_the_reason(values, cause):
    with pytest.raises(InputError, match=cause):
        Params().override(values)
