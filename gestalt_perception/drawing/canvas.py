"""Lines in space and captions, on a picture of a frame at any size."""

import textwrap
from collections.abc import Sequence

import cv2
import numpy as np

from gestalt_perception.geometry.projection import project
from gestalt_perception.types import Array, Frame

Color = Sequence[int]
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_NEAREST = 0.01  # metres in front of the camera
_SHIFTS = (0, 1, -1, 2, -2)  # of a caption whose place is taken, in lines


class Canvas:
    """Draws on `picture` in place. Strokes and letters grow with it, and all stand on black, so any ground will do."""

    def __init__(self, picture: Array, frame: Frame | None = None) -> None:
        self.picture = picture
        height, width = picture.shape[:2]
        if frame:
            self._camera = frame.camera.scaled(width / frame.depth.shape[1], height / frame.depth.shape[0])
        self._zoom = max(1.0, width / 640)
        self._size, self._line = 0.4 * self._zoom, round(13 * self._zoom)
        self._taken = np.zeros((height, width), np.bool_)

    def lines(self, segments: Array, color: Color, thickness: int = 1, edged: bool = True) -> None:
        """Draw those of the (n, 2, 3) segments that lie in front of the camera. Captions keep off thick ones."""
        pixels = project(self._camera, segments[(segments[..., 2] > _NEAREST).all(axis=1)]).reshape(-1, 2, 2)
        ends, width = list(np.rint(pixels.clip(-1e5, 1e5)).astype(np.int32)), round(thickness * self._zoom)
        if edged:
            cv2.polylines(self.picture, ends, False, BLACK, width + 2, cv2.LINE_AA)
        cv2.polylines(self.picture, ends, False, color, width, cv2.LINE_AA)
        if thickness > 1:
            cv2.polylines(self._taken.view(np.uint8), ends, False, (1,), width)

    def cross(self, point: Array, color: Color) -> None:
        """Mark a point of the optical frame."""
        if point[2] < _NEAREST:
            return
        (u, v), size = map(round, project(self._camera, point)[0].tolist()), round(10 * self._zoom)
        for shade, width in ((BLACK, 4), (color, 2)):
            cv2.drawMarker(self.picture, (u, v), shade, cv2.MARKER_TILTED_CROSS, size, width, cv2.LINE_AA)
        self._taken[max(v - size // 2, 0) : max(v + size // 2, 0), max(u - size // 2, 0) : max(u + size // 2, 0)] = True

    def label(self, text: str, points: Array, color: Color) -> bool:
        """Write on the thing that has these points, or under it if it is small. Return whether there was room."""
        pixels = project(self._camera, points[:: len(points) // 100 + 1])
        (u, v), (top, bottom) = pixels.mean(axis=0), (pixels[:, 1].min(), pixels[:, 1].max())
        height = self._line * (text.count("\n") + 1)
        v = v if bottom - top > 3 * height else bottom + height / 2 + 2
        return self.text(text, round(u), round(v), color, may_cover=False)

    def text(self, text: str, u: int, v: int, color: Color = WHITE, may_cover: bool = True) -> bool:
        """Write lines of text around a pixel, or just above or below if that is free. Return whether it was."""
        lines, (rows, columns) = text.split("\n"), self._taken.shape
        width, height = max(map(self._width, lines)) + 2, self._line * len(lines)
        left = max(min(u - width // 2, columns - width), 0)
        tops = [max(min(v - height // 2 + shift * self._line, rows - height), 0) for shift in _SHIFTS]
        top = next((top for top in tops if not self._taken[top : top + height, left : left + width].any()), None)
        if top is not None or may_cover:
            self._write(lines, left, tops[0] if top is None else top, width, color, BLACK)
        return top is not None

    def banner(self, text: str, ground: Color) -> None:
        """Write across the top, on as many lines as it takes."""
        columns = self.picture.shape[1]
        lines = textwrap.wrap(text, max(1, int(0.9 * columns * len(text) / self._width(text))))
        self._write(lines, 0, 0, max(map(self._width, lines)) + 4, WHITE, ground)

    def _width(self, line: str) -> int:
        return cv2.getTextSize(line, _FONT, self._size, 1)[0][0]

    def _write(self, lines: list[str], left: int, top: int, width: int, color: Color, ground: Color) -> None:
        area = np.s_[top : top + self._line * len(lines), left : left + width]
        self.picture[area], self._taken[area] = ground, True
        for i, line in enumerate(lines):
            corner = left + 1, top + round((i + 0.77) * self._line)
            cv2.putText(self.picture, line, corner, _FONT, self._size, color, 1, cv2.LINE_AA)


def resized(image: Array, size: tuple[int, int]) -> Array:
    """Labels or depth at another size, with no value mixed."""
    return cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT)
