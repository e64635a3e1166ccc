"""Telling a live camera from a hung driver, which repeats one frame with its old stamp. This needs no rclpy."""

_FRESH_NS = 10**9
PROBATION = 1.5  # seconds that a first frame with an old stamp waits to be repeated or followed


class StampWatch:
    """An old stamp proves nothing, since the camera may be on another clock. That the stamps change does."""

    def __init__(self) -> None:
        self._last: int | None = None
        self._changes = 0

    def resume(self) -> None:
        """After a time without listening, the camera must prove itself anew."""
        self._changes = 0

    def is_repeat(self, stamp_ns: int, now_ns: int) -> bool:
        """Take note of a frame, and return whether it is the last one again. A simulated clock may stand still."""
        is_repeat = stamp_ns == self._last != now_ns
        self._last, self._changes = stamp_ns, self._changes + (not is_repeat)
        return is_repeat

    def vouches_for(self, stamp_ns: int, now_ns: int, waited: float) -> bool:
        """Whether a frame that came `waited` seconds ago, and has not been repeated, may be used."""
        return self._changes > 1 or abs(now_ns - stamp_ns) < _FRESH_NS or waited > PROBATION
