"""Pictures as a video file."""

from pathlib import Path

import cv2
import numpy as np

from gestalt_perception.types import Array, InputError

_CODECS = {".mp4": "mp4v", ".mkv": "mp4v", ".mov": "mp4v", ".avi": "MJPG"}
_LEAD = 8  # pictures whose stamps set the frame rate


class VideoWriter:
    """Writes RGB pictures at the size and rate of the first few. Call `close` at the end."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in _CODECS:
            raise InputError(f"{path}: a video's name must end in {', '.join(_CODECS)}")
        self._path = path
        self._size, self._count = (0, 0), 0
        self._waiting: list[tuple[Array, int]] = []
        self._writer = cv2.VideoWriter()

    def write(self, picture: Array, stamp_ns: int) -> None:
        """Add a picture."""
        self._count += 1
        self._waiting.append((picture, stamp_ns))
        if self._writer.isOpened() or len(self._waiting) == _LEAD:
            self._flush()

    def close(self) -> None:
        """Finish the file, and read it back, since OpenCV does not tell when a write fails."""
        if self._waiting:
            self._flush()
        if not self._writer.isOpened():
            return
        self._writer.release()
        video = cv2.VideoCapture(str(self._path))
        count = sum(1 for _ in iter(video.grab, False))
        video.release()
        if count < self._count:
            raise InputError(f"{self._path} holds only {count} of its {self._count} frames: is the disk full?")

    def _flush(self) -> None:
        pictures, stamps = zip(*self._waiting, strict=True)
        self._waiting = []
        if not self._writer.isOpened():
            self._size = (pictures[0].shape[1], pictures[0].shape[0])
            period = np.median(np.diff(stamps)) / 1e9 if len(stamps) > 1 else 1
            rate = round(1 / float(np.clip(period, 1 / 120, 1)), 2)
            codec = int.from_bytes(_CODECS[self._path.suffix.lower()].encode(), "little")
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if not self._writer.open(str(self._path), codec, rate, self._size):
                raise InputError(f"OpenCV cannot write the video {self._path}: check the folder, or try .avi")
        for picture in pictures:
            self._writer.write(cv2.cvtColor(cv2.resize(picture, self._size), cv2.COLOR_RGB2BGR))
