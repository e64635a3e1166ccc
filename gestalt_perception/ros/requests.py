"""The service that answers from a frame captured after the call."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from gestalt_perception.io.encodings import stamp_ns
from gestalt_perception.io.messages.fields import Message
from gestalt_perception.io.results import result_to_json
from gestalt_perception.ros.stage import StageNode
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
    """Serves `request_target`. `on_change` is called when a call starts to wait."""

    def __init__(self, node: StageNode, on_change: Callable[[], None]) -> None:
        self._node, self._on_change = node, on_change
        self._waiting: list[Request] = []
        node.create_service(Trigger, "request_target", self._serve, callback_group=ReentrantCallbackGroup())
        node.on_tick.append(self._expire)

    @property
    def pending(self) -> bool:
        """Whether a call waits."""
        return bool(self._waiting)

    def due(self, image: Any) -> list[Request]:
        """The calls that came before this image was captured."""
        now, stamp = self._node.get_clock().now().nanoseconds, stamp_ns(image)
        age = (now - stamp) / 1e9
        for request in self._waiting:
            request.called_ns = min(request.called_ns, now)  # the clock may have jumped back
            request.last_age = age
        if 0 <= age < _SAME_CLOCK:
            return [request for request in self._waiting if stamp > request.called_ns]
        return [request for request in self._waiting if time.monotonic() - request.called > _IN_FLIGHT]

    def answer(self, requests: list[Request], result: Result, header: Message) -> None:
        """Give these calls the result as JSON, or the reason why it has no target."""
        for request in requests:
            if result.target:
                self._finish(request, True, json.dumps({**result_to_json(result), "header": header}))
            else:
                reasons = ", ".join(f"{found.id}: {found.passed_over or 'not the target'}" for found in result.objects)
                self._finish(request, False, f"no object can be picked ({reasons})" if reasons else "no object in view")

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
                reason = f"no camera: {self._node.explain_no_result()}"
            else:
                age = f"the last was {request.last_age:.2f} s old"
                reason = f"time-out: no frame from after the call in {timeout:g} s; {age}"
            self._finish(request, False, reason)

    def _finish(self, request: Request, success: bool, message: str) -> None:
        self._waiting.remove(request)
        request.answer.set_result((success, message))
