"""How steady tracking is on a folder of frames, and what it costs: `python -m scripts.measure_tracking FOLDER`."""

import argparse
import time
from itertools import pairwise
from pathlib import Path

import numpy as np

from gestalt_perception import Tracker, read_frame
from gestalt_perception.geometry.rotation import rotation_matrix
from gestalt_perception.io.sources import find_sources

ROUNDS = 5


def main() -> None:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    frames = [read_frame(path) for path in find_sources(parser.parse_args().folder)]
    tracker, times = Tracker(), []
    tracker.warm_up()
    for _ in range(ROUNDS):
        tracker.reset()
        results = []
        for frame in frames:
            start = time.thread_time()
            alone = tracker.pipeline.process(frame)
            processed = time.thread_time()
            results.append(tracker.update(frame, alone))
            times.append((processed - start, time.thread_time() - processed))

    targets = [result.target for result in results if result.target]
    ids, counts = {found.id for result in results for found in result.objects}, [len(r.objects) for r in results]
    print(f"{len(frames)} frames with {min(counts)} to {max(counts)} objects under {len(ids)} ids")
    print(f"{len(targets)} have a target, which changes {sum(a.id != b.id for a, b in pairwise(targets))} times")
    shift = turn = 0.0
    for first, second in pairwise(target.grasps[0] for target in targets):
        cosines = np.abs(np.sum(rotation_matrix(first.orientation) * rotation_matrix(second.orientation), axis=0))
        shift = max(shift, float(np.linalg.norm(first.position - second.position)))
        turn = max(turn, np.degrees(np.arccos(min(cosines[1:].min(), 1))))
    print(f"from one frame to the next, its grasp moves by up to {1000 * shift:.0f} mm and {turn:.0f} degrees")
    process, update = 1000 * np.median(times, axis=0)
    print(f"median CPU time: process {process:.1f} ms, update {update:.1f} ms")


if __name__ == "__main__":
    main()
