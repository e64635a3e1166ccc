import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gestalt_perception import Camera, Frame, Pipeline
from gestalt_perception.geometry.rotation import rotation_matrix
from gestalt_perception.io.results import result_to_json

RELEASED = Path(__file__).parents[1] / "stored/result_1.json"  # of `two_blocks`, written by release 0.2.0


def two_blocks():
    """Seen from above: one that can be picked, and one that the image border cuts."""
    depth, color = np.full((240, 320), 600, np.uint16), np.full((240, 320, 3), 180, np.uint8)
    depth[100:140, 150:172], color[100:140, 150:172] = 550, (200, 40, 40)
    depth[60:110, :30], color[60:110, :30] = 540, (40, 60, 200)
    return Frame(color, depth, Camera(262.5, 262.5, 159.5, 119.5), 12.5)


def assert_same_layout(old, new, path):
    assert type(new) is type(old), path
    if isinstance(old, dict):
        for key in old:
            assert_same_layout(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list) and old:
        assert isinstance(old[0], dict | list) or len(old) == len(new), path
        for first, second in zip(old, new, strict=False):
            assert_same_layout(first, second, f"{path}[]")


def test_what_a_version_1_result_promised_still_holds():
    old, new = (
        json.loads(RELEASED.read_text()),
        json.loads(json.dumps(result_to_json(Pipeline().process(two_blocks())))),
    )
    assert_same_layout(old, new, "result")
    assert all(new[key] == old[key] for key in ("version", "stamp", "camera", "target"))
    assert new["support"][0]["plane"] == pytest.approx(old["support"][0]["plane"], abs=0.005)
    for before, now in zip(old["objects"], new["objects"], strict=True):
        assert all(now[key] == before[key] for key in ("label", "id", "passed_over", "requested"))
        for key in ("center", "size"):
            assert now["box"][key] == pytest.approx(before["box"][key], abs=0.005)
    before, now = old["objects"][0]["grasp"], new["objects"][0]["grasp"]
    assert now["width"] == pytest.approx(before["width"], abs=0.005)
    axes_before, axes_now = (rotation_matrix(np.array(grasp["orientation"])).T for grasp in (before, now))
    assert abs(axes_before[1] @ axes_now[1]) > 0.95 and axes_before[2] @ axes_now[2] > 0.8


def test_the_grasps_are_listed_best_first():
    first, second = result_to_json(Pipeline().process(two_blocks()))["objects"]
    scores = [grasp["score"] for grasp in first["grasps"]]
    assert len(scores) > 1 and scores == sorted(scores, reverse=True)
    assert (first["grasp"], second["grasps"]) == (first["grasps"][0], [])


def test_with_a_pose_every_place_is_in_the_base_frame():
    pose = np.array([[0, -1, 0, 1], [-1, 0, 0, 2], [0, 0, -1, 0.9], [0, 0, 0, 1]])
    result = Pipeline().process(replace(two_blocks(), pose=pose))
    document, optical = result_to_json(result, "camera"), result_to_json(result.optical, "camera")
    assert (document["frame_id"], optical["frame_id"], document["camera_pose"]) == ("base", "camera", pose.tolist())
    assert document["support"][0]["plane"] == pytest.approx([0, 0, 1, -0.3], abs=0.003)
    assert np.array(document["support"][0]["outline"])[:, 2] == pytest.approx(0.3, abs=0.003)
    assert 0.299 < document["fixations"][0]["point"][2] < 0.361
    found, seen = document["objects"][0], optical["objects"][0]
    assert found["box"]["center"] == pytest.approx([1, 2, 0.325], abs=0.005)
    assert found["centroid"] == pytest.approx([1, 2, 0.35], abs=0.005)
    assert found["grasp"]["position"] == pytest.approx((pose @ [*seen["grasp"]["position"], 1])[:3], abs=1e-4)
    for part in ("box", "grasp"):
        turned, plain = (rotation_matrix(np.array(each[part]["orientation"])) for each in (found, seen))
        assert turned == pytest.approx(pose[:3, :3] @ plain, abs=1e-3)


def test_a_result_without_a_target_says_why():
    frame = two_blocks()
    document = result_to_json(Pipeline().process(replace(frame, depth=frame.depth * 20)))
    assert (document["target"], document["objects"]) == (None, [])
    assert "depth" in document["problem"] and document["why_no_target"] == document["problem"]
    assert (
        result_to_json(Pipeline().process(frame, masks=frame.depth < 0.545))["why_no_target"]
        == "no object can be picked"
    )
