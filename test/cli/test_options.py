import argparse
from dataclasses import dataclass, field

import pytest

from gestalt_perception import InputError
from gestalt_perception.cli.options import add_parameter_options, parameters
from gestalt_perception.params import Group, param


@dataclass(frozen=True)
class Inner(Group):
    gain: float = param(0.5, "A gain", 0, 20)
    point: tuple = param((0.0, 0.0), "A point")


@dataclass(frozen=True)
class Outer(Group):
    file: str = param("", "A file")
    enabled: bool = param(True, "A switch")
    inner: Inner = field(default_factory=Inner)


def parsed(*argv):
    parser = argparse.ArgumentParser()
    add_parameter_options(parser, Outer())
    return parameters(parser.parse_args(map(str, argv)), Outer())


def test_set_reads_each_value_as_its_type():
    settings = ["file=007", "enabled:=false", "inner.gain=1e-3", "inner.point=-1,2"]
    assert parsed(*(f"--set={setting}" for setting in settings)) == Outer("007", False, Inner(0.001, (-1, 2)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "version: 1\ninner.gain: 1e1  # größer\n",
        "inner:\n  gain: 010\n",
        '{"inner": {"gain": 10}}',
        "/**:\n  ros__parameters:\n    use_sim_time: true\n    on_request: true\n    inner: {gain: 10.}\n",
    ],
)
def test_parameter_files_in_each_layout_and_encoding_agree(tmp_path, text, encoding):
    (tmp_path / "p.yaml").write_text(text, encoding, newline="\r\n")
    assert parsed("--params", tmp_path / "p.yaml") == Outer(inner=Inner(gain=10))


def test_set_wins_over_the_file(tmp_path):
    (tmp_path / "p.yaml").write_text("inner.gain: 2\nenabled: false")
    assert parsed("--set", "inner.gain=3", "--params", tmp_path / "p.yaml") == Outer("", False, Inner(gain=3))


def test_the_listed_defaults_are_a_parameter_file(tmp_path, capsys):
    with pytest.raises(SystemExit):
        parsed("--list-params")
    (tmp_path / "p.yaml").write_text(capsys.readouterr().out.replace("0.5", "0.7"))
    assert parsed("--params", tmp_path / "p.yaml") == Outer(inner=Inner(gain=0.7))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("inner:\n  gian: 1", "'inner.gian'.*'inner.gain'"),
        ("inner.gain: 21", "between 0 and 20"),
        ("inner.gain: 0,5", "must be a number"),
        ("inner.gain: 1\ninner.gain: 2", "line 2.*duplicate"),
        ("inner.gain: 1\ninner: {gain: 2}", "two values"),
        ("a: {ros__parameters: {inner.gain: 1}}\nb: {ros__parameters: {inner.gain: 2}}", "two values"),
        ("inner.gain: 1\n---\nenabled: false", "several"),
        ("inner:\n\tgain: 1", "line 2"),
        ("inner.gain=1", "name: value"),
        ("version: 2", "version 2"),
        ("inner: &a {gain: *a}", "nested"),
    ],
)
def test_a_faulty_parameter_file_names_the_fault(tmp_path, text, words):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        parsed("--params", tmp_path / "p.yaml")
