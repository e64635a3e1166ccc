"""The work of the earlier nodes, as it arrives at the segmenter or the evaluator."""

from collections.abc import Callable
from typing import Any

from gestalt_perception.io.encodings import stamp_ns
from gestalt_perception.io.messages import fields
from gestalt_perception.io.messages.fields import Message
from gestalt_perception.io.messages.stages import FIXATIONS, SEGMENTS, SUPPORT, Link, frame_links, read_frame
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.pipeline import Stages
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.stages import LivePipeline
from gestalt_perception.ros.transport.handover import Receiver
from gestalt_perception.ros.transport.join import Join
from gestalt_perception.ros.transport.peers import Peers
from gestalt_perception.types import InputError


class Upstream:
    """Calls `on_whole` with the stages, the header and the ticket of each frame that the earlier nodes have finished.

    The stages come as parcels. Where their sender is out of reach or is another program, they come on their topics,
    and without a ticket.
    """

    def __init__(
        self,
        node: BaseNode[NodeParams],
        role: str,
        pipeline: LivePipeline,
        on_whole: Callable[[Stages, Message, str], None],
    ) -> None:
        self._node, self._role, self._pipeline, self._on_whole = node, role, pipeline, on_whole
        self._links: dict[str, list[Link]] = {}
        self._receiver = Receiver(pipeline.wiring, node.from_any_thread(self._on_tickets))
        self._join: Join | None = None
        self._configure(node.params)
        node.on_params.append(self._configure)
        node.on_tick.append(self._choose_way)
        node.on_destroy.append(lambda: self._receiver.follow(""))
        self.peers = Peers(node, role, self._on_state)

    @property
    def uses_topics(self) -> bool:
        """Whether the stages come the slow way."""
        return self._join is not None

    def explain_silence(self) -> str:
        """Why no frames come; empty if none are expected."""
        if missing := self._unpublished():
            return f"nothing publishes {missing[0]}: start the node that does"
        return "no frames come from earlier nodes" if self._links and self.peers.heard["awake"] else ""

    def _unpublished(self) -> list[str]:
        lasts = [self._node.resolve_topic_name([*links[-1].topics][-1]) for links in self._links.values()]
        return [name for name in lasts if not self._node.count_publishers(name)]

    def _configure(self, params: NodeParams) -> None:
        if (links := _earlier_links(self._role, params)) != self._links:
            self._links = links
            self._receiver.follow("")
            self._use_topics(False)

    def _follow_offer(self) -> None:
        self._receiver.follow(self.peers.heard.get(f"{[*self._links][-1]}_offer", "") if self._links else "")
        if self._receiver.is_connected:
            self._use_topics(False)

    def _choose_way(self) -> None:
        self._on_state()
        if self._links and not (self._join or self._receiver.is_connected or self._unpublished()):
            self._use_topics(True)

    def _on_state(self) -> None:
        self._follow_offer()
        self._wake()

    def _on_tickets(self) -> None:
        with self._node.health.guard(), self._node.backlog.working():
            self._wake()

    def _use_topics(self, is_wanted: bool) -> None:
        if is_wanted and not self._join:
            bursts = [dict(pair for link in links for pair in link.topics.items()) for links in self._links.values()]
            self._join = Join(self._node, bursts, self._wake)
        elif self._join and not is_wanted:
            self._join.close()
            self._join = None

    def _wake(self) -> None:
        if not self.peers.have_met(self._links if self._receiver.is_connected else ()):
            return
        health, tickets = self._node.health, self._receiver.tickets()
        health.dropped += len(tickets)
        for ticket in self._node.backlog.choose(tickets):
            if (parcel := self._receiver.fetch(ticket)) and (stages := self._pipeline.resume(parcel)):
                health.dropped -= 1
                with health.guard():
                    self._on_whole(stages, parcel.header, ticket)
        while self._join and (messages := self._join.due()):
            color = messages["frame/color"]
            health.dropped += self._join.release(stamp_ns(color))
            self._on_whole(self._read(messages), fields.header(stamp_ns(color), color.header.frame_id), "")

    def _read(self, messages: dict[str, Any]) -> Stages:
        if (placed := messages.get("frame/pose")) and placed.header.frame_id != self._node.params.base_frame:
            raise InputError(f"base_frame has changed from {placed.header.frame_id!r} since this frame was taken")
        stages = self._pipeline.start(*read_frame(messages))
        for links in self._links.values():
            for link in links:
                link.read(messages, stages)
        return stages


def _earlier_links(role: str, params: NodeParams) -> dict[str, list[Link]]:
    """What the node with this role reads, by the role of its sender. Masks from outside take the segmenter's place."""
    attention = {"attention": [*frame_links(params), SUPPORT, FIXATIONS]}
    if role == "segmenter":
        return {} if params.use_masks else attention
    return attention if params.use_masks else attention | {"segmenter": [SEGMENTS]}
