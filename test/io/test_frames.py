import numpy as np
import pytest
import tifffile
from PIL import Image

from gestalt_perception import InputError, read_frame
from gestalt_perception.io.frames import list_frames, read_labels, write_frame
from gestalt_perception.io.images import read_image, write_image


@pytest.fixture
def folder(tmp_path, noise_frame):
    write_frame(tmp_path / "scène 1", noise_frame, np.arange(48 * 64).reshape(48, 64))
    return tmp_path / "scène 1"


def test_a_frame_folder_round_trips(folder, noise_frame):
    frame = read_frame(str(folder))
    assert np.array_equal(frame.color, noise_frame.color) and np.array_equal(frame.depth, noise_frame.depth)
    assert frame.camera == noise_frame.camera
    assert np.array_equal(read_labels(folder).ravel(), np.arange(48 * 64))


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", "<u2", "<i4"])
@pytest.mark.parametrize(("name", "save"), [("depth.npy", np.save), ("depth.tiff", tifffile.imwrite)])
def test_depth_may_be_npy_or_tiff(folder, noise_frame, name, save, dtype):
    (folder / "depth.png").unlink()
    depth = (
        np.where(noise_frame.depth > 0, noise_frame.depth, np.nan) if "f" in dtype else np.rint(noise_frame.depth * 1e3)
    )
    save(folder / name, depth.astype(dtype))
    assert np.allclose(read_frame(folder).depth, noise_frame.depth)


def test_named_files_take_a_camera_and_a_depth_unit(tmp_path, noise_frame):
    write_image(tmp_path / "rgb.JPG", np.full((48, 64, 3), (200, 100, 20), np.uint8))
    write_image(tmp_path / "d.png", np.rint(noise_frame.depth * 5000).astype(np.uint16))
    frame = read_frame(tmp_path / "rgb.JPG", tmp_path / "d.png", "60,61,31.5,23.5", depth_unit=1 / 5000)
    assert np.allclose(frame.color, (200, 100, 20), atol=2) and np.allclose(frame.depth, noise_frame.depth)
    assert frame.camera == noise_frame.camera


@pytest.mark.parametrize("name", ["color.png", "depth.png", "camera.json"])
def test_a_truncated_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:60])
    with pytest.raises(InputError, match=name):
        read_frame(folder)


@pytest.mark.parametrize("name", ["depth.png", "camera.json"])
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(InputError, match=f"{name} is missing"):
        read_frame(folder)


def test_depth_alone_gets_a_black_image(folder, noise_frame):
    (folder / "color.png").unlink()
    for frame in (read_frame(folder), read_frame(folder / "depth.png")):
        assert np.array_equal(frame.depth, noise_frame.depth) and not frame.color.any()


@pytest.mark.parametrize(("key", "value", "unit"), [("depth_scale", 0.1, 1e-4), ("factor_depth", 5000, 2e-4)])
def test_the_unit_that_a_data_sets_intrinsics_state_is_used(folder, noise_frame, key, value, unit):
    (folder / "camera.json").write_text(f'{{"cam_K": [60, 0, 31.5, 0, 61, 23.5, 0, 0, 1], "{key}": {value}}}')
    assert np.allclose(read_frame(folder).depth, noise_frame.depth * 1000 * unit)


def test_a_depth_scale_other_than_millimetres_asks_for_the_unit(folder, noise_frame):
    text = '{"fx": 60, "fy": 61, "cx": 31.5, "cy": 23.5, "depth_scale": %s}'
    (folder / "camera.json").write_text(text % 0.0010000000474974513)
    assert np.array_equal(read_frame(folder).depth, noise_frame.depth)
    (folder / "camera.json").write_text(text % 4000)
    with pytest.raises(InputError, match=r"depth_scale of 4000.*--depth-unit"):
        read_frame(folder)
    assert np.allclose(read_frame(folder, depth_unit=1 / 4000).depth, noise_frame.depth / 4)


def test_pickled_depth_is_never_loaded(folder):
    np.save(folder / "pickle.npy", np.full((48, 64), None))
    with pytest.raises(InputError, match="not an image"):
        read_frame(folder, folder / "pickle.npy")


def test_frames_are_listed_in_the_order_of_their_numbers(tmp_path, noise_frame):
    names = ["1.25", "1.5", "f9", "f10"]
    for name in names:
        write_frame(tmp_path / name, noise_frame, noise_frame.depth if name == "f9" else None)
    (tmp_path / "notes").mkdir()
    assert [path.name for path in list_frames(tmp_path)] == names
    assert list_frames(tmp_path, labelled=True) == list_frames(tmp_path / "f9") == [tmp_path / "f9"]
    with pytest.raises(InputError, match="not a frame folder"):
        list_frames(tmp_path / "notes")


def test_labels_with_a_palette_are_their_indices(folder):
    image = Image.new("P", (64, 48), 2)
    image.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0])
    image.save(folder / "labels.png")
    assert (read_labels(folder) == 2).all()
    assert (read_image(folder / "labels.png") == (0, 255, 0)).all()


@pytest.mark.parametrize(("mode", "value"), [("L", 90), ("LA", (90, 9)), ("RGBA", (90, 90, 90, 9)), ("I;16", 90 * 257)])
def test_any_photograph_is_read_as_rgb(tmp_path, mode, value):
    Image.new(mode, (5, 4), value).save(tmp_path / "photo.png")
    assert np.array_equal(read_image(tmp_path / "photo.png"), np.full((4, 5, 3), 90))


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (8, 4)).save(tmp_path / "photo.jpg", exif=exif)
    assert read_image(tmp_path / "photo.jpg").shape == (8, 4, 3)
