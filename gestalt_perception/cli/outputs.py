"""What `gestalt segment` writes for each frame."""

import argparse
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from gestalt_perception.cli.overwriting import write_document
from gestalt_perception.drawing import draw_overlay, draw_stages
from gestalt_perception.io.clouds import write_object_clouds
from gestalt_perception.io.images import write_image
from gestalt_perception.io.results import result_to_json
from gestalt_perception.io.sources import Input
from gestalt_perception.io.video import VideoWriter
from gestalt_perception.io.view import view
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.types import Result

_PERIOD_NS = 200_000_000  # between frames that have no stamps, in a video or a bag


def add_output_options(parser: argparse.ArgumentParser) -> None:
    """Declare the options that `Outputs` reads."""
    group = parser.add_argument_group("outputs")
    group.add_argument("--out", type=Path, required=True, metavar="DIR", help="for <frame>.png and <frame>.json")
    group.add_argument("--pictures", action="store_true", help="save a picture of all stages as <frame>.stages.jpg")
    group.add_argument("--clouds", action="store_true", help="save each object as <frame>.object<label>.ply")
    group.add_argument("--bag", type=Path, metavar="DIR", help="save the nodes' topics as a new MCAP bag")
    group.add_argument("--video", type=Path, metavar="FILE", help="save the overlays as a video (.mp4 or .avi)")
    group.add_argument("--view", action="store_true", help="show each result in 3D; close the window for the next")


def output_suffixes(args: argparse.Namespace) -> str:
    """A regular expression for what follows a frame's name in the files beside its JSON."""
    return r"\.png|\.labels\.npy" + r"|\.stages\.jpg" * args.pictures + r"|\.object\d+\.ply" * args.clouds


class Outputs:
    """The files that the options ask for. `stack` closes them."""

    def __init__(self, args: argparse.Namespace, pipeline: Pipeline, stack: ExitStack) -> None:
        self.count = 0
        self._args, self._pipeline = args, pipeline
        self._video = stack.enter_context(closing(VideoWriter(args.video))) if args.video else None
        self._bag = None
        self._saver = stack.enter_context(ThreadPoolExecutor(1))  # so that a PNG is encoded during the next frame
        self._saving: Future[None] | None = None
        stack.callback(self._wait)
        if args.bag:
            from gestalt_perception.io.bags.writer import ResultBag

            self._bag = stack.enter_context(closing(ResultBag(args.bag)))

    def write(self, source: Input, result: Result) -> None:
        """Save one frame's result."""
        args, stem = self._args, self._args.out / source.name
        stamp_ns = (self.count + 1) * _PERIOD_NS if source.stamp_ns is None else source.stamp_ns
        args.out.mkdir(parents=True, exist_ok=True)
        self._wait()
        write_document(Path(f"{stem}.json"), {**result_to_json(result, source.frame_id), "stamp_ns": source.stamp_ns})
        self._saving = self._saver.submit(write_image, f"{stem}.png", result.labels)
        if source.point_pixels is not None:
            np.save(f"{stem}.labels.npy", result.labels.ravel()[source.point_pixels] * (source.point_pixels >= 0))
        if args.pictures:
            saliency = self._pipeline.saliency(result.cloud, result.support)
            write_image(f"{stem}.stages.jpg", draw_stages(result, saliency))
        if args.clouds:
            write_object_clouds(stem, result)
        if self._video:
            self._video.write(draw_overlay(result), stamp_ns)
        if self._bag:
            self._bag.write(result, stamp_ns, source.frame_id)
        if args.view:
            view(result, source.name)
        self.count += 1

    def _wait(self) -> None:
        """Let the last label image be saved, and raise what stopped that."""
        if self._saving:
            self._saving.result()
