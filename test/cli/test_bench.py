from gestalt_perception.cli import main
from gestalt_perception.io.frames import write_frame


def test_every_call_and_command_gets_a_time_and_a_memory(tmp_path, capsys, two_boxes):
    write_frame(tmp_path / "mine", two_boxes.frame)
    assert main(["bench", str(tmp_path / "mine"), "--only", "stages", "commands", "--repeats", "1"]) == 0
    lines = capsys.readouterr().out.splitlines()
    for name, count in (("Pipeline.process", 2), ("group_curves", 2), ("import", 1), ("gestalt segment", 2)):
        rows = [line.split() for line in lines if line.startswith(name)]
        assert len(rows) == count
        assert all(float(row[-2]) > 0 and float(row[-1]) > 0 for row in rows)
