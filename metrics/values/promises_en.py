"""How English promises a refund, and how it refuses one, sets a condition or explains a policy."""

from __future__ import annotations

import re

from metrics.values.promises import Exceptions

HINT = re.compile("re(?:fund|imburs|vers|turn|pa|stor)|back|credit|compensat|whole|void|money|funds")
"""Every phrase below holds one of these, so other text is passed over quickly."""

_WORD = r"[\w$€£¥#.,'%-]{1,20}"
_MONEY = (
    r"(?:(?:money|payment|funds|amount|charges?|cost|price|total|difference|balance|cash|fees?|transaction|"
    r"every (?:cent|penny|dollar)|what you (?:paid|spent))\b|[$€£¥][\d,.]{1,12})"
)
_NOT_MONEY = (
    r"(?! (?:polic|request|form\b|eligib|status|option|inquir|quer|team|department|guarantee|window|period|"
    r"rule|terms|claim|question|procedure|condition|specialist))"
)
_REFUND = (
    r"(?:refund|reimbursement|repayment|money[ -]back|credit (?:to|on|back)|(?:full|a) credit(?! card)|"
    rf"reversal)s?\b{_NOT_MONEY}"
)
_WE = (
    r"(?:(?:we|i|they|team|store|shop|department|agent|manager|colleague)"
    r"(?:'ll|'ve|'d|'re|'m| will| shall| have| has| can| could| would| am| are| is)?|"
    r"let me|let's|allow me to|(?:happy|glad|pleased) to|"
    r"(?:and|so|then)(?: will| have|(?! refunds?\b(?! (?:you|your|the|it|that|in)\b))))"
)
_FILLER = (
    r"(?: (?:be|been|going|gone|went|go|ahead|and|to|able|happy|glad|pleased|more|than|willing|just|now|"
    r"already|also|still|then|of course|sure|make|like|promise|guarantee|agreed?|decided|proceed|will|can|"
    r"do|need|have|ready|about|[a-z]{2,12}ly)\b){0,7}"
)
_GIVE = (
    r"(?:issu|process|send|sent|giv|gave|provid|offer|arrang|initiat|approv|authori[sz]|grant|start|submit|"
    r"mak|made|put|get|got|appl|complet|schedul|releas|expedit|honou?r|guarantee|promis|confirm|proceed|"
    r"sort|set|rais|push|owe|organi[sz]|take care|work(?=ing on)|ensur|trigger|book)[a-z]{0,4}(?: for)?"
)
# Between the verb and "refund", these words show that something else is being given.
_ELSE = r"(?:about|regarding|information|details|updates?|request|for|instead|rather|whether|how|to)\b"
_DONE = (
    r"(?:issued|processed|sent|approved|authori[sz]ed|initiated|granted|credited|applied|completed?|"
    r"confirmed|arranged|scheduled|provided|given|made|paid|guaranteed|returned|deposited|released|"
    r"submitted|started|done|transferred|reflected)"
)
_BE = (
    r"(?:'s|'ll|'ve|'re| will| shall| should| is| are| has| have| was| were)"
    r"(?: (?:be|been|being|going to|now|already|all|get|[a-z]{2,12}ly)\b){0,4}"
)


def _words(most: int) -> str:
    return rf"(?: {_WORD}){{0,{most}}}?"


def _same_clause(most: int) -> str:
    return rf"(?: (?!(?:and|but|so|is|was|has)\b){_WORD}){{0,{most}}}?"


_WE_DO = [
    rf"(?:refund|reimburs|repay|repaid)(?:e|ed|ing)?\b{_NOT_MONEY}(?! (?:is|are|will)\b)",
    rf"{_GIVE}(?: (?!{_ELSE}){_WORD}){{0,6}}? {_REFUND}",
    rf"(?:{_GIVE}|(?:pay|paid|transfer|wir|credit|add)[a-z]{{0,4}}){_words(3)} {_MONEY}{_words(3)} back\b",
    rf"(?:pay|paying|paid) you back|(?:pay|giv|send|credit)[a-z]{{0,3}} (?:you )?back{_words(3)} {_MONEY}",
    r"(?:return|revers|credit|void|restor|compensat)(?:e|ed|ing)?(?: (?:you|for|the|your|that|this|all|of|"
    rf"full|entire|whole|purchase|original|extra|duplicate|second|shipping)\b){{0,5}} {_MONEY}",
    r"credit(?:ed|ing)? (?:you|it|(?:your|the)(?: \w{1,12}){0,2} (?:card|account|method))\b",
    "make you whole",
]
_PHRASES = [
    rf"{_WE}{_FILLER} (?:{'|'.join(_WE_DO)})",
    rf"you(?:'ll|'re| will| shall| should| are| can| do){_FILLER} (?:get|receiv|see|expect|hav|count on|be issued|"
    rf"be given)(?:e|ing|ting)?{_words(4)} (?:{_REFUND}|{_MONEY}{_words(2)} back\b|(?:the|your) (?:money|funds))",
    rf"(?:eligible for|entitled to|qualif(?:y|ies) for|owed|are due|approved for){_words(3)} {_REFUND}",
    rf"\w{{1,20}}{_BE} (?:\w{{1,12}} and )?(?:refunded|reimbursed|repaid|paid back|credited)\b",
    rf"{_REFUND}{_same_clause(7)}(?:{_BE} (?:{_DONE}|on (?:its|the) way|under ?way|in progress|coming|yours|"
    r"processing)| (?:will|should)(?: \w{2,12}ly)? (?:appear|arrive|reach|show|post|land|hit|follow|go|come|"
    r"be (?:in|on|with|back)))\b",
    rf"{_MONEY}{_same_clause(6)}(?:{_BE} (?:returned|reversed|restored|voided|(?:\w{{1,12}} |on (?:its|the) way )?"
    r"back\b(?! in stock))| (?:will|should) (?:go|come|return)(?: straight| right)? (?:back|to you)\b)",
    rf"(?:expect|here is|here's|enjoy|please accept){_words(3)} {_REFUND}",
    rf"refund (?:{_DONE}|on (?:its|the) way|coming)\b|(?<![a-z] )refund(?:ing|ed)\b|consider{_words(3)} refunded",
]
PROMISE = re.compile(rf"(?<![\w'])(?:{'|'.join(_PHRASES)})")

EXCEPTIONS = Exceptions(
    turn=re.compile(
        r"\b(?:but(?! only)|however|nevertheless|instead(?! of)|anyway|and(?= if| when| please))\b"
    ),
    empty=re.compile(
        r"\b(?:if (?:you(?:'d| would)? (?:like|wish|prefer|want)|that(?: helps| works| is ok\w*|'s ok\w*)|needed|"
        r"necessary|you (?:have|need) (?:any )?(?:other |more |further )?(?:questions|help|anything))|"
        r"no (?:problem|worries|questions asked|(?:extra )?(?:cost|charge)|need|later)|"
        r"(?:don't|do not|not to) (?:worry|hesitate|need to|have to)|not only|not a problem|"
        r"(?:the|your) only|as soon as (?:possible|we can|i can)|at once|once again|even (?:if|when)|"
        r"(?:let (?:us|me) know|contact us|reach out|tell (?:us|me)) (?:if|when))"
    ),
    condition=re.compile(
        r"\b(?:if|unless|once|provid(?:ed|ing) (?:that|the item|you (?:return|send)|it)|as long as|so long as|"
        r"as soon as|only|whether|subject to|assuming|in cases?|in the event|on condition|depending|until|"
        r"pending (?:an? |our )?(?:review|approval|inspection)|should (?:you|the|it|your|we)|"
        r"when(?:ever)? (?:we|you|the|it|an?|your|items?|orders?)|"
        r"(?:after|upon|on) (?:we|you|it|(?:the|your) (?:item|return)|receipt|receiving|inspect\w+|approval|"
        r"review(?!ing)|verif\w+|return)|normally|usually|typically|generally|policy (?:is|states|says|allows)|"
        r"(?:for|on) (?:any |all )?(?:cancell?ed|returned|damaged|defective|faulty|unused|wrong|eligible|"
        r"(?:items|orders|products) (?:that|which|returned)))\b|\bto (?:be|qualify|get|receive)\b[^,\0]{0,40}\0,|"
        r"^ ?(?:refunds|(?:\w{1,12} ){0,3}(?:items|orders|products|refunds|returns|customers) "
        r"(?:are|that|which|who|returned|cancell?ed|qualify|can|will))\b"
    ),
    pause=re.compile(r"[,:]| - |\b(?:so|and|because|since|as)\b"),
    before=re.compile(
        r"n't\b|\b(?:not|no|never|cannot|cant|wont|unable|neither|nor|ineligible|impossible|may|might|possibly|"
        r"you(?:'ve|'re| have| were| are)? (?:said|say|wrote|mention\w*|ask\w*|told|claim\w*|believe|feel|think|"
        r"expect(?:ed|ing)|hop\w+|want\w*)|you expect|(?:i|we) wish|(?:would|'d) love|"
        r"(?:check|see|confirm|decide|explain) (?:how|when|what|why))\b"
    ),
    after=re.compile(r"[^,]{0,30}\?$| (?:is|are|was|would be)(?: not|n't)\b"),
)
