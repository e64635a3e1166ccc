import numba
import pytest

from gestalt_perception.cli import COMMANDS, main
from gestalt_perception.cli.console import announcing_compilation


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit) as stop:
        main([command, "--help"])
    assert stop.value.code == 0 and f"usage: gestalt {command}" in capsys.readouterr().out


def test_compiling_is_announced_once(capsys):
    with announcing_compilation():
        numba.njit(lambda: 1)()
        numba.njit(lambda: 2)()
    assert capsys.readouterr().err.count("Compiling") == 1


def test_a_second_compile_finds_nothing_to_do(capsys):
    assert main(["compile"]) == 0
    capsys.readouterr()
    assert main(["compile", "--ros-args", "-r", "__node:=ignored"]) == 0
    assert capsys.readouterr().err == ""
