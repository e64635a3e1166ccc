"""Pictures as a video file."""

from pathlib import Path

import cv2

from gestalt_perception.types import Array, InputError

_CODECS = {".mp4": "mp4v", ".mkv": "mp4v", ".mov": "mp4v", ".avi": "MJPG"}


class VideoWriter:
    """Writes RGB pictures at the size of the first. Call `close` at the end."""

    def __init__(self, path: Path, fps: float) -> None:
        if path.suffix.lower() not in _CODECS:
            raise InputError(f"{path}: a video's name must end in {', '.join(_CODECS)}")
        self._path, self._fps = path, fps
        self._size = (0, 0)
        self._writer = cv2.VideoWriter()

    def write(self, picture: Array) -> None:
        """Add a picture."""
        if not self._writer.isOpened():
            self._size = (picture.shape[1], picture.shape[0])
            self._path.parent.mkdir(parents=True, exist_ok=True)
            codec = int.from_bytes(_CODECS[self._path.suffix.lower()].encode(), "little")
            if not self._writer.open(str(self._path), codec, self._fps, self._size):
                raise InputError(f"OpenCV cannot write the video {self._path}: check the folder, or try .avi")
        self._writer.write(cv2.cvtColor(cv2.resize(picture, self._size), cv2.COLOR_RGB2BGR))

    def close(self) -> None:
        """Finish the file."""
        self._writer.release()
