"""`gestalt saliency`: symmetry saliency and fixations of plain images."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from gestalt_perception.attention import image_saliency
from gestalt_perception.cli.console import Failures, progress
from gestalt_perception.cli.overwriting import check_results, write_document
from gestalt_perception.drawing import draw_fixations, draw_saliency
from gestalt_perception.io.images import list_images, read_image, write_image
from gestalt_perception.io.results import VERSION, fixations_to_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("images", type=Path, nargs="+", metavar="IMAGE", help="an image, or a folder of images")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for <name>.png and <name>.json")
    parser.add_argument("--pictures", action="store_true", help="also save <name>.overlay.jpg, to look at")
    parser.add_argument("--dense", action="store_true", help="start at the full resolution, for tiny patterns")
    parser.add_argument("--gpu", action="store_true", help="compute the symmetry on a CUDA GPU; it pays with --dense")


def run(args: argparse.Namespace) -> int:
    """Write each image's 16-bit map and its fixations."""
    images = [image for path in args.images for image in list_images(path)]
    check_results(images, args.out, [image.stem for image in images], r"\.png" + r"|\.overlay\.jpg" * args.pictures)
    args.out.mkdir(parents=True, exist_ok=True)
    failures = Failures()
    for image in progress(images, "saliency", unit="image"):
        with failures:
            color, stem = read_image(image), args.out / image.stem
            saliency, fixations = image_saliency(color, dense=args.dense, gpu=args.gpu)
            write_document(Path(f"{stem}.json"), {"version": VERSION, "fixations": fixations_to_json(fixations)})
            write_image(f"{stem}.png", np.rint(saliency * 0xFFFF).astype(np.uint16))
            if args.pictures:
                heat = cv2.addWeighted(draw_saliency(saliency), 0.6, color, 0.4, 0)
                write_image(f"{stem}.overlay.jpg", draw_fixations(heat, fixations))
    return failures.status
