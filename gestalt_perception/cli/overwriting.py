"""No command replaces one of its inputs, nor a file of the user's that only shares a name with an output."""

import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from gestalt_perception.types import InputError

_OUR_DOCUMENTS = ({"version", "fixations"}, {"version", "width", "height", "curves"})
_OUR_SVG = re.compile(rb'<svg xmlns="[^"]*" width="\d+" height="\d+" viewBox="-0.5 -0.5 ')
_PNG_LAYOUT, _GREY_16 = slice(24, 26), b"\x10\x00"  # the bit depth and the colour type in a PNG's header


def check_outputs(inputs: Iterable[Path | str | None], outputs: Iterable[Path]) -> None:
    """Refuse outputs that would overwrite an input, under any of its names, or one another."""
    sources, seen = {_identity(Path(path)) for path in inputs if path}, set()
    for output in outputs:
        if (identity := _identity(output)) in sources:
            raise InputError(f"{output} would overwrite an input: choose another --out")
        if identity in seen:
            raise InputError(f"two results would both be written to {output}: rename an input, or run them apart")
        seen.add(identity)


def check_results(
    inputs: Iterable[Path | str | None], out: Path, stems: Collection[str], suffixes: str, series: Collection[str] = ()
) -> None:
    """Refuse to write `<stem>.json` and the files beside it over anything but earlier results.

    `suffixes` is a regular expression for those other files. Each of `series` stands for `<name>_000000` and so on.
    """
    names = [*stems, *(f"{name}_000000" for name in series)]
    check_outputs((), [out / f"{name}.json" for name in names])
    single, ending, endangered = set(stems), re.compile(rf"(\.json|{suffixes})$"), {}
    for file in sorted(out.iterdir()) if out.is_dir() else ():
        stem = ending.sub("", file.name)
        numbered = re.fullmatch(r"(.*)_\d{6,}", stem)
        if stem != file.name and (stem in single or (numbered and numbered[1] in series)) and file.is_file():
            endangered[file] = out / f"{stem}.json"
    check_outputs(inputs, endangered)
    keys = {document: _our_keys(document) for document in set(endangered.values())}
    for file, document in endangered.items():
        if not _is_ours(file, keys[document]):
            raise not_ours(file)


def not_ours(path: Path) -> InputError:
    """The error for a file that is in an output's way."""
    return InputError(f"{path} is not an earlier result, and would be overwritten: move it, or write elsewhere")


def write_document(path: Path, document: object) -> None:
    """Save a result's JSON whole or not at all. It goes first, as it is what marks the other files as results."""
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_text(json.dumps(document) + "\n")
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None


def _identity(path: Path) -> object:
    return ((status := path.stat()).st_dev, status.st_ino) if path.exists() else path.resolve()


def _our_keys(document: Path) -> set[str]:
    """The keys of a JSON file that a command wrote; none for any other file."""
    try:
        keys = set(json.loads(document.read_bytes()).keys())
    except (OSError, ValueError, AttributeError, RecursionError):
        return set()
    return keys if any(needed <= keys for needed in _OUR_DOCUMENTS) else set()


def _is_ours(file: Path, keys: set[str]) -> bool:
    with file.open("rb") as stream:
        head = stream.read(200)
    if not head:  # as a full disk leaves it, and nothing is lost
        return True
    if file.suffix == ".svg":
        return bool(_OUR_SVG.match(head))
    if file.suffix == ".png" and "curves" not in keys:
        return bool(keys) and head[_PNG_LAYOUT] == _GREY_16
    return bool(keys)
