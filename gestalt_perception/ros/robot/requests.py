"""The service that answers from a frame captured after the call."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from gestalt_perception.io.messages.fields import Message, spatial_header
from gestalt_perception.io.messages.obstacles import obstacles
from gestalt_perception.io.results import result_to_json
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.transport.stamps import PROBATION
from gestalt_perception.types import Result

# A stamp ahead of the node's clock, or this far behind it, is on another clock and cannot be compared with the call.
_SAME_CLOCK = 60.0
_IN_FLIGHT = 0.5  # seconds that such a frame is taken to have been under way


@dataclass(eq=False)
class Request:
    """A call that waits for its frame."""

    answer: Future  # of (success, message)
    called_ns: int  # on the node's clock
    called: float  # on the steady clock
    last_age: float | None = None  # of the last frame that was too old


class Requests:
    """Serves `request_target`. `on_change` is called when a call starts to wait, and `explain` when no frame came."""

    def __init__(self, node: BaseNode[NodeParams], on_change: Callable[[], None], explain: Callable[[], str]) -> None:
        self._node, self._on_change, self._explain = node, on_change, explain
        self._waiting: list[Request] = []
        node.create_service(Trigger, "request_target", self._serve, callback_group=ReentrantCallbackGroup())
        node.on_tick.append(self._expire)

    @property
    def pending(self) -> bool:
        """Whether a call waits."""
        return bool(self._waiting)

    def due(self, stamp_ns: int) -> list[Request]:
        """The calls that came before the frame with this stamp was captured."""
        now, due = self._node.get_clock().now().nanoseconds, []
        age = (now - stamp_ns) / 1e9
        for request in self._waiting:
            request.called_ns = min(request.called_ns, now)  # the clock may have jumped back
            in_flight = _IN_FLIGHT + PROBATION * (request.last_age is None)  # a camera's first frame may be held back
            is_later = (
                stamp_ns > request.called_ns
                if 0 <= age < _SAME_CLOCK
                else time.monotonic() - request.called > in_flight
            )
            due += [request] * is_later
            request.last_age = age
        return due

    def answer(self, requests: list[Request], result: Result, header: Message) -> None:
        """Give these calls the result as JSON, after a line with the reason if it has no target."""
        if not requests:
            return
        document = result_to_json(result, header["frame_id"]) | {"header": spatial_header(result, header)}
        document["obstacles"] = {
            name: {part: values.round(5).tolist() for part, values in vars(box).items()}
            for name, box in obstacles(result).items()
        }
        message = json.dumps(document) if result.target else f"{_reason(result)}\n{json.dumps(document)}"
        for request in requests:
            self._finish(request, result.target is not None, message)

    async def _serve(self, _: Any, response: Any) -> Any:
        request = Request(
            Future(executor=self._node.executor), self._node.get_clock().now().nanoseconds, time.monotonic()
        )
        self._waiting.append(request)
        self._on_change()
        response.success, response.message = await request.answer
        return response

    def _expire(self) -> None:
        timeout = self._node.params.request_timeout
        for request in [request for request in self._waiting if time.monotonic() - request.called > timeout]:
            if request.last_age is None:
                reason = f"no camera: {self._explain()}"
            else:
                age = f"the last was {request.last_age:.2f} s old"
                reason = f"time-out: no frame from after the call in {timeout:g} s; {age}"
                reason += f"; {cause}" if (cause := self._explain()) else ""
            self._finish(request, False, reason)

    def _finish(self, request: Request, success: bool, message: str) -> None:
        self._waiting.remove(request)
        request.answer.set_result((success, message))
        if executor := self._node.executor:
            executor.wake()


def _reason(result: Result) -> str:
    if result.problem:
        return f"no camera: {' '.join(result.problem.split())}"
    reasons = ", ".join(f"{found.id}: {found.passed_over or 'not the target'}" for found in result.objects)
    return f"no object can be picked ({reasons})" if reasons else "no object in view"
