import os
import subprocess
import sys

PROGRAM = """
from gestalt_perception.io.messages import rvl
from gestalt_perception.ros.compiling import load_kernels

load_kernels(rvl.warm_up, print)
print("loaded", sum(rvl._unpack_runs.stats.cache_hits.values()))
"""


def test_a_node_loads_what_a_child_has_compiled_and_says_so_only_then(tmp_path, pytestconfig):
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "cwd": pytestconfig.rootpath, "text": True}
    cold, warm = (subprocess.check_output([sys.executable, "-c", PROGRAM], **options) for _ in range(2))
    assert cold.startswith("compiling kernels") and cold.endswith("loaded 1\n")
    assert warm == "loaded 1\n"
