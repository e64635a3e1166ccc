"""The pipeline node: all three stages in one process."""

from typing import Any

from gestalt_perception.ros import topics
from gestalt_perception.ros.camera import Capture, LiveCamera
from gestalt_perception.ros.picker import Picker
from gestalt_perception.ros.process import run
from gestalt_perception.ros.stage import Pixel, StageNode, header_of


class PipelineNode(StageNode):
    """Has the topics, services and parameters of the three nodes, without the hops between them."""

    def __init__(self, **options: Any) -> None:
        super().__init__("pipeline", topics.FRAME | topics.ATTENTION | topics.SALIENCY | topics.SEGMENTER, **options)
        self._at: Pixel | None = None
        self._picker = Picker(self, self._order)
        self._camera = LiveCamera(self, self._process)
        self._picker.give_order()

    def explain_silence(self) -> str:
        return self._camera.explain_silence()

    def _order(self, awake: bool, at: Pixel | None) -> None:
        self._camera.enable(awake)
        self._at = at

    def _process(self, capture: Capture) -> None:
        with self.health.stage("prepare"):
            cloud = self.pipeline.prepare(capture.frame)
        with self.health.stage("attend"):
            support, fixations = self.pipeline.attend(cloud, at=self._at)
        with self.health.stage("segment"):
            superpixels, candidates = self.pipeline.segment(cloud, support, fixations)
        with self.health.stage("evaluate"):
            result = self.pipeline.evaluate(cloud, support, fixations, superpixels, candidates)
        self._picker.take(result, capture.color)
        header = header_of(capture.color)
        self.publish_frame(capture)
        self.publish_attention(cloud, support, fixations, header)
        self.publish_segments(cloud, superpixels, candidates, header)
        self.health.answered(capture.color.header)


def main() -> int:
    return run(PipelineNode)


if __name__ == "__main__":
    raise SystemExit(main())
