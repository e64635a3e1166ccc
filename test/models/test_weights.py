from pathlib import Path

import numpy as np
import pytest

from gestalt_perception import InputError, Params, Pipeline
from gestalt_perception.evaluation.scores import score
from gestalt_perception.models.cues import Cues, Schema
from gestalt_perception.models.files import MODELS, Model, read_models, write_models
from gestalt_perception.models.network import run_perceptron
from gestalt_perception.models.weights import SHIPPED, Weights, load_weights
from gestalt_perception.segmentation.likeness import UNARY
from gestalt_perception.simulation import demo_world, render
from gestalt_perception.training.stages import PASSES

VERSION_1 = Path(__file__).parents[1] / "stored/weights_1.npz"
SCHEMAS = [recipe.schema for _, recipes in PASSES for recipe in recipes]
LINE = Model([np.float32([[10], [20], [1], [5]])], (("a", "b", "c"),), (), (np.float32([0, 0, 3]),))


def schema(names):
    return Schema("unary", (Cues.of(all=names),), ())


def test_weights_come_back_as_they_were_saved(tmp_path):
    write_models(load_weights().models, tmp_path / "mine")
    np.testing.assert_equal(read_models(tmp_path / "mine"), load_weights().models)


def test_the_shipped_weights_have_every_model_and_exactly_the_codes_cues():
    assert tuple(schema.name for schema in SCHEMAS) == MODELS
    for each in SCHEMAS:
        assert load_weights().models[each.name].cues == tuple(cues.names for cues in each.inputs)


def test_cues_are_matched_by_name_and_a_new_one_has_no_weight():
    layers = Weights({"unary": LINE})[schema("c new a b")]
    assert run_perceptron(layers, np.float32([[1, 1000, 2, 3]])) == [1 + 20 + 60 + 5]


def test_a_cue_that_is_gone_stays_at_its_mean():
    assert run_perceptron(Weights({"unary": LINE})[schema("a b")], np.float32([[1, 1]])) == [10 + 20 + 3 + 5]


def test_the_shipped_model_replaces_one_that_has_lost_too_much_and_the_user_is_told():
    with pytest.warns(UserWarning, match="unary model in mine.npz .* shipped one is used"):
        assert Weights({"unary": LINE}, "mine.npz")[UNARY][0].tolist() == load_weights()[UNARY][0].tolist()


@pytest.mark.filterwarnings("error::UserWarning")
def test_version_1_opens_whole_and_finds_objects():
    weights = load_weights(VERSION_1)
    assert [each.name for each in SCHEMAS if weights.own(each) is None] == ["seams", "arms"]
    with np.load(VERSION_1) as file:
        np.testing.assert_array_equal(weights[UNARY][0], file["unary.0"])
    shot = render(demo_world(), sensor="structured_light")
    result = Pipeline(Params(weights=str(VERSION_1))).process(shot.frame)
    assert score(result.labels, shot.labels, shot.frame.depth).overlap_f > 0.94


def changed(source, **arrays):
    def write(path):
        with np.load(source) as file:
            np.savez(path, **{key: value for key, value in (dict(file) | arrays).items() if value is not None})

    return write


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "cannot read"),
        (lambda path: path.write_text("text"), "not a weights file"),
        (lambda path: np.savez(path, other=1), "not a weights file"),
        (lambda path: np.savez(path, version=99), "format 99"),
        (changed(SHIPPED, models="[1"), "damaged"),
        *(
            (changed(source, **arrays), cause)
            for source in (SHIPPED, VERSION_1)
            for arrays, cause in (
                ({"unary.1": np.ones((5, 1))}, "unary.1 is missing or has the wrong shape"),
                ({"cells.3": None}, "cells.3 is missing"),
                ({"unary.7": np.ones((5, 1))}, "'unary.7' is no layer"),
                ({"unary.1": np.full((33, 1), np.nan)}, "not finite"),
            )
        ),
    ],
)
def test_a_flawed_file_is_refused_with_the_cause(tmp_path, write, cause):
    write(tmp_path / "w.npz")
    with pytest.raises(InputError, match=cause):
        load_weights(tmp_path / "w.npz")


def test_damaged_bytes_are_refused_or_harmless(tmp_path):
    write_models({"unary": LINE}, path := tmp_path / "w.npz")
    content, refused = path.read_bytes(), 0
    for place in range(len(content)):
        path.write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        try:
            np.testing.assert_equal(read_models(path)["unary"].layers, LINE.layers)
        except InputError:
            refused += 1
    assert refused > len(content) / 2


def test_two_cues_cannot_share_a_name():
    with pytest.raises(ValueError, match="name of its own: b"):
        Cues.of(color="a b") + Cues.of(depth="b")


def test_an_ablation_blanks_its_group_wherever_the_columns_are():
    table = np.ones((1, 4))
    (Cues.of(color="a", depth="b c") + Cues.of(color="d")).blank(table, ["color"])
    assert table.tolist() == [[0, 1, 1, 0]]
