"""Tracking, the result's topics, and what a robot may ask."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from std_srvs.srv import Trigger

from gestalt_perception.io.messages.fields import Message, stamp_of
from gestalt_perception.io.messages.obstacles import PlanningScene
from gestalt_perception.io.messages.results import DETECTIONS, RESULT_TOPICS
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.pipeline import Stages
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.robot.pointing import Pointer
from gestalt_perception.ros.robot.requests import Requests
from gestalt_perception.ros.stages import Pixel
from gestalt_perception.ros.transport.endpoints import Output, subscribe
from gestalt_perception.tracker import Tracker
from gestalt_perception.types import InputError

_ID = "std_msgs/msg/Int32"
_KEPT = 100  # messages that must not be lost: ids, and scenes with their removals
_UNTRACKED = "nothing is remembered while the parameter `track` is false"


class Picker:
    """Takes each result to the robot.

    `order(awake, at)` tells attention whether to work, and where to fixate. `explain` says why no result comes.
    """

    def __init__(
        self, node: BaseNode[NodeParams], order: Callable[[bool, Pixel | None], None], explain: Callable[[], str]
    ) -> None:
        self._node, self._order = node, order
        self._tracker = Tracker()
        self._awake = True
        self._outputs = [(Output(node, name, topic.type), topic.build) for name, topic in RESULT_TOPICS.items()]
        if find_spec("vision_msgs"):
            self._outputs.append((Output(node, "detections", DETECTIONS.type), DETECTIONS.build))
        if find_spec("moveit_msgs"):
            scene = PlanningScene(node.get_namespace().strip("/"))
            self._outputs.append((Output(node, "planning_scene", scene.type, _KEPT), scene.build))
        self._pointer = Pointer(node, self.give_order)
        self._requests = Requests(node, self.give_order, explain)
        node.create_service(Trigger, "skip_target", self._skip_target)
        node.create_service(Trigger, "reset", self._reset)
        subscribe(node, _ID, "choose_id", lambda message: self._by_id(self._tracker.choose, message.data), _KEPT)
        subscribe(node, _ID, "skip_id", lambda message: self._by_id(self._tracker.skip_target, message.data), _KEPT)
        subscribe(node, "std_msgs/msg/Int32MultiArray", "skip_grasp", self._skip_grasp, _KEPT)
        node.on_tick.append(self.give_order)  # which also follows `on_request`

    def take(self, stages: Stages, header: Message) -> None:
        """Finish, track and publish a frame's result, and answer those who wait for it."""
        node = self._node
        with node.health.stage("evaluate"):
            result = stages.result
        pointed = self._pointer.see(result, header["frame_id"])
        due = self._requests.due(stamp_of(header))
        if self._pointer.pending:
            due = []  # the caller means the object that was clicked
        if pointed or due or not node.params.on_request:
            if node.params.track:
                with node.health.stage("track"):
                    self._tracker.pipeline = stages.pipeline
                    result = self._tracker.update(stages.frame, result)
                if due:
                    self._tracker.hand_out()
            with node.health.stage("publish"):
                for output, build in self._outputs:
                    if output.wanted and (message := build(result, header)):
                        output.publish(message)
                self._requests.answer(due, result, header)
        self.give_order()
        node.health.answered(header, result.problem)

    def give_order(self) -> None:
        """Tell attention what is needed now."""
        awake = not self._node.params.on_request or self._requests.pending or self._pointer.pending
        if awake and not self._awake:
            self._node.health.expect_frames()
        self._awake = awake
        self._order(awake, self._pointer.at)

    def _skip_target(self, _: Any, response: Any) -> Any:
        if not self._node.params.track:
            response.message = _UNTRACKED
        elif (skipped := self._tracker.skip_target()) is None:
            response.message = "there is no target to skip"
        else:
            response.success, response.message = True, f"skipped object {skipped}"
        return response

    def _skip_grasp(self, message: Any) -> None:
        if len(message.data) == 2:
            self._by_id(lambda id: self._tracker.skip_target(id, message.data[1]), message.data[0])
        else:
            self._node.get_logger().warning("skip_grasp is ignored: it takes an object's id and its grasp's rank")

    def _by_id(self, act: Callable[[int], object], id: int) -> None:
        try:
            if not self._node.params.track:
                raise InputError(_UNTRACKED)
            if not act(id):
                raise InputError("no object that is remembered has it")
        except InputError as error:
            self._node.get_logger().warning(f"the id {id} is ignored: {error}")

    def _reset(self, _: Any, response: Any) -> Any:
        self._tracker.reset()
        response.success = True
        return response
