"""The shape of a gripper, and those that are known by name."""

import math
from typing import NamedTuple

import numpy as np

from gestalt_perception.types.base import Array

WRIST_LENGTH = 0.05  # of the wrist that is kept free; the rest of the arm is the motion planner's concern


class Gripper(NamedTuple):
    """Sizes in metres. In its own frame it comes in along z, closes along y, and has its tips at the origin."""

    opening: float  # infinite where there is no limit
    finger_length: float  # from the tips, or the cup's lip, to the palm
    finger_width: float  # along x
    finger_thickness: float  # along y, at the tip
    finger_taper: float  # how much thicker a finger is at the palm
    palm_width: float  # along x
    palm_length: float  # along y; never less than the open fingers span
    palm_depth: float  # along z
    wrist_diameter: float
    cup_diameter: float = 0.0  # not 0 for a suction cup, which takes the fingers' place

    def parts(self, opened: float) -> Array:
        """(n, 8, 3) corners of the two fingers or the cup, the palm and the wrist, with the fingers this far apart.

        Corner i lies on the high side in x if i & 1, in y if i & 2, and in z if i & 4.
        """
        inner, palm, wrist = opened / 2, -self.finger_length, -self.finger_length - self.palm_depth
        outer = inner + self.finger_thickness + self.finger_taper
        if self.cup_diameter:
            tools = [_block(self.cup_diameter, self.cup_diameter, palm, 0.0)]
        else:
            finger = _block(self.finger_width, 0.0, palm, 0.0)
            finger[:, 1] = [inner, inner, outer, outer, inner, inner, *[outer - self.finger_taper] * 2]
            tools = [finger[np.arange(8) ^ 2] * (1, -1, 1), finger]
        body = _block(self.palm_width, max(self.palm_length, 2 * outer), wrist, palm)
        return np.array([*tools, body, _block(self.wrist_diameter, self.wrist_diameter, wrist - WRIST_LENGTH, wrist)])


EDGES = np.array([(i, i | bit) for i in range(8) for bit in (1, 2, 4) if not i & bit])  # of a part, by its corners

# Envelopes around the makers' sizes; docs/picking.md gives the sources.
GRIPPERS = {
    "robotiq_2f85": Gripper(0.085, 0.05, 0.022, 0.012, 0.02, 0.075, 0.149, 0.099, 0.075),
    "robotiq_2f140": Gripper(0.14, 0.08, 0.027, 0.012, 0.023, 0.075, 0.21, 0.13, 0.075),
    "panda": Gripper(0.08, 0.046, 0.021, 0.015, 0.013, 0.052, 0.204, 0.06, 0.088),
    "suction": Gripper(math.inf, 0.15, 0.0, 0.0, 0.0, 0.075, 0.075, 0.05, 0.075, 0.03),
}


def _block(width: float, length: float, back: float, front: float) -> Array:
    return np.array([(x * width, y * length, z) for z in (back, front) for y in (-0.5, 0.5) for x in (-0.5, 0.5)])
