import subprocess
import sys

KERNEL = """
from constants import GAIN
from gestalt_perception.kernels.jit import kernel

@kernel
def scaled(x):
    return GAIN * x

print(scaled(1), sum(scaled.stats.cache_hits.values()))
"""


def test_a_kernel_is_cached_until_a_neighbouring_file_changes(tmp_path, pytestconfig, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath), prepend=":")
    (tmp_path / "main.py").write_text(KERNEL)
    outputs = []
    for gain in (2, 2, 30):
        (tmp_path / "constants.py").write_text(f"GAIN = {gain}")
        outputs.append(subprocess.check_output([sys.executable, tmp_path / "main.py"], text=True).split())
    assert outputs == [["2", "0"], ["2", "1"], ["30", "0"]]


def test_a_damaged_cache_is_compiled_again(tmp_path, pytestconfig, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath), prepend=":")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "main.py").write_text(KERNEL)
    (tmp_path / "constants.py").write_text("GAIN = 2")

    def run():
        return subprocess.check_output([sys.executable, tmp_path / "main.py"], text=True).split()

    run()
    (file,) = (tmp_path / "cache").rglob("*.nb?")
    whole = file.read_bytes()
    for damaged in (b"", whole[:300] + bytes(len(whole) // 2) + whole[300 + len(whole) // 2 :]):
        file.write_bytes(damaged)
        assert run() == ["2", "0"]
    assert run() == ["2", "1"]


CALLS_ANOTHER = """
import gc, sys
from gestalt_perception.kernels.jit import kernel

@kernel
def inner(x):
    return x + 1

@kernel
def outer(x):
    return 2 * inner(x)

print(inner(1), sum(inner.stats.cache_hits.values()), outer(1) if sys.argv[1:] else 0, gc.isenabled())
"""


def test_a_kernel_from_the_cache_can_be_compiled_into_another(tmp_path, pytestconfig, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath), prepend=":")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "main.py").write_text(CALLS_ANOTHER)
    outputs = [subprocess.check_output([sys.executable, tmp_path / "main.py", *more], text=True) for more in ([], "1")]
    assert outputs == ["2 0 0 True\n", "2 1 4 True\n"]


TAKES_A_TUPLE = """
import constants
from gestalt_perception.kernels.jit import kernel

@kernel
def first(pair):
    return pair[0]

print(first(constants.PAIR))
"""


def test_a_cache_from_before_a_class_was_renamed_is_replaced(tmp_path, pytestconfig, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath), prepend=":")
    (tmp_path / "main.py").write_text(TAKES_A_TUPLE)
    for name in ("Old", "Renamed"):
        source = f"import collections\n{name} = collections.namedtuple('{name}', 'a b')\nPAIR = {name}(7, 0.5)"
        (tmp_path / "constants.py").write_text(source)
        assert subprocess.check_output([sys.executable, tmp_path / "main.py"], text=True) == "7\n"


def test_a_command_runs_its_kernels_without_loading_scipy(tmp_path, pytestconfig):
    program = "import sys, gestalt_perception.cli as c; c.main(sys.argv[1:]); print('scipy.linalg' in sys.modules)"
    command = [sys.executable, "-c", program, "demo", "--out", tmp_path]
    assert subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True).endswith("False\n")
