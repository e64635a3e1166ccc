"""The nodes under a live camera: share of frames answered, delay, memory and CPU. It needs Linux's /proc."""

import itertools
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, PointCloud2

from gestalt_perception.evaluation.timing import peak_megabytes
from gestalt_perception.io.encodings import stamp_ns
from gestalt_perception.io.frames import list_frames, read_frame
from gestalt_perception.ros.drivers import DEFAULT, executables
from gestalt_perception.ros.replay.recordings import NOISE_SAMPLES
from gestalt_perception.ros.transport.endpoints import Gate, take_all
from gestalt_perception.ros.transport.profile import PROFILE_VARIABLES
from gestalt_perception.simulation import demo_world, render
from gestalt_perception.tracker import Tracker
from gestalt_perception.types import InputError

_START_TIMEOUT = 300.0  # seconds, with room for compiling
_LIBRARY_FRAMES = 60
_SETTLE, _IDLE = 1.0, 3.0  # seconds
_DISCOVERY = 5.0  # seconds. Fast DDS may block for a third of one on each shared-memory port of a process that joins


class Setup(NamedTuple):
    """What runs, and what the camera sends. `profile` says whether the camera has the shared-memory profile."""

    name: str
    single_process: bool = False
    size: tuple[int, int] = (640, 480)
    profile: bool = True
    rate: float = 30.0
    footage: Path | None = None  # in place of the simulator


class Figures(NamedTuple):
    """One setup's results. CPU is a share of one core; memory and idle CPU are those of the worst node."""

    camera_hz: float
    answered: float  # share of the frames sent
    delay_ms: float  # median, from the stamp to a subscriber's callback for target/pose
    delay_p99_ms: float
    cpu_ms_per_frame: float  # of all nodes together
    cpu_to_library: float  # that, against the library's with tracking on the same frames
    peak_memory_mb: float
    idle_cpu: float  # once the camera has stopped


SETUPS = (
    Setup("three nodes, 640x480, shared-memory profile"),
    Setup("three nodes, 640x480, default transport", profile=False),
    Setup("three nodes, 1280x720", size=(1280, 720)),
    Setup("one node, 640x480", single_process=True),
    Setup("one node, 1280x720", single_process=True, size=(1280, 720)),
)
_ON_REAL_FRAMES = (
    ("three nodes", False, True),
    ("three nodes, default transport", False, False),
    ("one node", True, True),
)


def bench_nodes(seconds: float = 10.0, frames: Sequence[Path] = ()) -> dict[str, Figures]:
    """The figures of every standard setup, and of the nodes on each of these frame folders, by name."""
    real = [
        Setup(f"{name}, {folder.absolute().name}", single_process, profile=profile, footage=folder)
        for folder in frames
        for name, single_process, profile in _ON_REAL_FRAMES
    ]
    return {setup.name: measure(setup, seconds) for setup in (*SETUPS, *real)}


def measure(setup: Setup, seconds: float = 10.0) -> Figures:
    """Start the nodes and a camera, and watch them for this long."""
    # On this machine and in a domain of its own, so that no robot takes these poses for real.
    isolation = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(215 + os.getpid() % 17)}
    if os.environ.get("ROS_DISTRO") == "humble":
        isolation["ROS_LOCALHOST_ONLY"] = "1"
    play = ["play", "--loop", f"--rate={setup.rate}", *([setup.footage] if setup.footage else ["--size", *setup.size])]
    with _environment(isolation), ExitStack() as stack:
        watcher = stack.enter_context(_Watcher(round(setup.rate * (seconds + _DISCOVERY + _SETTLE)) + 100))
        nodes = [stack.enter_context(_running(f".ros.{name}")) for name in executables(setup.single_process)]
        with _running("", *map(str, play), **({} if setup.profile else dict.fromkeys(PROFILE_VARIABLES, ""))) as camera:
            deadline = time.monotonic() + _START_TIMEOUT
            while not watcher.delays:
                if time.monotonic() > deadline or any(process.poll() is not None for process in (*nodes, camera)):
                    raise InputError(f"{setup.name}: the nodes gave no pose")
                watcher.watch(0.2)
            watcher.watch(_DISCOVERY)
            start, cpu = time.time_ns(), _cpu_seconds(nodes)
            watcher.watch(seconds)
            end, cpu = time.time_ns(), _cpu_seconds(nodes) - cpu
            watcher.watch(_SETTLE)
        sent, answered = ({stamp for stamp in stamps if start <= stamp < end} for stamps in watcher.stamps())
        delays = [delay for stamp, delay in watcher.delays.items() if start <= stamp < end] or [np.nan]
        watcher.watch(_SETTLE)
        idle = _cpu_seconds(nodes)
        watcher.watch(_IDLE)
        return Figures(
            len(sent) / seconds,
            len(answered & sent) / max(len(sent), 1),
            float(np.median(delays)),
            float(np.percentile(delays, 99)),
            cpu_ms := 1000 * float(cpu.sum()) / max(len(answered), 1),
            cpu_ms / _library_cpu_ms(setup),
            max(peak_megabytes(node.pid) for node in nodes),
            float((_cpu_seconds(nodes) - idle).max()) / _IDLE,
        )


def _library_cpu_ms(setup: Setup) -> float:
    if setup.footage:
        frames = [read_frame(folder) for folder in list_frames(setup.footage)]
    else:
        frames = [render(demo_world(), setup.size, seed=seed).frame for seed in range(NOISE_SAMPLES)]
    tracker = Tracker()
    tracker.warm_up()
    start = time.process_time()
    for frame in itertools.islice(itertools.cycle(frames), _LIBRARY_FRAMES):
        tracker.update(frame, tracker.pipeline.process(frame))
    return 1000 * (time.process_time() - start) / _LIBRARY_FRAMES


class _Watcher:
    """A client. Only poses wake it, so that it takes little from the cores that it measures."""

    def __init__(self, depth: int) -> None:
        self.delays: dict[int, float] = {}
        self._context = rclpy.Context()
        self._context.init(args=[])
        self._node = node = Node("bench", context=self._context, start_parameter_services=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(node)
        closed = Gate(open=False)
        counted = ((CameraInfo, DEFAULT.info), (PointCloud2, "/gestalt/objects"))
        self._counted = [
            node.create_subscription(*pair, lambda _: None, depth, callback_group=closed) for pair in counted
        ]
        node.create_subscription(PoseStamped, "/gestalt/target/pose", self._on_pose, 10)

    def __enter__(self) -> "_Watcher":
        return self

    def __exit__(self, *_: object) -> None:
        self._node.destroy_node()
        self._context.shutdown()

    def watch(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(left)

    def stamps(self) -> list[list[int]]:
        """Those of the frames sent, and of those answered."""
        return [list(map(stamp_ns, take_all(subscription))) for subscription in self._counted]

    def _on_pose(self, pose: PoseStamped) -> None:
        self.delays[stamp_ns(pose)] = (time.time_ns() - stamp_ns(pose)) / 1e6


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = os.environ.copy()
    os.environ.update(values)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@contextmanager
def _running(module: str, *arguments: str, **environment: str) -> Iterator[subprocess.Popen]:
    command = [sys.executable, "-m", f"gestalt_perception{module}", *arguments, "--ros-args", "--log-level", "error"]
    with subprocess.Popen(command, env=os.environ | environment) as process:
        try:
            yield process
        finally:
            process.terminate()


def _cpu_seconds(processes: list[subprocess.Popen]) -> np.ndarray:
    stats = [Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split() for process in processes]
    return np.array([int(stat[11]) + int(stat[12]) for stat in stats]) / os.sysconf("SC_CLK_TCK")  # user and system
