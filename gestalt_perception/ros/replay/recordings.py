"""What the player plays: bags, frame folders and the simulator, as the fields of camera messages."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gestalt_perception.geometry.rotation import quaternion_of
from gestalt_perception.io.bags import Bag, read_transforms
from gestalt_perception.io.bags.recording import is_bag
from gestalt_perception.io.frames import list_frames, read_frame
from gestalt_perception.io.messages import fields
from gestalt_perception.io.messages.fields import Message
from gestalt_perception.io.transforms import Link, Transforms
from gestalt_perception.ros.drivers import DEFAULT
from gestalt_perception.types import Array, Frame, InputError

RATE = 30.0  # Hz, for frames without stamps
_KEPT = 32  # frames of a folder that stay decoded, for loops
NOISE_SAMPLES = 4
_TF_AHEAD_NS = 2 * 10**9


class Still(NamedTuple):
    """One frame's messages, its recorded stamp if it has one, and TF as it stood then."""

    color: Message
    depth: Message
    info: Message
    stamp_ns: int | None = None
    moving: tuple[Link, ...] = ()
    static: tuple[Link, ...] = ()


Recording = Callable[[], Iterable[Still]]  # each call starts from the beginning


def still(frame: Frame, frame_id: str = "", stamp_ns: int | None = None) -> Still:
    """A frame as rgb8 with 16UC1 depth or, where whole millimetres would lose something, 32FC1.

    Its pose, if it has one, is a link from the frame `base`.
    """
    header = fields.header(0, frame_id or DEFAULT.frame)
    millimetres = np.rint(frame.depth * 1000).clip(0, 2**16 - 1).astype(np.uint16)
    is_exact = np.array_equal(millimetres * np.float32(0.001), frame.depth)
    return Still(
        fields.image(frame.color, "rgb8", header),
        fields.image(millimetres, "16UC1", header) if is_exact else fields.depth_image(frame.depth, header),
        fields.camera_info(frame.camera, frame.depth.shape[1], frame.depth.shape[0], header, frame.cropped),
        stamp_ns,
        () if frame.pose is None else (_link("base", header["frame_id"], frame.pose),),
    )


def recorded(path: Path, topics: tuple[str | None, ...] = (), registered: bool = False) -> Recording:
    """A bag, whose colour, depth and info `topics` may be named, or frame folders."""

    def from_bag() -> Iterator[Still]:
        with Bag(path, *topics, registered=registered) as bag:
            tf = _RecordedTf(path)
            for shot in bag.messages():
                if not shot.lost_pose:
                    yield still(bag.decode(shot), shot.frame_id, shot.time_ns)._replace(**tf.at(shot.time_ns))

    if is_bag(path):
        with Bag(path, *topics, registered=registered) as bag:
            next(bag.frames())  # a bag that cannot be played is reported before the wait for subscribers
        return from_bag
    folders = list_frames(path)
    read = lru_cache(_KEPT if len(folders) <= _KEPT else 0)(lambda folder: still(read_frame(folder)))
    read(folders[0])
    return lambda: map(read, folders)


def simulated(size: tuple[int, int]) -> Recording:
    """The demo's table, with changing sensor noise."""
    from gestalt_perception.simulation import demo_world, render

    world = demo_world()
    stills = [still(render(world, size, seed=seed).frame) for seed in range(NOISE_SAMPLES)]
    return lambda: stills


class _RecordedTf:
    """A bag's TF at each frame. Sampled so, it holds for the frames at whatever pace and stamps they are played."""

    def __init__(self, path: Path) -> None:
        self._messages, self._tree = read_transforms(path), Transforms()
        self._static: dict[str, Link] = {}
        self._parents: dict[str, str] = {}  # of the frames that move
        self._read_ns = 0

    def at(self, stamp_ns: int) -> dict[str, Any]:
        with suppress(InputError):  # damage, which the frames report when they reach it
            while self._read_ns < stamp_ns + _TF_AHEAD_NS and (message := next(self._messages, None)):
                _, is_static, links = message
                for link in links:
                    self._tree.add(link, is_static)
                    if is_static:
                        self._static[link.child] = link
                    else:
                        self._parents[link.child], self._read_ns = link.parent, link.stamp_ns
        moving = []
        for child, parent in self._parents.items():
            with suppress(InputError):  # it was not recorded at that time
                moving.append(_link(parent, child, self._tree.look_up(parent, child, stamp_ns)))
        return {"moving": tuple(moving), "static": tuple(self._static.values())}


def _link(parent: str, child: str, pose: Array) -> Link:
    return Link(parent, child, 0, tuple(pose[:3, 3]), tuple(quaternion_of(pose[:3, :3])))
