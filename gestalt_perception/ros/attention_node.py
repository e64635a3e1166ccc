"""The attention node: from the camera to the support and the fixations."""

from typing import Any

from gestalt_perception.ros import topics
from gestalt_perception.ros.camera import Capture, LiveCamera
from gestalt_perception.ros.chain import ChainNode
from gestalt_perception.ros.process import run
from gestalt_perception.ros.stage import header_of


class AttentionNode(ChainNode):
    """Chooses the newest frame, hands it on, and finds where to look in it."""

    def __init__(self, **options: Any) -> None:
        super().__init__("attention", topics.FRAME | topics.ATTENTION | topics.SALIENCY, **options)
        self._camera = LiveCamera(self, self._process)
        self.on_tick.append(lambda: self.share(camera_problem=self.health.problem))
        self.on_heard()

    def on_heard(self) -> None:
        self._camera.enable(self.heard["awake"])

    def explain_silence(self) -> str:
        return self._camera.explain_silence()

    def _process(self, capture: Capture) -> None:
        header = header_of(capture.color)
        with self.health.stage("forward"):
            self.publish_frame(capture)
        with self.health.stage("prepare"):
            cloud = self.pipeline.prepare(capture.frame)
        with self.health.stage("support"):
            support = self.pipeline.find_support(cloud)
            self.publish_support(support, header)  # at once: the segmenter starts on it
        with self.health.stage("attend"):
            fixations = self.pipeline.attend(cloud, support, self.heard["at"])
        with self.health.stage("publish"):
            self.publish_attention(cloud, support, fixations, header)
        self.health.answered(capture.color.header)


def main() -> int:
    return run(AttentionNode)


if __name__ == "__main__":
    raise SystemExit(main())
