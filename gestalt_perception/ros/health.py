"""What a node says about itself, on /diagnostics and in the log."""

import time
import traceback
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.time import Time

from gestalt_perception.types import InputError

REPORT_PERIOD = 1.0
SILENCE = 3.0  # seconds without a frame before the reason is looked for
_LOG_PERIOD = 30.0


class Health:
    """Rate, delay, drops and stage times, and the reason why no results come."""

    def __init__(self, node: Node, explain_silence: Callable[[], str]) -> None:
        self.dropped = 0
        self.problem = ""  # empty while all is well
        self._node = node
        self._explain_silence = explain_silence
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._times: deque[tuple[str, float]] = deque()  # which another thread may add to
        self._answered = self._refused = 0
        self._level = DiagnosticStatus.OK
        self._reported = self._active = time.monotonic()
        self._logged: dict[str, float] = {}

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Report whatever goes wrong in the block, so that one bad frame never ends the node."""
        try:
            yield
        except Exception as error:
            if not self._node.context.ok():
                raise
            self._refused += 1
            self._active = time.monotonic()
            self._level = DiagnosticStatus.ERROR
            self.problem = str(error) if isinstance(error, InputError) else f"internal error: {error!r}"
            if self._is_news():
                self._node.get_logger().error(self.problem if isinstance(error, InputError) else traceback.format_exc())

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time the block."""
        start = time.perf_counter()
        yield
        self._times.append((name, time.perf_counter() - start))

    def answered(self, header: Any) -> None:
        """Count the frame with this header as done."""
        delay = self._node.get_clock().now().nanoseconds - Time.from_msg(header.stamp).nanoseconds
        self._times.append(("delay", delay / 1e9))
        self._answered += 1
        self.expect_frames()

    def expect_frames(self) -> None:
        """Forget the last problem, and count silence from now."""
        self._active = time.monotonic()
        self._level, self.problem = DiagnosticStatus.OK, ""

    def tick(self) -> None:
        """Explain a silence, and publish the figures when they are due."""
        now = time.monotonic()
        if now - self._reported < REPORT_PERIOD:
            return
        if now - self._reported > SILENCE:
            self._active = now  # this node was not listening: it was starting, or stalled
        if now - self._active > SILENCE:
            self.problem = self._explain_silence()
            self._level = DiagnosticStatus.WARN if self.problem else DiagnosticStatus.OK
            if self.problem and self._is_news():
                self._node.get_logger().warning(self.problem)
        values = {"rate_hz": self._answered / (now - self._reported), "dropped": self.dropped, "refused": self._refused}
        times = defaultdict(list)
        while self._times:
            name, seconds = self._times.popleft()
            times[f"{name}_ms"].append(1000 * seconds)
        self._publish(values | {name: median(each) for name, each in times.items()})
        self._answered, self._reported = 0, now

    def _publish(self, values: dict[str, float]) -> None:
        status = DiagnosticStatus(
            level=self._level,
            name=self._node.get_fully_qualified_name(),
            hardware_id=self._node.get_namespace(),
            message=self.problem or "ok",
            values=[KeyValue(key=key, value=str(round(value, 2))) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _is_news(self) -> bool:
        """Whether the log has not lately held this kind of problem, whatever the figures in it."""
        now = time.monotonic()
        kind = "".join(filter(str.isalpha, self.problem))
        self._logged = {old: when for old, when in self._logged.items() if now - when < _LOG_PERIOD}
        return self._logged.setdefault(kind, now) == now
