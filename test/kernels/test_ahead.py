import json
import os
import subprocess
import sys

import pytest
from joblib import cpu_count

from gestalt_perception import Pipeline
from gestalt_perception.kernels.cache import ahead

PROGRAM = """
import os, pathlib, time, numpy as np
from gestalt_perception.kernels.cache import ahead
from gestalt_perception.types.frame import _scale

last, signature = ahead.blocks()[0][-1]
_scale(np.ones(4, np.float32), np.float32(1))
for _ in range(1200):
    if not any(pathlib.Path(os.environ["NUMBA_CACHE_DIR"]).rglob(f"{last}-*.nbc")):
        ahead.start_workers(last)  # in case those of an earlier test were still busy
        time.sleep(0.1)
ahead.compile_listed(last, signature)
print(len(ahead._find(last).stats.cache_hits))
"""


def test_the_list_still_describes_the_pipeline():
    """If this fails, run `python -m scripts.list_kernels`."""
    Pipeline().warm_up()
    current = 0
    for name, signature in ahead.blocks()[0]:
        module, _, member = name.rpartition(".")
        called = getattr(getattr(sys.modules.get(module), member, None), "signatures", [])
        current += json.loads(signature) in [list(map(ahead.describe, types)) for types in called]
    assert current > 0.8 * len(ahead.blocks()[0])


@pytest.mark.skipif(cpu_count() < 2, reason="there is no other core")
def test_a_miss_has_another_process_compile_what_comes_later(tmp_path):
    environment = {"PYTHONPATH": os.pathsep.join(sys.path), "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], env=os.environ | environment, text=True) == "1\n"


WORKER = """
import pathlib, sys, time
from gestalt_perception.kernels.cache import ahead

ahead._is_worker, file = True, pathlib.Path(sys.argv[1])
ahead.claim(file, is_compiling=True)
print(flush=True)
time.sleep(0.3)
file.touch()
ahead.claim(file, is_compiling=False)
input()
"""


def test_the_caller_waits_for_a_kernel_that_a_worker_has_begun(tmp_path, pytestconfig):
    command, pipe = [sys.executable, "-c", WORKER, tmp_path / "kernel"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=pytestconfig.rootpath) as worker:
        worker.stdout.readline()
        ahead.claim(tmp_path / "kernel", is_compiling=True)
        assert (tmp_path / "kernel").exists()
        worker.communicate(b"\n")
