"""A rig: node processes in a namespace of their own, a camera that plays at them, and a client. All on real DDS."""

import itertools
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from gestalt_perception import Pipeline
from gestalt_perception.io.encodings import stamp_ns
from gestalt_perception.io.messages import fields
from gestalt_perception.io.messages.results import RESULT_TOPICS
from gestalt_perception.io.tables import read_table
from gestalt_perception.params.nodes import NodeParams, owner
from gestalt_perception.ros.drivers import executables, remappings
from gestalt_perception.simulation import render, table_world

if find_spec("rclpy"):
    import rclpy
    from rcl_interfaces.srv import SetParameters
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.parameter import Parameter
    from std_srvs.srv import Trigger

    from gestalt_perception.ros.transport.convert import message_class, to_ros
    from gestalt_perception.ros.transport.profile import own_profile, shipped_profile

ROOT = Path(__file__).parents[2]
PATIENCE = int(
    os.environ.get("GESTALT_TEST_PATIENCE", 240)
)  # seconds; only a failing test waits this long, and a first run compiles
ROLES = ("color", "depth", "info")
KINDS = {"k": "CameraInfo", "format": "CompressedImage", "fields": "PointCloud2", "encoding": "Image"}
LOST_REPLY = "failed to send response"  # under load, a server may answer before it has discovered a new client
_numbers = itertools.count()


class Rig:
    def __init__(self, context, folder, namespace=None):
        self.namespace = namespace or f"/rig{os.getpid()}_{next(_numbers)}"
        self.topics = {role: f"{self.namespace}_camera/{role}" for role in ROLES}
        self.more_topics = {"depth_info": f"{self.namespace}_camera/camera_info", "masks": "masks"}
        self.node = rclpy.create_node("probe", namespace=self.namespace, context=context)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self.processes, self.publishers, self.subscriptions, self.clients = {}, {}, {}, {}
        self.heard = defaultdict(dict)  # by topic and stamp
        self.status = {}  # the last diagnostics, by node
        self._log = folder / f"log{next(_numbers)}"
        self._log.touch()
        kind = message_class("diagnostic_msgs/DiagnosticArray")
        self.node.create_subscription(kind, "/diagnostics", self._on_diagnostics, 20)
        for topic in ("objects", "labels", "target/pose", "target/grasp"):
            self.listen(topic)

    def spawn(self, name, *arguments):
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")]),
            "ROS_PYTHON_CHECK_FIELDS": "1",
        }
        with self._log.open("a") as log:
            command = [sys.executable, *map(str, arguments)]
            self.processes[name] = subprocess.Popen(
                command, stdout=log, stderr=log, env=environment, start_new_session=True
            )
        return self.processes[name]

    def ros_args(self, *more):
        rules = [("__ns", self.namespace), ("/clicked_point", f"{self.namespace}/clicked_point")]
        rules += remappings("default", **self.topics)
        return ["--ros-args", *(word for old, new in rules for word in ("-r", f"{old}:={new}")), *more]

    def start(self, executable, *ros_args):
        return self.spawn(executable, "-m", f"gestalt_perception.ros.{executable}", *self.ros_args(*ros_args))

    def gestalt(self, command, *arguments, ros_args=()):
        return self.spawn(command, "-m", "gestalt_perception", command, *arguments, *self.ros_args(*ros_args))

    def name_of(self, node):
        return "pipeline" if "pipeline_node" in self.processes else node

    @property
    def log(self):
        return self._log.read_text()

    def until(self, condition, each=None, period=0.1):
        """Spin, and call `each` every period, until the condition gives something."""
        deadline, due = time.monotonic() + PATIENCE, 0
        while not (value := condition()):
            assert time.monotonic() < deadline, f"gave up waiting; the log:\n{self.log}"
            assert "Traceback" not in self.log, self.log
            if each and time.monotonic() >= due:
                each()
                due = time.monotonic() + period
            self.executor.spin_once(0.02)
        return value

    def listen(self, topic, kind=None):
        def keep(message):
            self.heard[topic][stamp_ns(message.markers[0] if topic == "markers" else message)] = message

        if topic not in self.subscriptions:
            kind = message_class(kind or RESULT_TOPICS[topic].type)
            self.subscriptions[topic] = self.node.create_subscription(kind, topic, keep, 20)

    def ignore(self, topic):
        self.node.destroy_subscription(self.subscriptions.pop(topic))

    def unplug(self):
        while self.publishers:
            self.node.destroy_publisher(self.publishers.popitem()[1])

    def send(self, shot, stamp=None, qos=5, skew=0):
        """Publish those of the camera's messages that the shot has, and return the stamp."""
        stamp = time.time_ns() if stamp is None else stamp
        for role in (role for role in ("info", "depth_info", "color", "depth", "masks") if role in shot):
            kind = message_class(f"sensor_msgs/{next(name for key, name in KINDS.items() if key in shot[role])}")
            if role not in self.publishers:
                self.publishers[role] = self.node.create_publisher(kind, (self.topics | self.more_topics)[role], qos)
            header = fields.header(stamp + skew * (role == "depth"), shot[role]["header"]["frame_id"])
            self.publishers[role].publish(to_ros(kind, shot[role] | {"header": header}))
        return stamp

    def answer(self, shot, *topics, **options):
        """Play the shot until a frame of it is answered on these topics too, and return those messages."""
        topics, sent = ("objects", "labels", *topics), []

        def answered():
            whole = [stamp for stamp in sent[1:] if all(stamp in self.heard[topic] for topic in topics)]
            return whole and {topic: self.heard[topic][whole[-1]] for topic in topics}

        return self.until(answered, lambda: sent.append(self.send(shot, **options)))

    def objects(self, shot, **options):
        return read_table(self.answer(shot, **options)["objects"])

    def problem(self, words, shot=None, node="attention", **options):
        """Play the shot until the node's diagnostics hold these words, and return that status."""
        name = self.name_of(node)
        self.status.pop(name, None)
        each = shot and (lambda: self.send(shot, **options))
        self.until(lambda: name in self.status and words in self.status[name].message, each)
        return self.status[name]

    def call(self, service, each=None, kind=None, **request):
        kind = kind or Trigger
        client = self.clients[service] = self.clients.get(service) or self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        lost = self.log.count(LOST_REPLY)
        future = client.call_async(kind.Request(**request))
        self.until(lambda: future.done() or self.log.count(LOST_REPLY) > lost, each)
        return future.result() if future.done() else self.call(service, each, kind, **request)

    def set(self, node, name, value):
        change = Parameter(name, value=value).to_parameter_msg()
        return self.call(f"{self.name_of(node)}/set_parameters", kind=SetParameters, parameters=[change]).results[0]

    @contextmanager
    def changed(self, name, value):
        """A parameter has this value in the block, and its default afterwards."""
        assert self.set(owner(name), name, value).successful
        try:
            yield
        finally:
            self.set(owner(name), name, next(default for key, default, _ in NodeParams().items() if key == name))

    def kill(self, name):
        """End a process with no chance to tidy up, and remove the shared memory that it would have."""
        process = self.processes[name]
        locks = [Path(os.path.realpath(link)) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
        process.kill()
        process.wait()
        while self.clients:  # they would take the dead server for ready until its lease runs out
            self.node.destroy_client(self.clients.popitem()[1])
        for lock in locks:
            if lock.match("/dev/shm/fast*_el") and "port" not in lock.name:
                lock.with_name(lock.name.removesuffix("_el")).unlink(missing_ok=True)
                lock.unlink(missing_ok=True)

    def close(self):
        """Press Ctrl-C, and require a clean exit."""
        running = [process for process in self.processes.values() if process.poll() is None]
        for process in running:
            os.killpg(process.pid, signal.SIGCONT)
            os.killpg(process.pid, signal.SIGINT)
        try:
            statuses = [process.wait(PATIENCE) for process in running]
        finally:
            for process in running:
                process.kill()
            self.node.destroy_node()
        assert not any(statuses) and "Traceback" not in self.log, self.log

    def _on_diagnostics(self, report):
        self.status |= {s.name.rpartition("/")[2]: s for s in report.status if s.hardware_id == self.namespace}


@pytest.fixture(scope="session")
def ros_context():
    pytest.importorskip("rclpy")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(own_profile()[0], str(shipped_profile()))
        context = rclpy.Context()
        context.init(args=[])
    yield context
    context.shutdown()


@pytest.fixture
def make_rig(ros_context, tmp_path):
    rigs = []
    yield lambda namespace=None: rigs.append(Rig(ros_context, tmp_path, namespace)) or rigs[-1]
    for made in rigs:
        made.close()


@pytest.fixture
def rig(make_rig):
    """A rig on which nothing runs yet."""
    return make_rig()


@pytest.fixture(scope="session")
def running(ros_context, tmp_path_factory, expected, shot):
    """A function that gives the rig of three nodes, or of one. Tests share them, and find them as new."""
    rigs = {}

    def get(single_process):
        if single_process not in rigs:
            rigs[single_process] = made = Rig(ros_context, tmp_path_factory.mktemp("rig"))
            for executable in executables(single_process):
                made.start(executable, "-p", "tracking.mask_frames:=0")  # or earlier frames could hide a fault
        found = rigs[single_process]
        assert found.call("reset").success
        found.answer(shot, "target/pose", "target/grasp")
        return found

    yield get
    for made in rigs.values():
        made.close()


@pytest.fixture
def chain(running):
    return running(False)


@pytest.fixture(params=["three nodes", "one node"])
def nodes(request, running):
    return running(request.param == "one node")


@pytest.fixture(scope="session")
def shot_of():
    """A function that gives the fields of a frame's three messages."""

    def messages(frame):
        header = fields.header(0, "optical")
        return {
            "color": fields.image(frame.color, "rgb8", header),
            "depth": fields.image(np.rint(frame.depth * 1000).astype(np.uint16), "16UC1", header),
            "info": fields.camera_info(frame.camera, *frame.depth.shape[::-1], header),
        }

    return messages


@pytest.fixture(scope="session")
def shot(shot_of, two_boxes):
    return shot_of(two_boxes.frame)


@pytest.fixture(scope="session")
def empty_shot(shot_of):
    return shot_of(render(table_world([]), (320, 240), sensor="clean").frame)


@pytest.fixture(scope="session")
def expected(two_boxes):
    """The library's result for `shot`."""
    result = Pipeline().process(two_boxes.frame)
    assert len(result.objects) == 2 and result.target
    return result
