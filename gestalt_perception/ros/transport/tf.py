"""The robot's frames, from tf2_ros."""

import time
from importlib.util import find_spec
from typing import Any

from rclpy.time import Time
from ruamel.yaml import YAML

from gestalt_perception.io.transforms import link_of, matrix_of
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.transport.endpoints import Gate, take_all
from gestalt_perception.types import Array, InputError

_QUEUE = 2000  # messages of /tf that may wait between two updates


class Tf:
    """Listens from the first `look_up` on. /tf does not wake the node: its messages wait for an `update`."""

    def __init__(self, node: BaseNode) -> None:
        self.is_installed = find_spec("tf2_ros") is not None
        self._node = node
        self._listener: Any = None
        self._subscriptions: list[Any] = []
        self._started = 0.0
        node.on_tick.append(self.update)

    def look_up(self, target: str, source: str, stamp_ns: int) -> Array:
        """The 4×4 that takes points from `source` to `target` at this stamp; at 0, the latest."""
        missing = f"there is no transform from {source!r} to {target!r}"
        if not self.is_installed:
            raise InputError(f"{missing}: tf2_ros is missing")
        import tf2_ros

        self.listen()
        try:
            found = self._buffer.lookup_transform(target.lstrip("/"), source.lstrip("/"), Time(nanoseconds=stamp_ns))
        except tf2_ros.TransformException as error:
            raise InputError(f"{missing}: {str(error).strip()}") from None
        link = link_of(found.transform, target, source)
        return matrix_of(link.translation, link.rotation)

    def listen(self) -> float:
        """Start to listen, if tf2_ros is there. Return for how many seconds that has gone on."""
        if self.is_installed and not self._listener:
            import tf2_ros

            before, gate = {*self._node.subscriptions, *self._node.waitables}, Gate(open=False)
            self._buffer = tf2_ros.Buffer()
            self._listener = tf2_ros.TransformListener(self._buffer, self._node, qos=_QUEUE)
            self._subscriptions = [each for each in self._node.subscriptions if each not in before]
            # Their event handlers too: with one of those in its wait set, the executor spins while a message waits.
            for entity in (*self._subscriptions, *(set(self._node.waitables) - before)):
                entity.callback_group = gate
                gate.add_entity(entity)
            self._started = time.monotonic()
        return time.monotonic() - self._started

    def stop(self) -> None:
        """Stop listening."""
        if self._listener:
            self._listener.unregister()
        self._listener, self._subscriptions = None, []

    def update(self) -> None:
        """Take in the transforms that have come."""
        for subscription in self._subscriptions:
            for message in take_all(subscription):
                subscription.callback(message)

    def forget(self) -> None:
        """Drop all but the static transforms, as time has gone back."""
        if self._listener:
            self._buffer.clear()

    def frames(self) -> set[str]:
        """The names of the frames that have a parent."""
        return (
            set(map(str, YAML(typ="safe").load(self._buffer.all_frames_as_yaml()) or ())) if self._listener else set()
        )
