"""Write the list that lets kernels compile on several cores: `python -m scripts.list_kernels`."""

import json
import subprocess
import sys
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

from gestalt_perception import Pipeline, checks
from gestalt_perception.kernels.cache import Store
from gestalt_perception.kernels.cache.ahead import LIST, describe
from gestalt_perception.pipeline import warm_up_frame
from gestalt_perception.ros.compiling import warm_up_curves, warm_up_stages
from gestalt_perception.simulation import demo_world, render
from gestalt_perception.types import Result

JOBS: list[Callable[[], object]] = [
    lambda: checks.warm_up(_first_result().cloud),
    warm_up_stages,
    warm_up_curves,
    lambda: render(demo_world(), (320, 240)),
]


def _first_result() -> Result:
    result = Pipeline().process(warm_up_frame())
    _ = result.labels
    return result


def listing() -> str:
    """The kernels that each job loads first. From a full cache, those are the ones that Python calls."""
    subprocess.run([sys.executable, "-m", "gestalt_perception", "compile"], check=True)
    blocks: list[list[str]] = []
    load = Store.load

    def noted(store: Store, key: Any) -> Any:
        blocks[-1].append(f"{store.name} {json.dumps(list(map(describe, key[0])), separators=(',', ':'))}\n")
        return load(store, key)

    with patch.object(Store, "load", noted):
        for job in JOBS:
            blocks.append([])
            job()
    return "\n".join(map("".join, blocks))


if __name__ == "__main__":
    LIST.write_text(listing())
