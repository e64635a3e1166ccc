import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.io import savemat

from gestalt_perception import Camera, InputError
from gestalt_perception.geometry.projection import pixel_rays, project
from gestalt_perception.io.cameras import decode_calibration, is_rectified, read_calibration

K = [500.0, 0, 319.5, 0, 510.0, 239.5, 0, 0, 1]
CAMERA = Camera(500, 510, 319.5, 239.5)
ROS_YAML = """image_width: 640
image_height: 480
camera_name: head
camera_matrix: {rows: 3, cols: 3, data: [5e2, 0., 319.5, 0, 510, 239.5, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}
"""
FILES = {
    "camera.json": '{"fx": 500, "fy": 510, "cx": 319.5, "cy": 239.5, "width": 640, "height": 480}',
    "open3d.json": json.dumps({"intrinsic_matrix": [500, 0, 0, 0, 510, 0, 319.5, 239.5, 1]}, indent="\t"),
    "calibration.yaml": ROS_YAML,
    "echo.yaml": f"height: 480\nwidth: 640\nd: []\nk: {K}\n---\n",
    "four.txt": "500 510 319.5 239.5\n",
    "matrix.txt": "5.0e+02 0 319.5\n0 510 239.5\n0 0 1\n",
    "tabs.txt": " 5.0e+02\t 0\t 319.5\t\n 0\t 510\t 239.5\t\n 0\t 0\t 1\t\n",
    "printed.txt": "# K of the colour camera\n[[500.    0.  319.5]\n [  0.  510.  239.5]\n [  0.    0.    1. ]]",
    "scannet.txt": "500 0 319.5 0\n0 510 239.5 0\n0 0 1 0\n0 0 0 1\n",
    "realsense.json": '{"fx": 500, "fy": 510, "ppx": 319.5, "ppy": 239.5, "model": "distortion.none", "coeffs": [0]}',
    "both.json": json.dumps({"depth": {"K": [1, 1, 1, 1]}, "color": {"intrinsics": {"K": K}}, "depth_scale": 0.001}),
    "bop.json": json.dumps({"cam_K": K, "depth_scale": 1.0}),
    "scene_camera.json": json.dumps({"0": {"cam_K": K}, "1": {"cam_K": K}}),
    "opencv.yml": f"%YAML:1.0\n---\ncameraMatrix: !!opencv-matrix\n   rows: 3\n   cols: 3\n   dt: d\n   data: {K}\n",
    "slam.yaml": "%YAML:1.0\nCamera.fx: 500\nCamera.fy: 510.0\nCamera.cx: 319.5\nCamera.cy: 239.5\n",
    "kalibr.yaml": "cam0:\n  intrinsics: [500, 510, 319.5, 239.5]\n  resolution: [640, 480]\n",
}
PINHOLE = {"fx": 500, "fy": 510, "cx": 319.5, "cy": 239.5}
TERMS = (-0.05, 0.06, 0.001, 0.002, -0.02)


def info(roi=(0, 0, 0, 0), **fields):
    region = SimpleNamespace(**dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True)))
    defaults = {"width": 640, "height": 480, "k": K, "d": [], "p": [0] * 12, "distortion_model": "plumb_bob"}
    return SimpleNamespace(**defaults | {"binning_x": 0, "binning_y": 0, "roi": region} | fields)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FILES)
def test_every_file_format_gives_the_same_camera(tmp_path, name, encoding):
    (tmp_path / name).write_text(FILES[name], encoding, newline="\r\n")
    assert read_calibration(tmp_path / name).for_image(640, 480) == CAMERA


@pytest.mark.parametrize("text", ["500,510,319.5,239.5", "5e2, 510, 319.5, 239.5", "500 510 319.5 239.5"])
def test_four_numbers_are_a_camera(text):
    assert read_calibration(text).camera == CAMERA


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"fx": 500, "fy": 510, "cx": 319.5}', "has no 'cy'"),
        ('{"fx": 0, "fy": 0, "cx": 0, "cy": 0}', "not calibrated"),
        ('{"fx": "500,5", "fy": 1, "cx": 1, "cy": 1}', "500,5"),
        ('{"k": [500, 0, 0, 0, 510, 0, 319.5, 239.5, 1]}', "transposed"),
        ("[1, 2, 3]", "four numbers"),
        ('{"fx": ', "not valid JSON.*fx, fy"),
        (json.dumps(PINHOLE | {"radial_terms": [0.1, 0.2]}), "looks like distortion"),
        (json.dumps(PINHOLE | {"model": "ftheta", "coeffs": [0.9, 0, 0, 0, 0]}), "'ftheta' is not known"),
        (json.dumps({"left": PINHOLE, "right": PINHOLE | {"cx": 300}}), "several cameras"),
        ('{"name": "head"}', "no 'fx'.*OpenCV"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, text, words):
    (tmp_path / "camera.json").write_text(text)
    with pytest.raises(InputError, match=words):
        read_calibration(tmp_path / "camera.json")


@pytest.mark.parametrize(
    "terms",
    [
        {"coeffs": TERMS, "model": "distortion.inverse_brown_conrady"},
        {"coeffs": TERMS, "distortion": "Brown Conrady"},
        {"dist_coeffs": [TERMS]},
        dict(zip(("k1", "k2", "p1", "p2", "k3"), TERMS, strict=True)),
        {"distortion": dict(zip(("k1", "k2", "p1", "p2", "k3"), TERMS, strict=True))},
    ],
)
def test_distortion_is_kept_under_any_of_its_names(tmp_path, terms):
    (tmp_path / "camera.json").write_text(json.dumps(PINHOLE | terms))
    assert read_calibration(tmp_path / "camera.json").camera.distortion == TERMS


@pytest.mark.parametrize("name", ["c.yml", "c.xml", "c.json", "c.npz", "c.mat"])
def test_the_files_of_opencv_numpy_and_matlab_are_read(tmp_path, name):
    path, arrays = tmp_path / name, {"camera_matrix": np.reshape(K, (3, 3)), "dist_coeffs": np.array([TERMS])}
    if path.suffix in (".npz", ".mat"):
        np.savez(path, **arrays) if path.suffix == ".npz" else savemat(path, arrays)
    else:
        storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
        for key, value in arrays.items():
            storage.write(key, value)
        storage.release()
    assert read_calibration(path).camera == Camera(*PINHOLE.values(), TERMS)
    path.write_bytes(b"\x89 not that")
    with pytest.raises(InputError, match="fx, fy, cx and cy"):
        read_calibration(path)


def test_an_uncalibrated_camera_info_is_refused():
    with pytest.raises(InputError, match=r"not calibrated \(K\[0\] is 0"):
        decode_calibration(info(k=[0] * 9))


@pytest.mark.parametrize("message", [info(), info(binning_x=2, binning_y=2)], ids=["resized", "binned"])
def test_a_half_size_image_gets_half_the_camera(message):
    assert decode_calibration(message).for_image(320, 240) == Camera(250, 255, 159.5, 119.5)


def test_a_region_of_interest_moves_the_principal_point_before_binning():
    calibration = decode_calibration(info((100, 40, 400, 400), binning_x=2, binning_y=1))
    assert calibration.for_image(200, 400) == Camera(250, 510, 109.5, 199.5)
    assert calibration.cropped and not decode_calibration(info((0, 0, 640, 480))).cropped


def test_camera_info_of_another_aspect_ratio_is_refused():
    with pytest.raises(InputError, match=r"for 640x480.*1280x720"):
        decode_calibration(info()).for_image(1280, 720)


def test_a_raw_image_keeps_its_distortion_and_a_rectified_one_follows_p():
    message = info(d=[-0.2, 0.1, 0, 0, 0], p=[480, 0, 321, 0, 0, 490, 238, 0, 0, 0, 1, 0])
    assert decode_calibration(message).camera.distortion == (-0.2, 0.1, 0, 0, 0)
    assert decode_calibration(message, rectified=True).camera == Camera(480, 490, 321, 238)
    assert is_rectified("/zed/rgb/image_rect_color") and is_rectified("/zed/rgb/color/rect/image")
    assert not is_rectified("/direct/color/image_raw")


@pytest.mark.parametrize("terms", [[0.0, 0, 0, 0], [-0.05, 0.02, -0.01, 0.002]])
def test_a_fisheye_lens_gives_the_rays_of_the_equidistant_model(terms):
    camera = decode_calibration(info(d=terms, distortion_model="equidistant")).camera
    rays = pixel_rays(camera, 640, 480)[:, ::53, ::71].reshape(2, -1).T.astype(float)
    pixels = np.dstack(np.meshgrid(np.arange(0, 640, 71), np.arange(0, 480, 53))).reshape(-1, 2)
    true_pixels = cv2.fisheye.distortPoints(rays[None].copy(), np.reshape(K, (3, 3)), np.array(terms))[0]
    assert np.abs(project(camera, np.column_stack([rays, np.ones(len(rays))])) - true_pixels).max() < 0.05
    assert np.abs(true_pixels - pixels).max() < 1
