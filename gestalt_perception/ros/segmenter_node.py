"""The segmenter node: from the fixations to superpixels and candidates."""

from collections.abc import Mapping
from typing import Any

from gestalt_perception.io.stage_messages import read_attention
from gestalt_perception.ros import topics
from gestalt_perception.ros.chain import LaterNode
from gestalt_perception.ros.process import run
from gestalt_perception.ros.stage import header_of
from gestalt_perception.types import Cloud


class SegmenterNode(LaterNode):
    """Grows segments from the fixations."""

    def __init__(self, **options: Any) -> None:
        super().__init__("segmenter", [topics.ATTENTION], topics.SEGMENTER, **options)

    def process(self, cloud: Cloud, messages: Mapping[str, Any]) -> None:
        with self.health.stage("segment"):
            superpixels, candidates = self.pipeline.segment(cloud, *read_attention(messages))
        with self.health.stage("publish"):
            self.publish_segments(cloud, superpixels, candidates, header_of(messages["frame/color"]))


def main() -> int:
    return run(SegmenterNode)


if __name__ == "__main__":
    raise SystemExit(main())
