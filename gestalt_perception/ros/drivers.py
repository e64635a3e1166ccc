"""The topics of the camera drivers. This needs no rclpy, so launch files can import it."""

from typing import NamedTuple


class Driver(NamedTuple):
    """Where a driver publishes colour, depth that is registered to it, and the colour's camera info."""

    color: str
    depth: str
    info: str
    frame: str  # the optical frame, which only RViz needs to be told


def _driver(prefix: str, color: str, depth: str, info: str, frame: str) -> Driver:
    return Driver(f"{prefix}/{color}", f"{prefix}/{depth}", f"{prefix}/{info}", frame)


DEFAULT = _driver("/camera", "color/image_raw", "depth/image_raw", "color/camera_info", "camera_color_optical_frame")
DEPTH_INFO = "/camera/depth/camera_info"  # unless it is remapped, the one beside the depth topic is taken
_REALSENSE = _driver(
    "/camera/camera", "color/image_raw", "aligned_depth_to_color/image_raw", "color/camera_info", DEFAULT.frame
)
_OAK = _driver("/oak", "rgb/image_rect", "stereo/image_raw", "rgb/camera_info", "oak_rgb_camera_optical_frame")
DRIVERS = {
    "default": DEFAULT,
    "realsense": _REALSENSE,
    "realsense_unaligned": _REALSENSE._replace(depth="/camera/camera/depth/image_rect_raw"),
    "realsense_d405": _REALSENSE._replace(color="/camera/camera/color/image_rect_raw"),
    "orbbec": DEFAULT,
    "orbbec_undistorted": DEFAULT._replace(color="/camera/color/image_undistorted"),
    "zed": _driver(
        "/zed/zed_node",
        "rgb/color/rect/image",
        "depth/depth_registered",
        "rgb/color/rect/camera_info",
        "zed_left_camera_frame_optical",
    ),
    "azure_kinect": _driver("", "rgb/image_raw", "depth_to_rgb/image_raw", "rgb/camera_info", "rgb_camera_link"),
    "oak": _OAK,
    "oak_v3": _OAK._replace(color="/oak/rgb/image_raw"),
    "gazebo": _driver("/rgbd_camera", "image", "depth_image", "camera_info", "rgbd_camera/link/rgbd_camera"),
}


def remappings(camera: str, color: str = "", depth: str = "", info: str = "") -> list[tuple[str, str]]:
    """The rules that point a node at this driver's topics, or at those that are named."""
    driver = DRIVERS[camera]
    chosen = (color or driver.color, depth or driver.depth, info or driver.info)
    return [(old, new) for old, new in zip(DEFAULT, chosen, strict=False) if old != new]


def replay_remappings(namespace: str) -> list[tuple[str, str]]:
    """The rules that keep a replay's camera, TF and clock in its namespace. The default one needs none."""
    if (namespace := namespace.strip("/")) in ("", "gestalt"):
        return []
    return [(topic, f"/{namespace}{topic}") for topic in (*DEFAULT[:3], "/tf", "/tf_static", "/clock")]


def info_beside(image_topic: str) -> str:
    """The camera info that goes with an image topic, by ROS's convention."""
    raw = image_topic.removesuffix("/compressed").removesuffix("/compressedDepth")
    return f"{raw.rpartition('/')[0]}/camera_info"


def executables(single_process: bool) -> list[str]:
    """The programs that make up the pipeline. Each is also a module of this package."""
    return ["pipeline_node"] if single_process else ["attention_node", "segmenter_node", "evaluator_node"]
