"""The work of the earlier nodes, as it arrives at the segmenter or the evaluator."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gestalt_perception.io.encodings import stamp_ns
from gestalt_perception.io.messages import fields
from gestalt_perception.io.messages.fields import Message
from gestalt_perception.io.messages.stages import Link, frame_links, read_frame
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.pipeline import Stages
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.stages import LivePipeline
from gestalt_perception.ros.transport.join import Join
from gestalt_perception.ros.transport.peers import Peers


class Step(NamedTuple):
    """Links that are published together, and the stage that can be run once they are in, while more is on its way."""

    links: Sequence[Link]
    then: str = ""


class Upstream:
    """Calls `on_whole` with the stages and the header of each frame of which all `steps` have come.

    `steps` gives them for the node's parameters, or none if the node has nothing to do. The frame comes with the first.
    """

    def __init__(
        self,
        node: BaseNode[NodeParams],
        role: str,
        pipeline: LivePipeline,
        steps: Callable[[NodeParams], Sequence[Step]],
        on_whole: Callable[[Stages, Message], None],
    ) -> None:
        self._node, self._pipeline, self._make_steps, self._on_whole = node, pipeline, steps, on_whole
        self._bursts: list[dict[str, str]] = []
        self._join = Join(node, [], self._wake)
        self._configure(node.params)
        node.on_params.append(self._configure)
        self.peers = Peers(node, role, self._wake)

    def explain_silence(self) -> str:
        """Why no frames come; empty if none are expected."""
        is_expected = self._steps and self.peers.heard["awake"]
        return self._join.explain_silence() or ("no frames come from earlier nodes" if is_expected else "")

    def _configure(self, params: NodeParams) -> None:
        self._steps = self._make_steps(params)
        self._source: Any = None  # the colour message of the frame in hand
        links = [[*(() if i else frame_links(params)), *step.links] for i, step in enumerate(self._steps)]
        bursts = [{topic: kind for link in burst for topic, kind in link.topics.items()} for burst in links]
        if bursts != self._bursts:
            self._join.close()
            self._bursts, self._join = bursts, Join(self._node, bursts, self._wake)

    def _wake(self) -> None:
        count = len(self._steps)
        if not count or not (self._join.due(1) and self.peers.all_met):
            return
        while messages := self._join.due(count):
            color = messages["frame/color"]
            self._node.health.dropped += self._join.release(stamp_ns(color))
            self._on_whole(self._advance(messages, count), fields.header(stamp_ns(color), color.header.frame_id))
        for done in range(count - 1, 0, -1):
            if messages := self._join.due(done):
                stages = self._advance(messages, done)
                if then := self._steps[done - 1].then:
                    getattr(stages, then)
                return

    def _advance(self, messages: dict[str, Any], done: int) -> Stages:
        """The stages of these messages' frame, with what its first steps have brought."""
        if messages["frame/color"] is not self._source:
            self._stages = self._pipeline.start(*read_frame(messages, self._node.params.base_frame))
            self._source, self._read = messages["frame/color"], 0
        for step in self._steps[self._read : done]:
            for link in step.links:
                link.read(messages, self._stages)
        self._read = max(self._read, done)
        return self._stages
