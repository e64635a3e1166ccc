"""The files of objects and of the robot. Those that PyBullet cannot load as they are get a URDF in a scratch folder."""

from pathlib import Path
from xml.etree import ElementTree

import pybullet_data

from gestalt_perception.types import InputError

DATA = Path(pybullet_data.getDataPath())
ARM = DATA / "franka_panda/panda.urdf"
_HAND = ("panda_hand", "panda_leftfinger", "panda_rightfinger", "panda_finger_joint1", "panda_finger_joint2")
_MESH_URDF = """<robot name="object"><link name="body">
<inertial><mass value="0.2"/><inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1"/></inertial>
<visual><geometry><mesh/></geometry></visual><collision><geometry><mesh/></geometry></collision>
</link></robot>"""


def object_files(folder: Path | None, scratch: Path) -> list[Path]:
    """A folder's URDF files or else its meshes; without a folder, the random shapes that come with PyBullet."""
    if folder is None:
        return sorted(DATA.glob("random_urdfs/*/*.urdf"))
    if urdfs := sorted(folder.glob("*.urdf")):
        return urdfs
    meshes = sorted(path for path in folder.glob("*") if path.suffix.lower() in (".obj", ".stl"))
    if not meshes:
        raise InputError(f"{folder} holds no .urdf, .obj or .stl file")
    return [_mesh_urdf(mesh, scratch / f"{mesh.name}.urdf") for mesh in meshes]


def hand_file(scratch: Path) -> Path:
    """The Panda's hand without its arm."""
    robot = ElementTree.parse(ARM).getroot()
    robot[:] = [part for part in robot if part.get("name") in _HAND]
    for mesh in robot.iter("mesh"):
        mesh.set("filename", mesh.attrib["filename"].replace("package:/", str(ARM.parent)))
    ElementTree.ElementTree(robot).write(scratch / "hand.urdf")
    return scratch / "hand.urdf"


def _mesh_urdf(mesh: Path, path: Path) -> Path:
    robot = ElementTree.fromstring(_MESH_URDF)
    for element in robot.iter("mesh"):
        element.set("filename", str(mesh.resolve()))
    ElementTree.ElementTree(robot).write(path, encoding="utf-8")
    return path
