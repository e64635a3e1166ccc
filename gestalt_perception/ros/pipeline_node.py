"""The pipeline node: all three stages in one process."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from gestalt_perception.ros import topics
from gestalt_perception.ros.camera import Capture, LiveCamera
from gestalt_perception.ros.picker import Picker
from gestalt_perception.ros.process import run
from gestalt_perception.ros.stage import Pixel, StageNode, header_of
from gestalt_perception.segmentation import Scene
from gestalt_perception.types import Cloud, Fixations, Support


class _Started(NamedTuple):
    capture: Capture
    cloud: Cloud
    support: Support
    fixations: Fixations
    scene: Future[Scene]


class PipelineNode(StageNode):
    """Has the topics, services and parameters of the three nodes, without the hops between them.

    A second thread makes the superpixels, so that a frame that takes longer than the camera's period overlaps the next.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__("pipeline", topics.FRAME | topics.ATTENTION | topics.SALIENCY | topics.SEGMENTER, **options)
        self._at: Pixel | None = None
        self._started: _Started | None = None
        self._worker = ThreadPoolExecutor(1)
        self._described = self.create_guard_condition(self._on_described)
        self._picker = Picker(self, self._order)
        self._camera = LiveCamera(self, self._start)
        self._picker.give_order()

    def explain_silence(self) -> str:
        return self._camera.explain_silence()

    def destroy_node(self) -> Any:
        self._worker.shutdown()
        return super().destroy_node()

    def _order(self, awake: bool, at: Pixel | None) -> None:
        self._camera.enable(awake)
        self._at = at

    def _start(self, capture: Capture) -> None:
        with self.health.stage("prepare"):
            cloud = self.pipeline.prepare(capture.frame)
        with self.health.stage("support"):
            support = self.pipeline.find_support(cloud)
        scene = self._worker.submit(self._describe, cloud, support)
        scene.add_done_callback(lambda _: self._described.trigger())
        with self.health.stage("attend"):
            fixations = self.pipeline.attend(cloud, support, self._at)
        earlier, self._started = self._started, _Started(capture, cloud, support, fixations, scene)
        if earlier:
            self._finish(earlier)

    def _describe(self, cloud: Cloud, support: Support) -> Scene:
        with self.health.stage("describe"):
            return self.pipeline.describe(cloud, support)

    def _on_described(self) -> None:
        if (started := self._started) and started.scene.done():
            self._started = None
            with self.health.guard(), self.pace.working():
                self._finish(started)

    def _finish(self, started: _Started) -> None:
        (capture, cloud, support, fixations, _), scene = started, started.scene.result()
        with self.health.stage("segment"):
            candidates = self.pipeline.segment(cloud, scene, fixations)
        with self.health.stage("evaluate"):
            result = self.pipeline.evaluate(cloud, support, fixations, scene.superpixels(), candidates)
        self._picker.take(result, capture.color)
        header = header_of(capture.color)
        self.publish_frame(capture)
        self.publish_support(support, header)
        self.publish_attention(cloud, support, fixations, header)
        self.publish_segments(scene, candidates, header)
        self.health.answered(capture.color.header)


def main() -> int:
    return run(PipelineNode)


if __name__ == "__main__":
    raise SystemExit(main())
