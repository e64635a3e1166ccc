"""The curve grouper as a node: a colour image in, a table of curves and an overlay out."""

from collections.abc import Sequence
from typing import Any

from gestalt_perception.curves import CurveParams, Relation, group_curves
from gestalt_perception.io.curves import curves_table, draw_curves
from gestalt_perception.io.encodings import decode_color, stamp_ns
from gestalt_perception.io.messages import fields
from gestalt_perception.params.curves import preset
from gestalt_perception.ros.compiling import load_kernels, warm_up_curves
from gestalt_perception.ros.drivers import DEFAULT
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.process import run
from gestalt_perception.ros.transport.camera_topic import CameraTopic
from gestalt_perception.ros.transport.endpoints import Output


class CurveNode(BaseNode[CurveParams]):
    """Groups the newest image. `params` (or a preset's name) are the defaults of its ROS parameters.

    `relations` vote beside the built-in ones, and `options` are those of `rclpy.node.Node`.
    """

    def __init__(
        self,
        params: CurveParams | str = "default",
        relations: Sequence[Relation] = (),
        name: str = "curve_grouper",
        **options: Any,
    ) -> None:
        super().__init__(name, preset(params), **options)
        self._relations = tuple(relations)
        load_kernels(warm_up_curves, self.get_logger().info)
        self._table = Output(self, "curves", "sensor_msgs/msg/PointCloud2")
        self._overlay = Output(self, "curves/overlay", "sensor_msgs/msg/Image")
        self._images = CameraTopic(self, DEFAULT.color, self._on_images)

    def explain_silence(self) -> str:
        """Why no images come."""
        return self._images.explain_silence()

    def _on_images(self) -> None:
        if not (messages := self._images.take()):
            return
        message = messages[-1]
        self.health.dropped += len(messages) - 1
        with self.health.stage("group"):
            color = decode_color(message)
            curves = group_curves(color, self.params, relations=self._relations)
        with self.health.stage("publish"):
            header = fields.header(stamp_ns(message), message.header.frame_id)
            self._table.publish(curves_table(curves, header))
            if self._overlay.wanted:
                self._overlay.publish(fields.image(draw_curves(color, curves), "rgb8", header))
        self.health.answered(header)


def main() -> int:
    """The executable `curve_node`."""
    return run(CurveNode)


if __name__ == "__main__":
    raise SystemExit(main())
