"""Write docs/parameters.md from the parameter dataclasses: `python -m scripts.document_parameters`."""

import importlib
import json
import math
import pkgutil
from pathlib import Path

from gestalt_perception import params
from gestalt_perception.params import Group, Spec

PAGE = Path(__file__).parents[1] / "docs" / "parameters.md"
INTRODUCTION = """\
# Parameters

The defaults suit every camera, so set only what is particular to your cell. A parameter has the same name in each
interface, and an unknown name or a value out of range is refused with the reason.

| Where | How |
|---|---|
| Command line | `--set goodness.min_goodness=0.5` wins over `--params FILE`; `--list-params` prints the defaults |
| Python | `Pipeline(Params().override({"goodness.min_goodness": 0.5}))` |
| ROS 2 | `params_file:=FILE` at launch, or `ros2 param set` while the nodes run |
| [Experiment](experiments.md) | under `params` or `grid` |

A file for `--params` is YAML or JSON with dotted or nested names. It may also be the nodes' own file, with its
`ros__parameters` sections. `version` is optional.

```yaml
version: 1
goodness.min_goodness: 0.5
workspace:
  high: [0.5, 0.5, 1.5]
```

`python -m scripts.document_parameters` writes this page from `gestalt_perception/params/`.
"""


def page() -> str:
    """The text of the page: a table for each set of parameters that is not part of another."""
    for module in pkgutil.iter_modules(params.__path__):
        importlib.import_module(f"{params.__name__}.{module.name}")
    groups = [kind() for kind in _subclasses(Group)]
    nested = {type(value) for group in groups for value in vars(group).values()}
    roots = [group for group in groups if type(group) not in nested]
    roots.sort(key=lambda group: (not isinstance(group, params.Params), len(type(group).__mro__), type(group).__name__))
    return "\n".join([INTRODUCTION, *map(_section, roots)])


def _subclasses(kind: type[Group]) -> list[type[Group]]:
    own = [child for child in kind.__subclasses__() if child.__module__.startswith(params.__name__)]
    return own + [grandchild for child in own for grandchild in _subclasses(child)]


def _section(group: Group) -> str:
    kind = type(group)
    inherited = {name for name, _, _ in kind.__mro__[1]().items()}
    rows = [
        f"| `{name}` | `{json.dumps(value)}` | {_range(spec)} | {spec.help.replace('|', '&#124;')} |"
        for name, value, spec in group.items()
        if name not in inherited
    ]
    summary = (kind.__doc__ or "").splitlines()[0]
    return "\n".join(
        [f"## {kind.__name__}\n\n{summary}\n", "| Name | Default | Range | Meaning |", "|---" * 4 + "|", *rows, ""]
    )


def _range(spec: Spec) -> str:
    if spec.choices:
        return ", ".join(f"`{choice}`" for choice in spec.choices)
    return f"{spec.low:g} to {spec.high:g}" if math.isfinite(spec.low) or math.isfinite(spec.high) else ""


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
