import re
from pathlib import Path

import numpy as np

from gestalt_perception import group_curves
from gestalt_perception.io.curves import draw_curves
from gestalt_perception.io.encodings import decode_color
from gestalt_perception.io.messages import fields
from gestalt_perception.io.tables import read_table, stacked

ROOT = Path(__file__).parents[2]
KINDS = {"curves": "sensor_msgs/PointCloud2", "curves/overlay": "sensor_msgs/Image"}


def answer(rig, image):
    """The table and the overlay for a colour image."""
    shot, sent = {"color": fields.image(image, "rgb8", fields.header(0, "optical"))}, []
    for topic, kind in KINDS.items():
        rig.listen(topic, kind)
    stamps = rig.until(
        lambda: [stamp for stamp in sent if all(stamp in rig.heard[topic] for topic in KINDS)],
        lambda: sent.append(rig.send(shot)),
    )
    table, overlay = (rig.heard[topic][stamps[0]] for topic in KINDS)
    assert table.header.frame_id == overlay.header.frame_id == "optical"
    return read_table(table), decode_color(overlay)


def test_the_executable_publishes_the_curves_of_the_library(rig, two_boxes):
    color = two_boxes.frame.color
    rig.start("curve_node", "--params-file", ROOT / "config/curves_paper.yaml")
    (rows, overlay), expected = answer(rig, color), group_curves(color, "paper")
    assert len(expected)
    np.testing.assert_array_equal(stacked(rows, "x", "y"), expected.points)
    np.testing.assert_array_equal(np.bincount(rows["curve"]), np.diff(expected.starts))
    for column, values in (("length", expected.lengths), ("energy", expected.energies), ("closed", expected.closed)):
        np.testing.assert_array_equal(rows[column][expected.starts[:-1]], values)
    np.testing.assert_array_equal(overlay, draw_curves(color, expected))

    assert len(answer(rig, color * 0)[0]) == 0
    assert "must not be above" in rig.set("curve_grouper", "edgels.low", 99.0).reason
    assert rig.set("curve_grouper", "min_length", 1e5).successful
    assert len(answer(rig, color)[0]) == 0


def test_the_class_runs_in_a_process_of_the_users_as_the_manual_shows(rig, two_boxes):
    blocks = re.findall(
        r"^```python\n(.*?)^```", (ROOT / "docs/curves.md").read_text("utf-8"), re.DOTALL | re.MULTILINE
    )
    (example,) = (block for block in blocks if "rclpy" in block)
    rig.spawn("own", "-c", example, *rig.ros_args())
    rows, _ = answer(rig, two_boxes.frame.color)
    rig.kill("own")
    np.testing.assert_array_equal(stacked(rows, "x", "y"), group_curves(two_boxes.frame.color, "paper").points)
