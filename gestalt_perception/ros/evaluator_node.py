"""The evaluator node: from the candidates to ranked objects and the target."""

from collections.abc import Mapping
from typing import Any

from gestalt_perception.io.stage_messages import read_attention, read_segmenter
from gestalt_perception.ros import topics
from gestalt_perception.ros.chain import LaterNode
from gestalt_perception.ros.picker import Picker
from gestalt_perception.ros.process import run
from gestalt_perception.ros.stage import Pixel
from gestalt_perception.types import Cloud


class EvaluatorNode(LaterNode):
    """Rates the candidates, and serves the robot."""

    def __init__(self, **options: Any) -> None:
        super().__init__("evaluator", [topics.ATTENTION | topics.SEGMENTER], {}, **options)
        self._picker = Picker(self, self._order)
        self._picker.give_order()

    def explain_no_result(self) -> str:
        return self.heard["camera_problem"] or super().explain_no_result()

    def process(self, cloud: Cloud, messages: Mapping[str, Any]) -> None:
        with self.health.stage("evaluate"):
            result = self.pipeline.evaluate(cloud, *read_attention(messages), *read_segmenter(messages))
        self._picker.take(result, messages["frame/color"])

    def _order(self, awake: bool, at: Pixel | None) -> None:
        self.heard["awake"] = awake
        self.share(awake=awake, at=at)


def main() -> int:
    return run(EvaluatorNode)


if __name__ == "__main__":
    raise SystemExit(main())
