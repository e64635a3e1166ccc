"""The names under which calibration tools, camera SDKs and data sets store intrinsics."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gestalt_perception.io.calibration import Calibration, is_fisheye, make_camera
from gestalt_perception.params.base import leaves
from gestalt_perception.types import Array, Camera, InputError

# What each thing is called, in lower case and without underscores. The first that a file has counts.
_NAMES = {
    "matrix": ("cameramatrix", "k", "camk", "intrinsicmatrix", "intrinsicsmatrix", "mtx", "intrinsics", "intrinsic"),
    "fx": ("fx",),
    "fy": ("fy",),
    "cx": ("cx", "ppx"),
    "cy": ("cy", "ppy"),
    "terms": (
        *("distortion", "distortioncoefficients", "distortioncoeffs", "d", "coeffs"),
        *("distcoeffs", "distcoeff", "distcoefs", "dist"),
    ),
    "model": ("distortionmodel", "model"),
    "width": ("width", "imagewidth"),
    "height": ("height", "imageheight"),
    "resolution": ("resolution",),
    "cropped": ("cropped",),
    "depth_scale": ("depthscale",),
    "steps_a_metre": ("factordepth", "depthmapfactor"),
}
_TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_LIKE_DISTORTION = re.compile(r"distor|coef|radial|tangential|^k[cd]$|^dist(?!ance)")
_LIKE_COLOR = re.compile(r"colou?r|rgb", re.IGNORECASE)
_MAX_NESTING = 3


def find_calibration(document: Mapping[Any, Any], nesting: int = 0) -> Calibration:
    """The calibration in a file's contents. A KeyError names what is missing."""
    fields = {_plain(key): _unwrapped(value) for key, value in document.items() if value is not None}
    values = {name: value for name, value in fields.items() if not isinstance(value, Mapping)}
    if isinstance(values.get("distortion"), str) and "coeffs" in values:  # the model's name
        values["model"] = values.pop("distortion")
    keys = {role: next((name for name in names if name in values), "") for role, names in _NAMES.items()}
    found = {role: values[name] for role, name in keys.items() if name}
    if "matrix" not in found and "fx" not in found:
        return _from_sections(fields, nesting)
    k = _matrix(found["matrix"] if "matrix" in found else [found[name] for name in ("fx", "fy", "cx", "cy")])
    if keys["matrix"] == "intrinsicmatrix" and not k[:2, 2].any():  # Open3D stores it by columns
        k = k.T
    model, loose = str(found.get("model", "")), {**values, **_loose_terms(fields)}
    order = ("k1", "k2", "k3", "k4") if is_fisheye(model) else _TERMS
    terms = found.get("terms", [loose.get(name, 0) for name in (order if "k4" in loose else order[:5])])
    if "terms" not in found and not np.any(np.array(terms, float)):
        _refuse_unknown_distortion(fields)
    width, height = found["resolution"] if np.shape(found.get("resolution", 0)) == (2,) else (0, 0)
    size = float(found.get("width", width)), float(found.get("height", height))
    calibration = Calibration(make_camera(k, terms, model), *size, cropped=found.get("cropped") is True)
    if isinstance(roi := fields.get("roi"), Mapping):  # a camera info, as `ros2 topic echo` prints it
        region = (roi.get(name, 0) for name in ("x_offset", "y_offset", "width", "height"))
        calibration = calibration.region(*region).binned(values.get("binningx", 0), values.get("binningy", 0))
    return _with_unit(calibration, found, keys["matrix"] == "camk")


def _from_sections(fields: Mapping[str, Any], nesting: int) -> Calibration:
    """The calibration in the colour camera's section, or in all sections if they agree."""
    sections = {name: value for name, value in fields.items() if isinstance(value, Mapping) and nesting < _MAX_NESTING}
    rest = {name: value for name, value in fields.items() if name not in sections}
    rest |= {name: value for name, value in sections.items() if _LIKE_DISTORTION.search(name)}
    found = {}
    for name, section in sections.items():
        with suppress(KeyError):
            if name not in rest:
                found[name] = find_calibration({**rest, **section}, nesting + 1)
    chosen = {found[name] for name in found if _LIKE_COLOR.search(name)} or set(found.values())
    if len(chosen) > 1:
        raise InputError(f"it holds several cameras ({', '.join(list(found)[:4])}): keep the colour camera's only")
    if not chosen:
        raise KeyError("fx")
    return chosen.pop()


def _plain(key: Any) -> str:
    return re.sub(r"[\s_-]", "", str(key).lower().rpartition(".")[2])


def _unwrapped(value: Any) -> Any:
    return value["data"] if isinstance(value, Mapping) and "data" in value else value


def _matrix(value: Any) -> Array:
    numbers = np.array(value, float).ravel()
    if len(numbers) not in (4, 9, 12, 16):
        raise ValueError("it is neither four numbers nor a 3x3 matrix")
    return Camera(*numbers).matrix if len(numbers) == 4 else numbers.reshape(-1, 3 if len(numbers) == 9 else 4)[:3, :3]


def _loose_terms(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Terms that a section such as `distortion: {k1: ...}` names one by one."""
    sections = (value for name, value in fields.items() if name in _NAMES["terms"] and isinstance(value, Mapping))
    return {_plain(name): term for section in sections for name, term in section.items()}


def _refuse_unknown_distortion(fields: Mapping[str, Any]) -> None:
    for name, value in leaves(fields):
        if _LIKE_DISTORTION.search(name) and np.asarray(value).dtype.kind == "f" and np.any(value):
            raise InputError(
                f"{name!r} looks like distortion: name it `distortion`, in the order {' '.join(_TERMS[:5])}"
            )


def _with_unit(calibration: Calibration, found: Mapping[str, Any], is_bop: bool) -> Calibration:
    scale = float(found.get("depth_scale", 1))
    if "steps_a_metre" in found:
        return replace(calibration, depth_unit=1 / float(found["steps_a_metre"]))
    return replace(calibration, depth_unit=scale / 1000) if is_bop else replace(calibration, depth_scale=scale)
