import os
import sys
from pathlib import Path

import numpy as np
import pytest

from gestalt_perception import InputError, Pipeline
from gestalt_perception.cli import main
from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.io.clouds import read_cloud
from gestalt_perception.io.images import read_array
from gestalt_perception.io.view import view_geometries


@pytest.fixture
def open3d(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    try:
        import open3d
    except (ImportError, OSError) as error:
        pytest.skip(f"Open3D does not load: {error}")
    return open3d


@pytest.fixture
def cloud(open3d, two_boxes):
    frame = two_boxes.frame
    points = np.dstack([*pixel_rays(frame.camera, 320, 240) * frame.depth, frame.depth]).reshape(-1, 3)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(np.where(points[:, 2:] > 0, points, np.nan)))
    cloud.colors = open3d.utility.Vector3dVector(frame.color.reshape(-1, 3) / 255)
    return cloud


def test_an_organised_pcd_gives_the_labels_of_its_frame(open3d, cloud, two_boxes):
    open3d.io.write_point_cloud("flat.pcd", cloud)
    data = Path("flat.pcd").read_bytes().replace(b"WIDTH 76800\nHEIGHT 1\n", b"WIDTH 320\nHEIGHT 240\n")
    Path("scene.pcd").write_bytes(data)
    assert read_cloud("scene.pcd").rows == 240
    assert main(["segment", "scene.pcd", "--out", "out"]) == 0
    assert np.mean(read_array("out/scene.png") == Pipeline().process(two_boxes.frame).labels) > 0.999


@pytest.mark.parametrize("name", ["scene.ply", "scene.pcd"])
def test_an_unorganised_cloud_gives_a_label_for_each_point_and_a_cloud_for_each_object(open3d, cloud, two_boxes, name):
    open3d.io.write_point_cloud(name, cloud.remove_non_finite_points(), write_ascii=True)
    Path("out").mkdir()
    Path("out/scene.object9.ply").touch()
    assert main(["segment", name, "--out", "out", "--clouds"]) == 0
    labels, truth = np.load("out/scene.labels.npy"), two_boxes.labels[two_boxes.frame.depth > 0]
    assert sorted(file.name for file in Path("out").glob("*.ply")) == ["scene.object1.ply", "scene.object2.ply"]
    for label in (1, 2):
        assert np.bincount(truth[labels == label])[1:].max() > 0.85 * np.sum(labels == label)
        centre = np.asarray(cloud.points)[labels == label].mean(axis=0)
        assert np.allclose(read_cloud(f"out/scene.object{label}.ply").points.mean(axis=0), centre, atol=0.003)


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("name", ["cut.ply", "cut.pcd"])
def test_a_truncated_cloud_is_refused(open3d, cloud, name, text):
    open3d.io.write_point_cloud(name, cloud.remove_non_finite_points(), write_ascii=text)
    os.truncate(name, Path(name).stat().st_size // 2)
    with pytest.raises(InputError, match=r"damaged|truncated"):
        read_cloud(name)


def test_a_cloud_with_opengls_axes_gets_optical_ones(open3d, cloud):
    points = np.array(cloud.remove_non_finite_points().points)
    open3d.io.write_point_cloud("turned.ply", cloud.transform(np.diag([1, -1, -1, 1])))
    assert np.allclose(read_cloud("turned.ply").points, points)


def test_the_view_has_the_scene_and_a_box_for_each_object(open3d, two_boxes):
    result = Pipeline().process(two_boxes.frame)
    scene, *boxes = view_geometries(result)
    assert len(scene.points) == np.count_nonzero(two_boxes.frame.depth)
    assert np.allclose([box.get_center() for box in boxes], [found.box.center for found in result.objects], atol=1e-5)


def test_a_huge_cloud_is_refused_and_a_missing_open3d_is_explained(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    for count, words in ((10**10, "past the limit"), (10, r"extra \[open3d\]")):
        (tmp_path / "a.ply").write_text(f"ply\nformat ascii 1.0\nelement vertex {count}\n")
        with pytest.raises(InputError, match=words):
            read_cloud(tmp_path / "a.ply")
