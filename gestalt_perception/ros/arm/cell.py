"""The simulated arm as a camera for the nodes, and as the robot of the example client."""

import runpy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import Image

from gestalt_perception.io.video import VideoWriter
from gestalt_perception.physics.arm import FILM_RATE, Arm
from gestalt_perception.ros.replay.player import Player
from gestalt_perception.types import Array, InputError

_PERIOD = 0.1  # seconds between frames, while the client waits for an answer


class Cell(Player):
    """Publishes the wrist camera's frames. The video shows the cell beside the nodes' last overlay."""

    def __init__(self, sleep: Callable[[float], None], video: VideoWriter | None) -> None:
        super().__init__(sleep=sleep)
        self._client: dict[str, Any] = runpy.run_path(str(_example()))
        self._video, self._pictures = video, 0
        self._overlay: Array = np.zeros((1, 1, 3), np.uint8)
        self._arm: Arm | None = None
        self.create_timer(_PERIOD, self._send)
        if video:
            self.create_subscription(Image, "overlay", self._keep, 1)

    def clear(self, files: Sequence[Path], rng: np.random.Generator) -> tuple[int, int, str]:
        """Play one round. Return how many objects were cleared, how many there were, and why the client stopped."""
        self._arm = arm = Arm(files, rng, self._film if self._video else None)
        try:
            self._client["call"](self, "reset")
            reason = self._client["clear"](self, arm, self.get_namespace().rstrip("/"))
        except RuntimeError as error:
            raise InputError(str(error)) from None
        return arm.cleared(), arm.objects, reason

    def _send(self) -> None:
        if self._arm:
            self.show(self._arm.frame())

    def _keep(self, image: Image) -> None:
        self._overlay = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)

    def _film(self, picture: Array) -> None:
        assert self._video
        overlay = cv2.resize(self._overlay, picture.shape[1::-1], interpolation=cv2.INTER_AREA)
        self._video.write(np.hstack([picture, overlay]), self._pictures * 10**9 // FILM_RATE)
        self._pictures += 1


def _example() -> Path:
    """The client, in a checkout or under an install prefix."""
    names = ("examples/clear_tote.py", "share/gestalt_perception/examples/clear_tote.py")
    return next(folder / name for folder in Path(__file__).parents for name in names if (folder / name).is_file())
