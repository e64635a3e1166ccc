import re
from pathlib import Path


def test_the_example_offers_three_objects_in_turn(capsys):
    page = (Path(__file__).parents[2] / "docs/tracking.md").read_text("utf-8")
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)), {})
    assert len({line.split()[0] for line in capsys.readouterr().out.splitlines()}) == 3
