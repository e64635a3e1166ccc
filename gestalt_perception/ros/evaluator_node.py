"""The evaluator node: from the candidates to ranked objects and the target."""

from typing import Any

from gestalt_perception.io.messages.stages import read_fixations, read_segmenter, read_support
from gestalt_perception.ros import topics
from gestalt_perception.ros.later import LaterNode, Messages
from gestalt_perception.ros.picker import Picker
from gestalt_perception.ros.process import run
from gestalt_perception.ros.stage import Pixel


class EvaluatorNode(LaterNode):
    """Rates the candidates, and serves the robot."""

    def __init__(self, **options: Any) -> None:
        # The frame alone does not wake it: that is when attention and the segmenter both need a core.
        super().__init__("evaluator", [topics.FRAME | topics.ATTENTION, topics.SEGMENTER], {}, **options)
        self._picker = Picker(self, self._order)
        self._picker.give_order()

    def explain_no_result(self) -> str:
        return self.heard["camera_problem"] or super().explain_no_result()

    def process(self, messages: Messages) -> None:
        cloud = self.cloud(messages)
        with self.health.stage("evaluate"):
            support, fixations = read_support(messages), read_fixations(messages["fixations"])
            result = self.pipeline.evaluate(cloud, support, fixations, *read_segmenter(messages))
        self._picker.take(result, messages["frame/color"])

    def _order(self, awake: bool, at: Pixel | None) -> None:
        self.heard["awake"] = awake
        self.share(awake=awake, at=at)


def main() -> int:
    return run(EvaluatorNode)


if __name__ == "__main__":
    raise SystemExit(main())
