"""Stages that go to the next node through shared memory, where that is in reach. Only a ticket goes through DDS.

That spares the later nodes the images' way through DDS, and making the cloud again.
"""

import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from rclpy.qos import QoSProfile, ReliabilityPolicy

from gestalt_perception.io.messages.fields import Message
from gestalt_perception.io.messages.stages import LINKS
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.pipeline import Stages
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.transport.endpoints import Output, subscribe, take_all
from gestalt_perception.ros.transport.shelf import CAN_SHARE, Reader, Shelf

_TEXT = "std_msgs/msg/String"
# Tickets are small and stay on one machine. Acknowledging them would cost as much as sending them.
_QOS = QoSProfile(depth=32, reliability=ReliabilityPolicy.BEST_EFFORT)


class Parcel(NamedTuple):
    """Attributes of a frame's `Stages`, and the ticket of the parcel with the rest, if there is one."""

    header: Message
    base_frame: str
    stages: dict[str, Any]
    ticket: str


class Sender:
    """Hands on these attributes of each frame's stages."""

    def __init__(self, node: BaseNode[NodeParams], role: str, names: Sequence[str]) -> None:
        self._output, self._wiring = Output(node, _topic(role), _TEXT, _QOS), _wiring(node)
        self._names, self._shelf = names, Shelf()
        self._held: Stages | None = None  # so that the earlier parcel of our newest one is not written over

    def send(self, stages: Stages, header: Message, ticket: str = "") -> None:
        """Run the stages and send them, if anyone listens. `ticket` is the one that the earlier stages came with."""
        if not CAN_SHARE:
            self.decline()
        elif self._output.wanted:
            made = {name: getattr(stages, name) for name in self._names}
            parcel = Parcel(header, stages.pipeline.params.base_frame, made, ticket)
            self._output.publish({"data": self._wiring + self._shelf.put(parcel)})
            self._held = stages if ticket else None

    def decline(self) -> None:
        """Say that this frame goes by the topics alone."""
        self._output.publish({"data": ""})


class Receiver:
    """The parcels of the node with this role. `wake` is called when there may be some to `take`."""

    def __init__(self, node: BaseNode[NodeParams], role: str, wake: Callable[[], None]) -> None:
        self.is_cut_off = False  # the last ticket was out of reach
        self._node, self._wake, self._wiring = node, wake, _wiring(node)
        self._reader, self._waiting = Reader(), deque[Any](maxlen=_QOS.depth)
        self._subscription = subscribe(node, _TEXT, _topic(role), self._on_message, _QOS)

    def close(self) -> None:
        """Unsubscribe."""
        self._node.destroy_subscription(self._subscription)

    def take(self) -> Iterator[Parcel]:
        """The frames to work on, each with all that has been made of it, and with its own ticket."""
        messages = [*self._waiting, *take_all(self._subscription)]
        self._waiting.clear()
        chosen = self._node.backlog.choose(messages)
        self._node.health.dropped += 0 if self.is_cut_off else len(messages) - len(chosen)
        for message in chosen:
            try:
                parcel, self.is_cut_off = self._fetch(message.data.removeprefix(self._wiring)), False
            except OSError:
                parcel, self.is_cut_off = None, True
            if parcel:
                yield parcel
            elif not self.is_cut_off:
                self._node.health.dropped += 1

    def has_sender(self) -> bool:
        """Whether any node sends tickets. The memory of those that have ended is let go."""
        self._reader.prune()
        return bool(self._node.count_publishers(self._subscription.topic_name))

    def _fetch(self, ticket: str) -> Parcel | None:
        if not (parcel := self._reader.fetch(ticket)):
            return None
        if parcel.ticket:
            if not (earlier := self._fetch(parcel.ticket)):
                return None
            parcel = earlier._replace(stages=earlier.stages | parcel.stages)
        return parcel._replace(ticket=ticket)

    def _on_message(self, message: Any) -> None:
        self._waiting.append(message)
        with self._node.health.guard(), self._node.backlog.working():
            self._wake()


def _topic(role: str) -> str:
    return f"_tickets/{role}"  # hidden, so that a bag leaves it out


def _wiring(node: BaseNode[NodeParams]) -> str:
    """A mark of the stage topics' names. Where two nodes remap them differently, the topics must carry the stages."""
    names = " ".join(node.resolve_topic_name(topic) for link in LINKS for topic in link.topics)
    return f"{zlib.crc32(names.encode()):08x} "
