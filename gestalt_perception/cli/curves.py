"""`gestalt curves`: the curves of plain images."""

import argparse
from pathlib import Path

import numpy as np

from gestalt_perception.cli.console import Failures, progress
from gestalt_perception.cli.options import add_parameter_options, parameter_files, parameters
from gestalt_perception.cli.overwriting import check_results, write_document
from gestalt_perception.curves import PRESETS, CurveParams, group_curves
from gestalt_perception.io.curves import curves_to_json, curves_to_svg, draw_curves
from gestalt_perception.io.images import list_images, read_array, read_image, write_image
from gestalt_perception.types import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("images", type=Path, nargs="+", metavar="IMAGE", help="an image, or a folder of images")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for <name>.json, .png and .svg")
    parser.add_argument("--preset", choices=PRESETS, default="default", help="fitted to drawn curves, or as published")
    parser.add_argument("--mask-suffix", metavar="SUFFIX", help="keep to where <name>SUFFIX, beside it, is not black")
    add_parameter_options(parser, CurveParams())


def run(args: argparse.Namespace) -> int:
    """Write each image's curves."""
    params = parameters(args, PRESETS[args.preset])
    files = [image for path in args.images for image in list_images(path)]
    masks = {image: image.parent / (image.stem + args.mask_suffix) for image in files} if args.mask_suffix else {}
    mask_files = set(masks.values())
    images = [file for file in files if file not in mask_files]
    if not images:
        raise InputError(f"every input is its own mask: use a suffix such as .mask.png, not {args.mask_suffix}")
    inputs = [*files, *mask_files, *parameter_files(args, params)]
    check_results(inputs, args.out, [image.stem for image in images], r"\.png|\.svg")
    args.out.mkdir(parents=True, exist_ok=True)
    failures = Failures()
    for image in progress(images, "curves", unit="image"):
        with failures:
            _write_curves(image, masks.get(image), params, args.out / image.stem)
    return failures.status


def _write_curves(image: Path, mask_file: Path | None, params: CurveParams, stem: Path) -> None:
    color = read_image(image)
    mask = np.atleast_3d(read_array(mask_file, palette=True)).max(axis=2) if mask_file else None
    try:
        curves = group_curves(color, params, mask=mask)
    except InputError as error:
        raise InputError(f"{image}: {error}") from None
    write_document(Path(f"{stem}.json"), curves_to_json(curves, color.shape))
    Path(f"{stem}.svg").write_text(curves_to_svg(curves, color.shape))
    write_image(f"{stem}.png", draw_curves(color, curves))
