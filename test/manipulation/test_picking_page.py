import re
from pathlib import Path


def test_the_example_offers_a_target_and_skips_it(capsys):
    page = (Path(__file__).parents[2] / "docs/picking.md").read_text("utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert "open to" in capsys.readouterr().out
    after = names["tracker"].update(names["frame"], names["pipeline"].process(names["frame"]))
    assert [found.id for found in after.objects if found.passed_over == "skipped"] == [names["result"].target.id]
