import importlib
import os
import subprocess
import sys

import numba
import pytest

from gestalt_perception.cli import COMMANDS, main


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit) as stop:
        main([command, "--help"])
    assert stop.value.code == 0 and f"usage: gestalt {command}" in capsys.readouterr().out


def test_compiling_is_announced_once(monkeypatch, capsys):
    compile_two = lambda _: numba.njit(lambda: 0)() + numba.njit(lambda: 0)()  # noqa: E731
    monkeypatch.setattr("gestalt_perception.cli.compile.run", compile_two)
    assert main(["compile"]) == 0
    assert capsys.readouterr().err.count("Compiling") == 1


def test_compile_refuses_where_no_cache_can_be_kept(monkeypatch, capsys):
    def refuse(self):
        raise PermissionError

    importlib.import_module("gestalt_perception.cli.compile")  # so that the real kernels keep their cache
    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    assert main(["compile"]) == 1
    assert "NUMBA_CACHE_DIR" in capsys.readouterr().err


AFTER_COMPILE = """
import gc, numba
from gestalt_perception.cli import main

def loaded():
    kernels = [item for item in gc.get_objects() if isinstance(item, numba.core.dispatcher.Dispatcher)]
    return {(kernel.__name__, str(signature)) for kernel in kernels for signature in kernel.signatures}

assert main(["compile", "--ros-args", "-r", "__node:=ignored"]) == 0
ready = loaded()
for line in (
    "demo --save-frame scene",
    "segment scene run --sequence --at 200,120 --out out --pictures --bag topics",
    "saliency scene/color.png --out out",
    "curves scene/color.png --out out",
):
    assert main(line.split()) == 0
assert loaded() == ready, loaded() - ready
"""


def test_compile_reaches_every_kernel_that_the_commands_use(tmp_path, two_boxes, camera_messages, write_bag):
    write_bag(tmp_path / "run", camera_messages([two_boxes.frame] * 3))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", AFTER_COMPILE], cwd=tmp_path, env=environment, check=True)
