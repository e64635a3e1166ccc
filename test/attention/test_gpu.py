import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

from gestalt_perception.attention import image_saliency
from gestalt_perception.io.images import read_array, write_image


def saliency(tmp_path, *options, **environment):
    command = [sys.executable, "-m", "gestalt_perception", "saliency", tmp_path / "in.png", "--out", tmp_path / "out"]
    return subprocess.run([*command, *options], env=os.environ | environment, capture_output=True, text=True)


@pytest.fixture
def image(tmp_path):
    image = np.random.default_rng(0).integers(0, 90, (14, 19, 3), np.uint8)
    write_image(tmp_path / "in.png", cv2.circle(image, (11, 6), 3, (250, 200, 0), -1))
    return image


def test_the_gpu_kernels_equal_the_cpus_under_the_cuda_simulator(tmp_path, image):
    run = saliency(tmp_path, "--dense", "--gpu", NUMBA_ENABLE_CUDASIM="1")
    assert run.returncode == 0, run.stderr
    expected, _ = image_saliency(image, dense=True)
    np.testing.assert_allclose(read_array(tmp_path / "out/in.png") / 0xFFFF, expected, atol=1e-3)


def test_asking_for_a_gpu_without_one_gives_one_clear_line(tmp_path, image):
    run = saliency(tmp_path, "--gpu", CUDA_VISIBLE_DEVICES="", NUMBA_DISABLE_CUDA="1")
    assert run.returncode == 1
    assert run.stderr.splitlines()[-1].startswith("gestalt: no CUDA GPU")


def test_the_dense_map_finds_a_pattern_that_is_too_small_for_the_plain_one():
    image = cv2.circle(np.zeros((480, 640, 3), np.uint8), (301, 203), 3, (255, 255, 255), -1)
    assert image_saliency(image, dense=True)[1].pixels[0] == pytest.approx((301, 203), abs=0.6)
