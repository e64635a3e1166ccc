"""The robot's side of the pipeline: tracking, the result's topics, and the services."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from std_srvs.srv import Trigger

from gestalt_perception.io.messages.results import RESULT_TOPICS, Topic, detections
from gestalt_perception.ros.node import Output
from gestalt_perception.ros.pointing import Pointer
from gestalt_perception.ros.requests import Requests
from gestalt_perception.ros.stage import Pixel, StageNode, header_of
from gestalt_perception.tracker import Tracker
from gestalt_perception.types import Result


class Picker:
    """Takes each result to the robot. `order(awake, at)` tells attention whether to work, and where to fixate."""

    def __init__(self, node: StageNode, order: Callable[[bool, Pixel | None], None]) -> None:
        self._node, self._order = node, order
        self._tracker = Tracker(node.pipeline)
        self._awake = True
        topics = dict(RESULT_TOPICS)
        if find_spec("vision_msgs"):
            topics["detections"] = Topic("vision_msgs/msg/Detection3DArray", detections)
        self._outputs = [(Output(node, name, topic.type), topic.build) for name, topic in topics.items()]
        self._pointer = Pointer(node, self.give_order)
        self._requests = Requests(node, self.give_order)
        node.create_service(Trigger, "skip_target", self._skip)
        node.create_service(Trigger, "reset", self._reset)
        node.on_tick.append(self.give_order)  # which also follows `on_request`

    def take(self, result: Result, image: Any) -> None:
        """Track and publish the result of this image's frame, and answer those who wait for it."""
        node = self._node
        pointed = self._pointer.see(result, image.header.frame_id)
        due = self._requests.due(image)
        if self._pointer.pending:
            due = []  # the caller means the object that was clicked
        if pointed or due or not node.params.on_request:
            with node.health.stage("track"):
                self._tracker.pipeline = node.pipeline
                result = self._tracker.update(result.cloud.frame, result) if node.params.track else result
            with node.health.stage("publish"):
                header = header_of(image)
                for output, build in self._outputs:
                    if output.wanted and (message := build(result, header)):
                        output.publish(message)
                self._requests.answer(due, result, header)
        self.give_order()

    def give_order(self) -> None:
        """Tell attention what is needed now."""
        awake = not self._node.params.on_request or self._requests.pending or self._pointer.pending
        if awake and not self._awake:
            self._node.health.expect_frames()
        self._awake = awake
        self._order(awake, self._pointer.at)

    def _skip(self, _: Any, response: Any) -> Any:
        if not self._node.params.track:
            response.message = "nothing is remembered while the parameter `track` is false"
        elif (skipped := self._tracker.skip_target()) is None:
            response.message = "there is no target to skip"
        else:
            response.success, response.message = True, f"skipped object {skipped}"
        return response

    def _reset(self, _: Any, response: Any) -> Any:
        self._tracker.reset()
        response.success = True
        return response
