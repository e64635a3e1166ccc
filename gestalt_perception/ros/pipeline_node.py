"""The pipeline node: all three stages in one process."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from gestalt_perception.io.messages.stages import LINKS
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.pipeline import Stages
from gestalt_perception.ros.compiling import warm_up_stages
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.process import run
from gestalt_perception.ros.robot.picker import Picker
from gestalt_perception.ros.stages import LivePipeline, Pixel
from gestalt_perception.ros.transport.camera import Capture, LiveCamera


class _Started(NamedTuple):
    capture: Capture
    stages: Stages
    described: Future


class PipelineNode(BaseNode[NodeParams]):
    """Has the topics, services and parameters of the three nodes, without the hops between them.

    A second thread makes the superpixels, so that a frame that takes longer than the camera's period overlaps the next.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__("pipeline", NodeParams(), **options)
        self._at: Pixel | None = None
        self._started: _Started | None = None
        self._worker = ThreadPoolExecutor(1)
        self.on_destroy.append(self._worker.shutdown)
        self._described = self.create_guard_condition(self._on_described)
        self._pipeline = LivePipeline(self, warm_up_stages, LINKS)
        self._picker = Picker(self, self._order, lambda: self.health.problem or self.explain_silence())
        self._camera = LiveCamera(self, self._start)
        self._picker.give_order()

    def explain_silence(self) -> str:
        return self._camera.explain_silence()

    def _order(self, awake: bool, at: Pixel | None) -> None:
        self._camera.enable(awake)
        self._at = at

    def _start(self, capture: Capture) -> None:
        stages = self._pipeline.start(capture.frame, capture.masks, self._at)
        _ = stages.support  # which both threads need
        described = self._worker.submit(lambda: stages.scene)
        described.add_done_callback(lambda _: self._described.trigger())
        _ = stages.fixations
        earlier, self._started = self._started, _Started(capture, stages, described)
        if earlier:
            self._finish(earlier)

    def _on_described(self) -> None:
        if (started := self._started) and started.described.done():
            self._started = None
            with self.health.guard(), self.backlog.working():
                self._finish(started)

    def _finish(self, started: _Started) -> None:
        capture, stages, described = started
        described.result()
        self._picker.take(stages, capture.header)
        self._pipeline.publish(LINKS, stages, capture.header, capture.unchanged)


def main() -> int:
    return run(PipelineNode)


if __name__ == "__main__":
    raise SystemExit(main())
