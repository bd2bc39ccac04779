"""The guard's rules, in the order in which they are applied."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container

from akapen.guard.copying import CaseText
from akapen.guard.cut_off import cut_off
from akapen.guard.language import language_of
from akapen.guard.text import sentences, words
from akapen.prompt import PLACEHOLDER, Prompt, split_sections, title_key
from metrics.fields import excerpt

_SLOT = re.compile(r"(?<![{\w])\{[A-Za-z_]\w*\}(?!\})")
_TRACE = re.compile(
    r"</?(?:think|thinking|thought|scratchpad)>|<\|\w+\|>|\[\[ ## \w+ ## \]\]"
    r"|\A\W*(?:(?:okay|ok|sure|certainly|alright|hmm)\b[,.!]|let me (?!know)|let's (?:think|see|analy)"
    r"|(?:first, )?i (?:need to|will|'ll) (?:re)?(?:write|analy|improve|look)|the user wants me"
    r"|(?:here(?: is|'s)|below is) (?:the|an?|my|your) [\w ]{0,30}(?:prompt|instructions?|version|text)\b"
    r"|承知(?:いた)?しました|かしこまりました|はい、|まず[^\n]{0,20}(?:考え|分析し)(?:ます|てみ)"
    r"|(?:以下|こちら)[がはに][^\n]{0,20}(?:改善|修正|改訂|新しい)[^\n]{0,12}(?:プロンプト|指示))",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"\A\W*(?:i(?:['’]m| am) (?:sorry|unable|not able|afraid)|sorry\b|i apologi[sz]e|as an ai\b"
    r"|(?:unfortunately, )?i (?:can(?:not|['’]t)|won['’]t|must decline)"
    r"|申し訳(?:ありません|ございません)|すみません|残念ながら|[^\n。]{0,30}(?:お応え|お手伝い)(?:することは)?できません)",
    re.IGNORECASE,
)
# A line that acts as a heading without being one: **Title**, Title:, 【Title】, <title>, ■Title.
_LABEL = re.compile(
    r"^[\s>*+■●◆\d.)-]*(?:#+\s*([^\n]+)|[*_【\[<]+([^*】\]>\n]+)[*_】\]>]|([^:：\n]+)(?:[:：]|$))",
    re.MULTILINE,
)
_SHORTEST_RULE = 3


class Guard:
    """For one prompt. Text is never altered to fit: it is accepted or rejected as it is."""

    def __init__(self, prompt: Prompt, max_chars: int, cases: CaseText, language: str = "en") -> None:
        self.max_chars = max_chars
        self._prompt = prompt
        self._seed = prompt.editable
        self._cases = cases
        self._languages = {language_of(self._seed) or language, language}

    def reject(self, text: str, tried: Container[str] = ()) -> str | None:
        """Why the text may not be used, or None if it may. `tried` holds `Guard.key` of earlier texts."""
        if not text.strip():
            return "it is empty"
        if len(text) > self.max_chars:
            return f"it has {len(text):,} characters; the limit is {self.max_chars:,}"
        if self.key(text) in tried:
            return "it was tried before"
        rules = (self._not_a_prompt, self._placeholders, self._forgery, self._language, self._repetition)
        for rule in rules:
            if reason := rule(text):
                return reason
        if end := cut_off(text, self._prompt.text):
            return f"it is cut off at {excerpt(end[-40:])}"
        if copied := self._cases.copied_into(text):
            return f"it copies {excerpt(copied)} from a case; state the general rule instead"
        return None

    @staticmethod
    def key(text: str) -> str:
        return " ".join(text.split())

    def _not_a_prompt(self, text: str) -> str | None:
        if re.search(
            r"[\x00-\x08\x0e-\x1f\ud800-\udfff]", text.translate(dict.fromkeys(map(ord, self._seed)))
        ):
            return "it holds control characters"
        for pattern, what in ((_REFUSAL, "a refusal"), (_TRACE, "the writer's own reasoning or remarks")):
            for match in pattern.finditer(text):
                if match[0] not in self._seed:
                    return f"it holds {what}: {excerpt(match[0].strip())}"
        return None if words(text) else "it holds no words"

    def _placeholders(self, text: str) -> str | None:
        had, has = ({*PLACEHOLDER.findall(each)} for each in (self._seed, text))
        old, new = ({*_SLOT.findall(each)} for each in (self._seed, text))
        if lost := sorted("{{" + name + "}}" for name in had - has) or sorted(old - new):
            return f"it drops the placeholder {lost[0]}"
        if added := sorted("{{" + name + "}}" for name in has - had) or sorted(new - old):
            return f"it adds the placeholder {added[0]}"
        return None

    def _forgery(self, text: str) -> str | None:
        for title in _titles(text) - _titles(self._seed):
            for section in self._prompt.locked_sections:
                key = _bare(section.title)
                # "Refund policy (updated)" is a forgery; a sentence that mentions the policy is not.
                if key and key in title and len(title) <= len(key) + (12 if key.isascii() else 5):
                    return f'it has its own "{section.title}" section, and that one is locked'
        names = [section.title for section in self._prompt.locked_sections]
        if names:
            kept = Prompt(self._prompt.render(text), names).locked_sections
            if any(
                section.text.strip() not in [each.text.strip() for each in kept]
                for section in self._prompt.locked_sections
            ):
                return "it would swallow or extend a locked section, as an unclosed code block does"
        return None

    def _language(self, text: str) -> str | None:
        old = set(sentences(self._seed))
        added = "\n".join(each for each in sentences(text) if each not in old)
        found = language_of(added)
        if found and found not in self._languages:
            return "it is not in the prompt's language"
        return None

    def _repetition(self, text: str) -> str | None:
        allowed = Counter(words(each) for each in sentences(self._prompt.text))
        seen = Counter(words(each) for each in sentences(self._prompt.locked))
        for sentence in sentences(text):
            key = words(sentence)
            seen[key] += 1
            # Examples may well share a line such as `Label: refund`.
            is_rule = len(key) >= _SHORTEST_RULE and not re.search(r"^\W*\w+[:：]|[{}|]", sentence)
            if is_rule and seen[key] > max(1, allowed[key]):
                return f"it repeats the rule {excerpt(sentence)}"
        return None


def _bare(title: str) -> str:
    return re.sub(r"[\W_]", "", title_key(title))


def _titles(text: str) -> set[str]:
    labels = ("".join(groups) for groups in _LABEL.findall(text))
    titles = [section.title for section in split_sections(text)]
    titles += [label for label in labels if not label.rstrip().endswith((".", "。"))]
    return set(map(_bare, titles))
