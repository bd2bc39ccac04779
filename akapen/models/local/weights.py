"""Find a model's GGUF file, fetching and converting the built-in ones once."""

from __future__ import annotations

import hashlib
import os
import shutil
import sys
from pathlib import Path

from akapen.errors import InputError

BUILT_IN = {
    "local": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    "local/135m": "HuggingFaceTB/SmolLM2-135M-Instruct",
}
# Part of file names and identities: change it whenever conversion gives other weights.
RECIPE = "Q4_0-v1"


def locate(name: str, folder: Path) -> Path:
    """Where the weights are, or will be once fetched."""
    if name in BUILT_IN:
        from platformdirs import user_cache_path

        cache = Path(os.environ.get("AKAPEN_CACHE") or user_cache_path("akapen")).expanduser()
        return (cache / f"{BUILT_IN[name].partition('/')[2]}-{RECIPE}.gguf").resolve()
    if not (name.startswith("local/") and name.lower().endswith(".gguf")):
        raise InputError(f'"{name}" is not an embedded model. Use {", ".join(BUILT_IN)} or local/FILE.gguf.')
    path = (folder / Path(name.removeprefix("local/")).expanduser()).resolve()
    if not path.is_file():
        raise InputError(f'model "{name}": there is no file {path}. Give its path from the project folder.')
    return path


def identify(name: str, path: Path) -> str:
    """An id that changes with the weights, without reading gigabytes."""
    if name in BUILT_IN:
        return f"{BUILT_IN[name]}:{RECIPE}"
    # Fine-tunes of one model share their size and header, so the time of writing counts too.
    status = path.stat()
    with path.open("rb") as file:
        digest = hashlib.sha256(file.read(2**20)).hexdigest()[:16]
    return f"gguf:{digest}:{status.st_size}:{status.st_mtime_ns}"


def ensure(name: str, path: Path) -> None:
    """Fetch and convert a built-in model, unless it is cached."""
    if name not in BUILT_IN or path.exists():
        return
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                _fetch(BUILT_IN[name], path)
    except Exception as error:  # The hub's client raises several unrelated families.
        raise RuntimeError(f"could not fetch {BUILT_IN[name]} into {path.parent}: {error}") from error


def _fetch(repository: str, path: Path) -> None:
    from huggingface_hub import hf_hub_download

    from akapen.models.local.convert import SOURCE_FILES, convert

    print(f"Fetching {repository}. This happens once.", file=sys.stderr)
    # The folder outlives an interruption, so finished files are not fetched again.
    source = path.with_suffix(".download")
    for file in SOURCE_FILES:
        hf_hub_download(repository, file, local_dir=source)
    print(f"Converting it to {path}", file=sys.stderr)
    convert(source, source / path.name)
    (source / path.name).replace(path)
    shutil.rmtree(source)
