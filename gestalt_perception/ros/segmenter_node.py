"""The segmenter node: from the fixations to superpixels and candidates."""

from typing import Any

from gestalt_perception.io.messages.stages import read_fixations, read_support
from gestalt_perception.ros import topics
from gestalt_perception.ros.later import LaterNode, Messages
from gestalt_perception.ros.process import run
from gestalt_perception.ros.stage import header_of
from gestalt_perception.segmentation import Scene


class SegmenterNode(LaterNode):
    """Grows segments from the fixations."""

    def __init__(self, **options: Any) -> None:
        super().__init__("segmenter", [topics.FRAME, topics.SUPPORT, topics.FIXATIONS], topics.SEGMENTER, **options)

    def work_ahead(self) -> None:
        if frames := self.join.due([*topics.FRAME, *topics.SUPPORT]):
            self._scene(frames[0])
        else:
            super().work_ahead()

    def process(self, messages: Messages) -> None:
        cloud, scene = self.cloud(messages), self._scene(messages)
        with self.health.stage("segment"):
            candidates = self.pipeline.segment(cloud, scene, read_fixations(messages["fixations"]))
        with self.health.stage("publish"):
            self.publish_segments(scene, candidates, header_of(messages["frame/color"]))

    def _scene(self, messages: Messages) -> Scene:
        cloud = self.cloud(messages)
        return self.once("describe", messages, lambda: self.pipeline.describe(cloud, read_support(messages)))


def main() -> int:
    return run(SegmenterNode)


if __name__ == "__main__":
    raise SystemExit(main())
