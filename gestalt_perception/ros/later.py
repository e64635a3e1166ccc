"""The nodes after attention. Each starts on a frame as its parts come, while the earlier nodes are still at work."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from gestalt_perception.io.encodings import decode_frame, stamp_ns
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.ros import topics
from gestalt_perception.ros.chain import ChainNode
from gestalt_perception.ros.join import Join
from gestalt_perception.types import Cloud

T = TypeVar("T")
Messages = Mapping[str, Any]  # of one frame, by topic


class LaterNode(ChainNode):
    """A node that reads attention's frame and more. It wakes once for each of the `bursts` of topics."""

    def __init__(
        self, role: str, bursts: Sequence[Mapping[str, str]], outputs: Mapping[str, str], **options: Any
    ) -> None:
        self._source: Any = None  # the colour message of the frame in hand
        self._made: dict[str, Any] = {}  # for that frame, by stage
        super().__init__(role, outputs, **options)
        self.join = Join(self, bursts, self._wake)

    def process(self, messages: Messages) -> None:
        """Do this node's work on a frame that is whole."""
        raise NotImplementedError

    def work_ahead(self) -> None:
        """Do what can be done for a frame that is not yet whole."""
        if frames := self.join.due(list(topics.FRAME)):
            self.cloud(frames[0])

    def cloud(self, messages: Messages) -> Cloud:
        """The frame at working resolution."""
        info, color, depth = (messages[topic] for topic in topics.FRAME)
        return self.once("prepare", messages, lambda: self.pipeline.prepare(decode_frame(color, depth, info)))

    def once(self, stage: str, messages: Messages, make: Callable[[], T]) -> T:
        """What `make` gives for this frame, which is kept until the next one."""
        if messages["frame/color"] is not self._source:
            self._source, self._made = messages["frame/color"], {}
        if stage not in self._made:
            with self.health.stage(stage):
                self._made[stage] = make()
        return self._made[stage]

    def configure(self, params: NodeParams) -> None:
        super().configure(params)
        self._made.clear()

    def explain_silence(self) -> str:
        return self.join.explain_silence() or ("no frames come from earlier nodes" if self.heard["awake"] else "")

    def _wake(self) -> None:
        while frames := self.join.due():
            messages = frames[0]
            color = messages["frame/color"]
            self.health.dropped += self.join.release(stamp_ns(color))
            self.process(messages)
            self.health.answered(color.header)
        self.work_ahead()
