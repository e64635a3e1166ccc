import numpy as np
import pytest

from gestalt_perception import InputError
from gestalt_perception.models.weights import load_weights, save_weights


def test_weights_come_back_as_they_were_saved(tmp_path):
    weights = load_weights()
    changed = weights._replace(unary=[layer + 1 for layer in weights.unary])
    save_weights(changed, tmp_path / "mine")
    for saved, loaded in zip(changed, load_weights(tmp_path / "mine"), strict=True):
        for a, b in zip(saved, loaded, strict=True):
            np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "cannot read"),
        (lambda path: path.write_text("text"), "not a weights file"),
        (lambda path: np.savez(path, other=1), "not a weights file"),
        (lambda path: np.savez(path, version=99), "format 99"),
        (lambda path: save_weights(load_weights()._replace(cells=load_weights().unary), path), "wrong shape"),
    ],
)
def test_another_kind_of_file_is_refused(tmp_path, write, cause):
    write(tmp_path / "w.npz")
    with pytest.raises(InputError, match=cause):
        load_weights(tmp_path / "w.npz")
