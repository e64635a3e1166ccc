"""The evaluator node: from the candidates to ranked objects and the target."""

from typing import Any

from gestalt_perception.io.messages.fields import Message
from gestalt_perception.params.nodes import NodeParams, owned_by
from gestalt_perception.pipeline import Stages
from gestalt_perception.ros.compiling import warm_up_evaluator
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.process import run
from gestalt_perception.ros.robot.picker import Picker
from gestalt_perception.ros.stages import LivePipeline, Pixel
from gestalt_perception.ros.transport.upstream import Upstream


class EvaluatorNode(BaseNode[NodeParams]):
    """Rates the candidates, and serves the robot."""

    def __init__(self, **options: Any) -> None:
        super().__init__("evaluator", NodeParams(), owned_by("evaluator"), **options)
        self._pipeline = LivePipeline(self, warm_up_evaluator)
        self._upstream = Upstream(self, "evaluator", self._pipeline, self._process)
        self._picker = Picker(self, self._order, self._explain_no_result)
        self._picker.give_order()

    def explain_silence(self) -> str:
        return self._upstream.explain_silence()

    def _explain_no_result(self) -> str:
        return self._upstream.peers.heard["camera_problem"] or self.health.problem or self.explain_silence()

    def _order(self, awake: bool, at: Pixel | None) -> None:
        self._upstream.peers.heard["awake"] = awake
        self._upstream.peers.share(awake=awake, at=at)

    def _process(self, stages: Stages, header: Message, _: str) -> None:
        self._picker.take(stages, header)


def main() -> int:
    return run(EvaluatorNode)


if __name__ == "__main__":
    raise SystemExit(main())
