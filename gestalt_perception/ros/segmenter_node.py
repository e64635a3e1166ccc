"""The segmenter node: from the fixations to superpixels and candidates."""

from typing import Any

from gestalt_perception.io.messages.fields import Message
from gestalt_perception.io.messages.stages import SEGMENTS
from gestalt_perception.params.nodes import NodeParams, owned_by
from gestalt_perception.pipeline import Stages
from gestalt_perception.ros.compiling import warm_up_segmenter
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.process import run
from gestalt_perception.ros.stages import LivePipeline
from gestalt_perception.ros.transport.handover import Sender
from gestalt_perception.ros.transport.upstream import Upstream


class SegmenterNode(BaseNode[NodeParams]):
    """Grows segments from the fixations. It idles while masks from outside take its place."""

    def __init__(self, **options: Any) -> None:
        super().__init__("segmenter", NodeParams(), owned_by("segmenter"), **options)
        self._pipeline = LivePipeline(self, warm_up_segmenter, [SEGMENTS])
        self._sender = Sender(self._pipeline.wiring)
        self._held: Stages | None = None  # so that attention does not write over what our newest parcel goes with
        self._upstream = Upstream(self, "segmenter", self._pipeline, self._process)
        self._offer()
        self.on_tick.append(self._offer)

    def explain_silence(self) -> str:
        return self._upstream.explain_silence()

    def _offer(self) -> None:
        self._upstream.peers.share(segmenter_offer="" if self._upstream.uses_topics else self._sender.offer)

    def _process(self, stages: Stages, header: Message, ticket: str) -> None:
        if ticket and self._sender.wanted:
            self._sender.send(self._pipeline.parcel(stages, header, ("superpixels", "candidates"), ticket))
            self._held = stages
        self._pipeline.publish([SEGMENTS], stages, header)
        self.health.answered(header)


def main() -> int:
    return run(SegmenterNode)


if __name__ == "__main__":
    raise SystemExit(main())
