"""Example projects, and making a project from one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from akapen import plugins
from akapen.errors import InputError
from akapen.files import write_atomic

_PACKAGE = Path(__file__).parent
# A wheel carries the checkout's `data` folder inside the package.
DATA = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent / "data"


@dataclass(frozen=True)
class Template:
    folder: Path
    cases_from: Path | None = None
    """Another template's folder, if the two share their cases."""

    def files(self) -> dict[str, bytes]:
        shared = self.cases_from.glob("*.jsonl") if self.cases_from else ()
        return {path.name: path.read_bytes() for path in [*shared, *self.folder.iterdir()] if path.is_file()}


REVIEW_COMMENTS = Template(DATA / "review-comments")


def init(folder: str | Path, template: str = "ec-en") -> Path:
    """Makes a project from a template. No file is overwritten."""
    return write_project(Path(folder), plugins.find("template", template).files())


def write_project(folder: Path, files: Mapping[str, bytes]) -> Path:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    if taken := sorted(name for name in files if (folder / name).exists()):
        raise InputError(f"{folder} already has {', '.join(taken)}; choose another folder")
    for name, content in files.items():
        write_atomic(folder / name, content)
    return folder
