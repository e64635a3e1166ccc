"""The library's pipeline in a node, and the topics of its stages."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gestalt_perception.io.messages.fields import Message
from gestalt_perception.io.messages.stages import LINKS, Link
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.pipeline import Pipeline, Stages
from gestalt_perception.ros.compiling import load_kernels
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.transport.endpoints import Output
from gestalt_perception.ros.transport.handover import Parcel
from gestalt_perception.types import Array, Frame

Pixel = tuple[float, float]


class LivePipeline:
    """A pipeline that follows the node's parameters, and can publish these `links`."""

    def __init__(self, node: BaseNode[NodeParams], warm_up: Callable[[], None], links: Sequence[Link] = ()) -> None:
        self._node = node
        # Where two nodes remap these differently, the topics must carry the stages.
        self.wiring = [node.resolve_topic_name(topic) for link in LINKS for topic in link.topics]
        self._configure(node.params)
        node.on_params.insert(0, self._configure)  # first, as it refuses files that cannot be read
        load_kernels(warm_up, node.get_logger().info)
        self._outputs = {topic: Output(node, topic, kind) for link in links for topic, kind in link.topics.items()}

    def start(self, frame: Frame, masks: Array | None = None, at: Pixel | None = None) -> Stages:
        """The stages of a frame. Each runs when it is first read, and is timed for the diagnostics."""
        return Stages(self.pipeline, frame, at, masks, self._node.health.stage)

    def publish(self, links: Sequence[Link], stages: Stages, header: Message, ready: Mapping[str, Any] = {}) -> None:
        """Publish what anyone subscribes to, running the stages that it needs. `ready` messages go as they are."""
        for link in links:
            if wanted := [topic for topic in link.topics if self._outputs[topic].wanted]:
                messages = ready if all(topic in ready for topic in wanted) else link.write(stages, header)
                for topic in wanted:
                    if topic in messages:
                        self._outputs[topic].publish(messages[topic])

    def parcel(self, stages: Stages, header: Message, names: Sequence[str], ticket: str = "") -> Parcel:
        """Run the stages with these names, for the next node. `ticket` is the one that the earlier ones came with."""
        return Parcel(header, self._declared, {name: getattr(stages, name) for name in names}, ticket)

    def resume(self, parcel: Parcel) -> Stages | None:
        """The stages of a parcel; None if they were made with other parameters than this node has."""
        if not parcel.made_with.items() <= self._values.items():
            return None
        stages = self.start(parcel.stages["frame"])
        for name, value in parcel.stages.items():
            setattr(stages, name, value)
        return stages

    def _configure(self, params: NodeParams) -> None:
        self.pipeline = Pipeline(params)
        self._values = {name: value for name, value, _ in params.items()}
        self._declared = {name: self._values[name] for name in self._node.declared}
