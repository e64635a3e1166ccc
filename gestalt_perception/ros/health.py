"""What a node says about itself, on /diagnostics and in the log."""

import time
import traceback
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from gestalt_perception.io.messages.fields import Message, stamp_of
from gestalt_perception.types import InputError

REPORT_PERIOD = 1.0
SILENCE = 3.0  # seconds without a frame before the reason is looked for
_LOG_PERIOD = 30.0


class Health:
    """Rate, delay, drops and stage times, and the reason why no results come."""

    def __init__(self, node: Node, explain_silence: Callable[[], str]) -> None:
        self.dropped = self.lost = 0  # frames that were passed over, and messages that never came
        self.problem = ""  # empty while all is well
        self.concerns: list[Callable[[], str]] = []  # each says what is amiss although results may come, if anything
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
            if isinstance(error, InputError):
                self._refuse(str(error))
            else:
                self._refuse(f"internal error: {error!r}", traceback.format_exc())

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time the block."""
        start = time.perf_counter()
        yield
        self._times.append((name, time.perf_counter() - start))

    def answered(self, header: Message, problem: str = "") -> None:
        """Count the frame with this header as done or, if it has a problem, as refused."""
        if problem:
            return self._refuse(problem)
        self._times.append(("delay", (self._node.get_clock().now().nanoseconds - stamp_of(header)) / 1e9))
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
        causes = [cause for cause in (self.problem, *(tell() for tell in self.concerns)) if cause]
        for cause in filter(self._is_news, causes):
            self._node.get_logger().warning(cause)
        level, message = max(self._level, DiagnosticStatus.WARN) if causes else self._level, "; ".join(causes)
        totals = {"dropped": self.dropped, "refused": self._refused, "lost": self.lost}
        values = {"rate_hz": self._answered / (now - self._reported), **totals}
        times = defaultdict(list)
        while self._times:
            name, seconds = self._times.popleft()
            times[f"{name}_ms"].append(1000 * seconds)
        self._publish(level, message, values | {name: median(each) for name, each in times.items()})
        self._answered, self._reported = 0, now

    def _refuse(self, problem: str, details: str = "") -> None:
        self._refused += 1
        self._active, self._level, self.problem = time.monotonic(), DiagnosticStatus.ERROR, problem
        if self._is_news(problem):
            self._node.get_logger().error(details or problem)

    def _publish(self, level: bytes, message: str, values: dict[str, float]) -> None:
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            hardware_id=self._node.get_namespace(),
            message=message or "ok",
            values=[KeyValue(key=key, value=str(round(value, 2))) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _is_news(self, problem: str) -> bool:
        """Whether the log has not lately held this kind of problem, whatever the figures in it."""
        now = time.monotonic()
        kind = "".join(filter(str.isalpha, problem))
        self._logged = {old: when for old, when in self._logged.items() if now - when < _LOG_PERIOD}
        return self._logged.setdefault(kind, now) == now
