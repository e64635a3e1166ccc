"""The attention node: from the camera to the support and the fixations."""

from typing import Any

from gestalt_perception.io.messages.stages import ATTENTION_LINKS
from gestalt_perception.params.nodes import NodeParams, owned_by
from gestalt_perception.ros.compiling import warm_up_attention
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.process import run
from gestalt_perception.ros.stages import LivePipeline
from gestalt_perception.ros.transport.camera import Capture, LiveCamera
from gestalt_perception.ros.transport.handover import Sender
from gestalt_perception.ros.transport.peers import Peers

_MADE = "frame", "masks", "cloud", "support", "fixations"


class AttentionNode(BaseNode[NodeParams]):
    """Chooses the newest frame, hands it on, and finds where to look in it."""

    def __init__(self, **options: Any) -> None:
        super().__init__("attention", NodeParams(), owned_by("attention"), **options)
        self._peers = Peers(self, "attention", self._follow_orders)
        self._pipeline = LivePipeline(self, warm_up_attention, ATTENTION_LINKS)
        self._sender = Sender(self._pipeline.wiring)
        self._peers.share(attention_offer=self._sender.offer)
        self._camera = LiveCamera(self, self._process)
        self._follow_orders()
        self.on_tick.append(lambda: self._peers.share(camera_problem=self.health.problem))

    def explain_silence(self) -> str:
        return self._camera.explain_silence()

    def _follow_orders(self) -> None:
        self._camera.enable(self._peers.heard["awake"])

    def _process(self, capture: Capture) -> None:
        stages = self._pipeline.start(capture.frame, capture.masks, self._peers.heard["at"])
        if self._sender.wanted:
            self._sender.send(self._pipeline.parcel(stages, capture.header, _MADE))
        self._pipeline.publish(ATTENTION_LINKS, stages, capture.header, capture.unchanged)
        self.health.answered(capture.header)


def main() -> int:
    return run(AttentionNode)


if __name__ == "__main__":
    raise SystemExit(main())
