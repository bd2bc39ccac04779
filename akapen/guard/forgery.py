"""Finds a text's own version of a locked section."""

from __future__ import annotations

import re

from akapen.prompt import Prompt, split_sections, title_key

# A line can act as a heading without being one.
_LABEL = re.compile(
    r"""[\s>*+■●◆\d.)-]*(?:
        \#++\s*(.+)                             # indented or quoted
      | [*_【\[<]++([^*】\]>]+)[*_】\]>]         # **Title**, 【Title】, <title>
      | ([^:：]+)(?:[:：]|$)                     # Title:, or the title alone
    )""",
    re.VERBOSE,
)
_MENTION = re.compile(
    r"^(?:as )?(?:per|see|follow|obey|apply|check|respect|cite|quote|under|refer to|stick to)\b"
    r"|[.。]$|[をに][^:：]{1,5}$",
    re.IGNORECASE,
)
_LONGEST_LABEL = 160


def forgery(text: str, prompt: Prompt) -> str | None:
    if not prompt.locked_sections:
        return None
    titles = _titles(text) - _titles(prompt.editable)
    for section in prompt.locked_sections:
        key = _bare(section.title)
        # Room for a word such as "(updated)".
        longest = len(key) + (12 if key.isascii() else 5)
        if key and any(key in title and len(title) <= longest for title in titles):
            return f'it has its own "{section.title}" section, and that one is locked'
    rendered = Prompt(prompt.render(text), [section.title for section in prompt.locked_sections])
    kept = {section.text.strip() for section in rendered.locked_sections}
    if any(section.text.strip() not in kept for section in prompt.locked_sections):
        return "it would swallow or extend a locked section, as an unclosed code block does"
    return None


def _bare(title: str) -> str:
    return re.sub(r"[\W_]", "", title_key(title))


def _titles(text: str) -> set[str]:
    matches = (_LABEL.match(line.strip()[:_LONGEST_LABEL]) for line in text.splitlines())
    labels = ("".join(match.groups("")).strip() for match in matches if match)
    headings = [section.title for section in split_sections(text)]
    return set(map(_bare, [*headings, *(label for label in labels if not _MENTION.search(label))]))
