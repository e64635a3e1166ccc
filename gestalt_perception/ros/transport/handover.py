"""Stages that go to the next node through shared memory, where that is in reach. Only a ticket goes through DDS.

That spares the later nodes the images' way through DDS, and making the cloud again.
"""

import zlib
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gestalt_perception.io.messages.fields import Message
from gestalt_perception.io.messages.stages import LINKS
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.pipeline import Stages
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.transport.endpoints import Output, subscribe, take_all
from gestalt_perception.ros.transport.shelf import CAN_SHARE, KEPT, Reader, Shelf

_TEXT = "std_msgs/msg/String"
_DEPTH = 32


class Parcel(NamedTuple):
    """Attributes of a frame's `Stages`, and the ticket of the parcel with the rest, if there is one."""

    header: Message
    base_frame: str
    stages: dict[str, Any]
    ticket: str


class Sender:
    """Hands on these attributes of each frame's stages."""

    def __init__(self, node: BaseNode[NodeParams], role: str, names: Sequence[str]) -> None:
        self._output, self._wiring = Output(node, _topic(role), _TEXT), _wiring(node)
        self._names, self._shelf = names, Shelf()
        self._held: deque[Stages] = deque(maxlen=KEPT)  # so that their earlier parcels last as long as ours

    def send(self, stages: Stages, header: Message, ticket: str = "") -> None:
        """Run the stages and send them, if anyone listens. `ticket` is the one that the earlier stages came with."""
        if CAN_SHARE and self._output.wanted:
            made = {name: getattr(stages, name) for name in self._names}
            parcel = Parcel(header, stages.pipeline.params.base_frame, made, ticket)
            self._output.publish({"data": self._wiring + self._shelf.put(parcel)})
            if ticket:
                self._held.append(stages)


class Receiver:
    """The parcels of the node with this role. `wake` is called when there may be some to `take`."""

    def __init__(self, node: BaseNode[NodeParams], role: str, wake: Callable[[], None]) -> None:
        self._node, self._wake, self._wiring = node, wake, _wiring(node)
        self._reader, self._waiting = Reader(), deque[Any](maxlen=_DEPTH)
        self._subscription = subscribe(node, _TEXT, _topic(role), self._on_message, _DEPTH)

    def close(self) -> None:
        """Unsubscribe."""
        self._node.destroy_subscription(self._subscription)

    def take(self) -> list[Parcel]:
        """The frames to work on, each with all that has been made of it, and with its own ticket."""
        messages = [*self._waiting, *take_all(self._subscription)]
        self._waiting.clear()
        tickets = [each.data.removeprefix(self._wiring) for each in messages if each.data.startswith(self._wiring)]
        parcels = [parcel for ticket in self._node.backlog.choose(tickets) if (parcel := self._fetch(ticket))]
        self._node.health.dropped += len(tickets) - len(parcels) if parcels else 0
        return parcels

    def has_lost_a_sender(self) -> bool:
        """Whether a node that parcels came from has ended since the last call."""
        return self._reader.prune()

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
