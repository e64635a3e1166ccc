"""One package for both pip and colcon. Its version, description and licence stand in package.xml."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "gestalt_perception"
MANIFEST = ElementTree.parse("package.xml")
X86_LINUX = "platform_system == 'Linux' and platform_machine == 'x86_64'"
ROS_PACKAGES = [
    "rclpy[fastrtps]",
    "diagnostic-msgs",
    "geometry-msgs",
    "rosgraph-msgs",
    "sensor-msgs",
    "shape-msgs",
    "std-srvs",
    "visualization-msgs",
]
OPEN3D = [f"open3d-cpu; {X86_LINUX}", "open3d; platform_system != 'Linux' or platform_machine != 'x86_64'"]
PROGRAMS = ["gestalt", "attention_node", "segmenter_node", "evaluator_node", "pipeline_node", "curve_node"]
DASK = ["distributed"]


def shared(folder: str) -> tuple[str, list[str]]:
    return f"share/{NAME}/{folder}", sorted(str(path) for path in Path(folder).glob("*") if path.is_file())


setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={"": ["py.typed", "*.npz", "*.txt", "*.xml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml", "resource/path.dsv"]),
        shared("launch"),
        shared("config"),
        shared("examples"),
    ],
    zip_safe=False,
    python_requires=">=3.10",
    install_requires=[
        "backports.zstd; python_version < '3.14'",
        "joblib>=1.4",
        "llvmlite",
        "lz4",
        "matplotlib>=3.5",
        "mcap>=1.2",
        "numba>=0.57",
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        "pillow>=9",
        "rosbags>=0.11",
        "ruamel.yaml>=0.17",
        "scikit-image>=0.19",
        "scipy>=1.8",
        "threadpoolctl",
        "tifffile",
        "tqdm>=4.57",
    ],
    extras_require={
        "ros": [f"ros-jazzy-{package}; {X86_LINUX}" for package in ROS_PACKAGES],
        "ros-kilted": [f"ros-{package}; {X86_LINUX}" for package in ROS_PACKAGES],
        "open3d": OPEN3D,
        "dask": DASK,
        "physics": ["pybullet>=3.2.5"],
        "gpu": ["numba-cuda[cu12]"],
        "test": ["cv-bridge", "hypothesis", "pytest", *DASK],
        "lint": ["import-linter", "mypy", "ruff"],
    },
    entry_points={"console_scripts": [f"{program} = {NAME}.executables:{program}" for program in PROGRAMS]},
)
