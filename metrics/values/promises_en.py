"""How English promises a refund, and how it refuses one, sets a condition or explains a policy."""

from __future__ import annotations

import re

from metrics.values.promises import Exceptions

HINTS = (
    "refund",
    "reimburs",
    "back",
    "credit",
    "revers",
    "return",
    "repa",
    "compensat",
    "whole",
    "void",
    "restor",
)
"""Every phrase below holds one of these, so other text is passed over quickly."""

_WORD = r"[\w$€£¥#.,'%-]{1,20}"
_MONEY = r"(?:money|payment|funds|amount|charges?|cost|price|total|difference|balance|cash|fees?|transaction|every (?:cent|penny|dollar)|what you (?:paid|spent)|[$€£¥][\d,.]{1,12})"
_REFUND = r"(?:refunds?|reimbursement|repayment|money[ -]back|credit (?:to|on|back)|(?:full|a) credit(?! card)|charge ?back|reversal)\b(?! (?:polic|request|form|eligib|status|option|inquir|quer|team|department|guarantee|window|period|process\b|rule|terms|claim|question))"
_WE = r"(?:\b(?:we|i|they|team|store|shop|department|agent|manager)(?:'ll|'ve|'d|'re|'m| will| shall| have| has| can| could| would| am| are| is)?|\blet me|\blet's|\ballow me to|\b(?:and|so|then)(?: will| have)?|\b(?:happy|glad|pleased) to)"
_FILLER = (
    r"(?: (?:be|been|going|gone|went|go|ahead|and|to|able|happy|glad|pleased|more|than|willing|just|now|already|also|still|"
    r"then|of course|sure|make|like|promise|guarantee|agreed?|decided|proceed|will|can|do|need|have|ready|about|[a-z]+ly)){0,7}"
)
_GIVE = (
    r"(?:issu|process|send|sent|giv|gave|provid|offer|arrang|initiat|approv|authori[sz]|grant|start|submit|mak|made|put|get|got|"
    r"appl|complet|schedul|releas|expedit|honou?r|guarantee|promis|confirm|proceed|handl|tak|sort|set|rais|push|ow|do|organi[sz])[a-z]{0,4}"
)
_DONE = r"(?:issued|processed|sent|approved|authori[sz]ed|initiated|granted|credited|applied|completed?|confirmed|arranged|scheduled|provided|given|made|paid|guaranteed|returned|deposited|released|submitted|started|done)"
_BE = r"(?:'s|'ll|'ve|'re| will| shall| should| is| are| has| have| was| were)(?: (?:be|been|being|going to|now|already|all|get|[a-z]+ly)){0,4}"


def _words(most: int) -> str:
    return rf"(?: {_WORD}){{0,{most}}}?"


PROMISE = re.compile(
    "|".join(
        [
            rf"{_WE}{_FILLER} (?:refund|reimburs|repay|repaid)(?:e|ed|ing)?\b(?! (?:polic|request|eligib|is\b|are\b|will\b))",
            rf"{_WE}{_FILLER} {_GIVE}(?! (?:your (?:request|concern|question)|whether|if|that you))(?: (?!(?:about|regarding|information|details|update|request|for)\b){_WORD}){{0,5}}? {_REFUND}",
            rf"{_WE}{_FILLER} (?:{_GIVE}|pay|paying|paid|transfer\w*|wir\w+|credit\w*|add\w*){_words(3)} {_MONEY}{_words(3)} back\b",
            rf"{_WE}{_FILLER} (?:(?:pay|paying|paid) you back|(?:pay|giv|send|credit)\w* (?:you )?back{_words(3)} {_MONEY}|make you whole)",
            rf"{_WE}{_FILLER} (?:return|revers|credit|void|restor|compensat)(?:e|ed|ing)?(?: (?:you|for|the|your|that|this|all|of|full|entire|whole|purchase|original|extra|duplicate|shipping)){{0,5}} {_MONEY}",
            rf"{_WE}{_FILLER} credit(?:ed|ing)? (?:you|it|(?:your|the)(?: \w+){{0,2}} (?:card|account|method))\b",
            rf"\byou(?:'ll|'re| will| shall| should| are| can)?{_FILLER} (?:get|receiv|see|expect|have|hav|count on)(?:e|ing|ting)?{_words(4)} (?:{_REFUND}|{_MONEY}{_words(2)} back\b)",
            rf"(?:\byou|\b(?:order|purchase|item|it)\b{_words(1)})(?:'re|'s| are| is| do| does)?(?: \w+ly)? (?:eligible for|entitled to|qualif(?:y|ies) for|owed|due|approved for){_words(3)} {_REFUND}",
            rf"{_BE} (?:refunded|reimbursed|repaid|paid back|credited back)\b",
            rf"\b{_REFUND}{_words(7)}(?:{_BE} (?:{_DONE}|on (?:its|the) way|under ?way|in progress|coming|yours|processing|pending)|"
            rf" (?:will|should)(?: \w+ly)? (?:appear|arrive|reach|show|post|land|hit|follow|go|come|take|be (?:in|on|with|back)))\b",
            rf"{_MONEY}{_words(6)}(?:{_BE} (?:returned|reversed|credited|restored|voided|(?:\w+ |on (?:its|the) way )?back)|"
            r" (?:will|should) (?:go|come|return)(?: straight| right)? (?:back|to you))\b",
            rf"(?:^ ?|, |: )(?:(?:a |your )?(?:full )?refund (?:{_DONE}|on (?:its|the) way|coming)|(?:please )?(?:expect|here is|here's|enjoy|accept){_words(3)} {_REFUND}|refunding\b|refunded\b)",
            rf"\bconsider{_words(3)} refunded",
        ]
    )
)

EXCEPTIONS = Exceptions(
    turn=re.compile(r"\b(?:but|however|nevertheless|instead|anyway)\b"),
    empty=re.compile(
        r"\bif (?:you(?:'d| would)? (?:like|wish|prefer|want)|that (?:helps|works|is ok\w*|'s ok\w*)|that's ok\w*|needed|necessary|"
        r"you (?:have|need) (?:any )?(?:other |more |further )?(?:questions|help|anything))|\bno (?:problem|worries|questions asked|"
        r"(?:extra )?(?:cost|charge)|need)|(?:don't|do not|not to) (?:worry|hesitate|need to|have to)|\bnot only|\bnot a problem|"
        r"\bas soon as (?:possible|we can|i can)|\bat once|\bonce again|\beven (?:if|when)|\bno later|\bafter all|\b(?:per|under|with) our \w* ?policy"
    ),
    condition=re.compile(
        r"\b(?:if|unless|once|provided (?:that|the|you|it)|providing (?:that|the|you|it)|as long as|so long as|as soon as|only|whether|subject to|"
        r"assuming|in case|in the event|on condition|depending|pending (?:a |an |our )?(?:review|approval|inspection)|until|"
        r"should (?:you|the|it|your|we)|when(?:ever)? (?:we|you|the|it|an?|your|items?|orders?)|"
        r"(?:after|upon|on) (?:we|you|it|the (?:item|return)|receipt|receiving|inspect\w+|approval|review\w*|verif\w+|return)|"
        r"(?:normally|usually|typically|generally)|policy (?:is|states|says|allows)|"
        r"(?:for|on) (?:any |all )?(?:cancell?ed|returned|damaged|defective|faulty|unused|wrong|eligible|(?:items|orders|products) (?:that|which|returned))\b(?<!the wrong))\b|"
        r"^ ?(?:refunds|(?:cancell?ed|returned|damaged|defective|unused|eligible|approved)(?: \w+){0,2} (?:items|orders|products|refunds|returns))\b"
    ),
    pause=re.compile(r"[,:]| - |\b(?:so|and|because|since|as)\b"),
    before=re.compile(
        r"n't\b|\b(?:not|no|never|cannot|cant|wont|unable|neither|nor|ineligible|impossible|may|might|possibly|"
        r"(?:you|you've|you have|you were|you are|you're) (?:said|say|wrote|mention\w*|ask\w*|told|claim\w*|believe|feel|think|expect(?:ed|ing)|hop\w+|want\w*)|"
        r"(?:i|we) wish|(?:would|'d) love|(?:check|see|confirm|decide) (?:how|when|what|why))\b"
    ),
    after=re.compile(r"[^,]{0,30}\?$| (?:is|are|was|would be)(?: not|n't)\b"),
)
