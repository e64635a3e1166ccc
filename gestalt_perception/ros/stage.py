"""What the four RGB-D nodes share: the pipeline, and the stages with their outputs."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from gestalt_perception.io.encodings import stamp_ns
from gestalt_perception.io.messages import fields, stages
from gestalt_perception.io.messages.fields import Message
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.ros import topics
from gestalt_perception.ros.camera import Capture
from gestalt_perception.ros.compiling import load_kernels, warm_up_stages
from gestalt_perception.ros.node import BaseNode, Output
from gestalt_perception.segmentation import Scene
from gestalt_perception.types import Candidates, Cloud, Fixations, Support

Pixel = tuple[float, float]


def header_of(message: Any) -> Message:
    """The header that every output of this message's frame carries."""
    return fields.header(stamp_ns(message), message.header.frame_id)


class StageNode(BaseNode[NodeParams]):
    """A node with a warm pipeline and these `outputs`, which map topics to types."""

    def __init__(self, name: str, outputs: Mapping[str, str], **options: Any) -> None:
        super().__init__(name, NodeParams(), **options)
        self.pipeline = Pipeline(self.params)
        load_kernels(warm_up_stages, self.get_logger().info)
        self._outputs = {topic: Output(self, topic, kind) for topic, kind in outputs.items()}

    def configure(self, params: NodeParams) -> None:
        self.pipeline = Pipeline(params)
        super().configure(params)

    def explain_no_result(self) -> str:
        """Why a request has seen no frame."""
        return self.health.problem or self.explain_silence()

    def publish_frame(self, capture: Capture) -> None:
        """Publish the chosen frame under one stamp. Raw images go on as they came; compressed ones, decoded."""
        frame, color, depth = capture
        header = header_of(color)
        depth.header = color.header
        self._publish(
            topics.FRAME,
            lambda: {
                "frame/camera_info": fields.camera_info(
                    frame.camera, frame.depth.shape[1], frame.depth.shape[0], header
                ),
                "frame/color": color if hasattr(color, "encoding") else fields.image(frame.color, "rgb8", header),
                "frame/depth": depth if hasattr(depth, "encoding") else fields.depth_image(frame.depth, header),
            },
        )

    def publish_support(self, support: Support, header: Message) -> None:
        """Publish the support."""
        self._publish(topics.SUPPORT, lambda: stages.support_messages(support, header))

    def publish_attention(self, cloud: Cloud, support: Support, fixations: Fixations, header: Message) -> None:
        """Publish the fixations and the saliency map."""

        def saliency() -> dict[str, Message]:
            return {"saliency": fields.image(self.pipeline.saliency(cloud, support), "32FC1", header)}

        self._publish(topics.FIXATIONS, lambda: {"fixations": stages.fixations_table(fixations, header)})
        self._publish(topics.SALIENCY, saliency)

    def publish_segments(self, scene: Scene, candidates: Candidates, header: Message) -> None:
        """Publish the superpixel graph and the candidates."""
        self._publish(topics.SEGMENTER, lambda: stages.segmenter_messages(scene, candidates, header))

    def _publish(self, names: Iterable[str], build: Callable[[], Mapping[str, Any]]) -> None:
        if wanted := [name for name in names if self._outputs[name].wanted]:
            messages = build()
            for name in wanted:
                self._outputs[name].publish(messages[name])
