"""A new text for a prompt file, in the bytes that its owner's editor would have saved."""

from __future__ import annotations

import codecs
import difflib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from akapen.errors import InputError
from akapen.files import encoding_of, read_bytes
from akapen.prompt import Prompt

_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def rewritten(path: Path, text: str, locked: Sequence[str]) -> bytes:
    """Lines that stay keep their bytes. New ones take the file's encoding and its usual line ending."""
    if not path.exists():
        return text.encode()
    data = read_bytes(path)
    bom = next((each for each in _BOMS if data.startswith(each)), b"")
    encoding = _BOMS.get(bom) or encoding_of(path).replace("ascii", "utf-8")
    body = data.removeprefix(bom)
    lines = _LINE.findall(body.decode(encoding))
    # Shift_JIS has two spellings of some characters, so encoding a line again could change it.
    raw = [line.encode(encoding) for line in lines] if "16" in encoding else body.splitlines(keepends=True)
    endings = Counter(ending for line in lines if (ending := line[len(line.rstrip("\r\n")) :]))
    ending = max(endings, key=endings.__getitem__, default="\n")

    old, new = [re.sub(r"\r\n?", "\n", line) for line in lines], _LINE.findall(text)
    blocks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    source = {block.b + step: block.a + step for block in blocks for step in range(block.size)}
    # Locked sections can move, which a diff would take for new lines.
    for before, after in zip(_locked_lines(old, locked), _locked_lines(new, locked), strict=False):
        source |= {b: a for a, b in zip(before, after, strict=False) if old[a] == new[b]}
    written = [bom]
    for number, line in enumerate(new):
        try:
            written.append(
                raw[source[number]] if number in source else line.replace("\n", ending).encode(encoding)
            )
        except UnicodeEncodeError as error:
            raise InputError(
                f'{path.name} is {encoding} text, which has no "{error.object[error.start]}" (line '
                f"{number + 1} of the winner); save the file as UTF-8 and adopt again"
            ) from None
    return b"".join(written)


def _locked_lines(lines: Sequence[str], locked: Sequence[str]) -> Iterator[range]:
    prompt, start = Prompt("".join(lines), locked), 0
    for section in prompt.sections:
        end = start + len(_LINE.findall(section.text))
        if any(section is each for each in prompt.locked_sections):
            yield range(start, end)
        start = end
