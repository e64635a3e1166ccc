"""Image files, and the same formats in memory."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gestalt_perception.types import MAX_PIXELS, Array, InputError, check_size
from gestalt_perception.types.rgb import as_rgb

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".ppm", ".pgm")
_TIFF_SUFFIXES = (".tif", ".tiff")
_PLAIN_MODES = ("RGB", "L", "F", "I", "I;16", "I;16L", "I;16B")


def list_images(path: Path) -> list[Path]:
    """The file `path`, or the images in that folder. Never empty."""
    path.stat()
    if not path.is_dir():
        return [path]
    if images := sorted(file for file in path.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES):
        return images
    raise InputError(f"{path} holds no images")


def read_image(path: str | Path) -> Array:
    """A photograph as (h, w, 3) uint8 RGB, turned upright as its EXIF tag says."""
    from PIL import ImageOps

    with _opened(Path(path).read_bytes(), str(path)) as image:
        return as_rgb(_pixels(ImageOps.exif_transpose(image), palette=True))


def read_array(path: str | Path, *, palette: bool = False) -> Array:
    """The values of an image or `.npy` file as they are stored; with `palette`, indices become their colours."""
    path = Path(path)
    if path.suffix.lower() == ".npy":
        path.stat()
        with _decoding(str(path)):
            mapped = np.load(path, mmap_mode="r")
            _check_shape(mapped.shape)
            return np.array(mapped)
    data = path.read_bytes()
    if path.suffix.lower() in _TIFF_SUFFIXES:
        return _decode_tiff(data, str(path))
    return decode_image(data, str(path), palette=palette)


def read_label_image(path: Path) -> Array:
    """(h, w) labels from an image of numbers, of palette indices, or of one colour for each thing on black."""
    labels = read_array(path)
    if labels.ndim == 2:
        return labels
    return labels[..., :3].astype(np.int64) @ 256 ** np.arange(min(labels.shape[2], 3))


def decode_image(data: bytes | Array, name: str, *, palette: bool = False) -> Array:
    """The values in the bytes of a PNG or JPEG, with colours in RGB order. `name` is for error messages."""
    with _opened(data, name) as image:
        return _pixels(image, palette)


def encode_image(image: Array, suffix: str) -> bytes:
    """The bytes of an RGB or one-channel image in the format of this suffix, such as ".png"."""
    if suffix.lower() not in IMAGE_SUFFIXES:
        raise InputError(f"cannot write an image as {suffix!r}: use a name that ends in .png or .jpg")
    return cv2.imencode(suffix, image[..., 2::-1] if image.ndim == 3 else image)[1].tobytes()


def write_image(path: str | Path, image: Array) -> None:
    """Save an RGB or one-channel image."""
    Path(path).write_bytes(encode_image(image, Path(path).suffix))


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    """Name the image in any error. Decoders raise many kinds of exception on damaged bytes."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except Exception as error:
        raise InputError(f"{name} is damaged or is not an image ({type(error).__name__})") from error


@contextmanager
def _opened(data: bytes | Array, name: str) -> Iterator[Any]:
    """Pillow reads the size before the pixels, and refuses a truncated file where OpenCV would pad it."""
    from PIL import Image

    with _decoding(name):
        try:
            image = Image.open(io.BytesIO(data))  # type: ignore[arg-type]
        except Image.DecompressionBombError:
            raise InputError(f"the image is past the limit of {MAX_PIXELS} pixels: scale it down") from None
        check_size(*image.size)
        yield image


def _pixels(image: Any, palette: bool) -> Array:
    if image.mode == "1":
        image = image.convert("L")
    elif image.mode not in _PLAIN_MODES and (palette or image.mode != "P"):
        image = image.convert("RGB")
    values = np.array(image)
    is_16_bit = image.mode.startswith("I")  # older Pillow opens 16-bit grey as 32-bit "I"
    return values.astype(np.uint16, copy=False) if is_16_bit else values


def _decode_tiff(data: bytes, name: str) -> Array:
    """OpenCV reads every TIFF sample type and compression; tifffile gives the size first."""
    import tifffile

    with _decoding(name):
        with tifffile.TiffFile(io.BytesIO(data)) as tiff:
            page = tiff.pages[0]
        _check_shape(page.shape)
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        if image is None:
            raise ValueError
        if image.itemsize == 4:  # OpenCV 4.5 takes 32-bit integers for floats
            image = image.view(np.dtype(page.dtype))
        return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) not in (2, 3) or (len(shape) == 3 and shape[2] > 4):
        raise InputError(f"an array of shape {shape} is not an image")
    check_size(shape[1], shape[0])


warnings.filterwarnings("ignore", message="Image size .* exceeds limit", module="PIL")  # check_size refuses those
