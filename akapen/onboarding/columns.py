"""What a column of a table holds, judged by its cells and by its heading."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any, Literal

from akapen.cases import Case, spelling
from akapen.cases.grid import blank
from akapen.cases.names import MISSING, fold, lookup

Kind = Literal["empty", "object", "list", "label", "code", "text"]

MOST_LABELS = 200
LONGEST_LABEL = 60

_QUESTION = re.compile(
    "(?:customer'?s?|user|client|guest|ticket|email|mail|original|raw|source|お客様の?|顧客の?|メール)?"
    "(?:text|input|message|msg|question|query|[ie]nquiry|utterance|body|prompt|request|review|sentence"
    "|ticket|document|article|transcript|conversation|description|content|comment|feedback|q"
    "|email|mail|tweet|post|sms|complaint|issue|problem|instruction"
    "|お?問い?合わ?せ|ご?質問|本文|入力|発話|テキスト|メッセージ|ご?相談|ご?要望|内容|原文|レビュー)"
    "(?:text|body|内容|文|本文)?"
)
_LABEL = re.compile(
    r"label|categor|intent|sentiment|\b(?:class|classification|topics?|y)\b"
    "|ラベル|カテゴリ|分類|種別|区分|意図|トピック|判定"
)
_ANSWER = re.compile(
    r"answer|repl(?:y|ies)|response|output|expected|\b(?:a|target|gold|ideal|correct|truth|completion)\b"
    "|回答|返信|返答|応答|出力|正解|答え|解答|期待"
)
# Written once the answer was known, so likely to give it away.
_HINDSIGHT = re.compile(
    r"resol|solution|reason|rationale|explanation|summary|translation|outcome|result|criteria|reference"
    r"|\b(?:notes?|memo|agent|assistant|staff|operator|action)\b|対応|理由|要約|結果|備考|メモ|担当|解説|翻訳"
)
_EARLIER_GUESS = re.compile(r"\b(?:pred\w*|model|bot|ai|llm|gpt\w*|old|previous|actual output)\b|予測|旧")
# Numbers, dates, addresses and order numbers.
_CODE = re.compile(r"[\d\s\-+/.,:%$¥€£年月日円時分]+|(?=\S*[\d@])[!-~]{1,60}")


@dataclass(frozen=True)
class Column:
    name: str
    values: list[Any]
    """Of the cells that are filled."""

    @classmethod
    def of(cls, name: str, cases: Sequence[Case]) -> Column:
        values = (lookup(case.fields, name) for case in cases)
        return cls(name, [v for v in values if v is not MISSING and v is not None and not blank(v)])

    @cached_property
    def texts(self) -> list[str]:
        return [spelling.as_text(v).strip() for v in self.values if not isinstance(v, dict | list)]

    @cached_property
    def width(self) -> float:
        """Of a typical cell, with a Japanese character counting as two."""
        sample = self.texts[:1000] or [""]
        return median(sum(1 + (unicodedata.east_asian_width(c) == "W") for c in text) for text in sample)

    @cached_property
    def kind(self) -> Kind:
        if not self.values:
            return "empty"
        if any(isinstance(value, dict) for value in self.values):
            return "object"
        if any(isinstance(value, list) for value in self.values):
            return "list"
        distinct = set(map(fold, set(self.texts)))
        repeats = len(distinct) <= max(2, len(self.texts) / 2) or self.named_label
        few = repeats and len(distinct) <= MOST_LABELS and max(map(len, distinct)) <= LONGEST_LABEL
        # Messages repeat too, but they are longer than labels.
        if few and (self.named_label or self.width <= (15 if self.named_question else 30)):
            return "label"
        sample = self.texts[:1000]
        return "code" if sum(bool(_CODE.fullmatch(text)) for text in sample) > 0.8 * len(sample) else "text"

    @cached_property
    def _words(self) -> str:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\-.]", " ", unicodedata.normalize("NFKC", self.name))
        return spaced.casefold()

    @property
    def named_question(self) -> bool:
        return bool(_QUESTION.fullmatch(fold(self.name)))

    @property
    def named_label(self) -> bool:
        return bool(_LABEL.search(self._words))

    @property
    def named_answer(self) -> bool:
        return bool(_ANSWER.search(self._words))

    @property
    def named_hindsight(self) -> bool:
        return bool(_HINDSIGHT.search(self._words) or _EARLIER_GUESS.search(self._words))

    @property
    def may_tell_the_answer(self) -> bool:
        return self.named_label or self.named_answer or self.named_hindsight
