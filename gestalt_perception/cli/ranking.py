"""A result as a table for the terminal."""

from gestalt_perception.types import Result


def ranking(result: Result) -> str:
    """One line for each object, best first."""
    if not result.objects:
        return "No target: the input is faulty." if result.problem else "No objects."
    lines = ["label  goodness  box centre (m)        box size (mm)"]
    for found in result.objects:
        centre = " ".join(f"{value:6.3f}" for value in found.box.center)
        size = " x ".join(f"{1000 * side:3.0f}" for side in found.box.size)
        note = "target" if found is result.target else found.passed_over
        lines.append(f"{found.label:5}  {found.goodness:8.2f}  {centre}  {size}  {note}".rstrip())
    return "\n".join(lines if result.target else [*lines, "No target."])
