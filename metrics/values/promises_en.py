"""How English promises a refund, and how it refuses one, sets a condition or explains a policy."""

from __future__ import annotations

import re

from metrics.values.promises import Exceptions, Mentions

HINT = re.compile(
    "re(?:fund|imburs|vers|turn|pa|stor)|back|credit|compensat|whole|void|money|funds|charge|cover| off "
)
"""Every phrase below holds one of these, so other text is passed over quickly."""

_WORD = r"[\w$€£¥#.,'%-]{1,20}"
_MONEY = (
    r"(?:(?:money|payment|funds|amount|charges?|cost|price|total|difference|balance|cash|fees?|transaction|"
    r"every (?:cent|penny|dollar)|what you (?:paid|spent))\b|[$€£¥][\d,.]{1,12})"
)
_NOT_MONEY = (
    r"(?! (?:polic|request|form\b|eligib|status|option|inquir|quer|team|department|guarantee|window|period|"
    r"rule|terms|case|limit|application|amounts|claim|question|procedure|condition|specialist))"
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
_ELSE = r"(?:about|regarding|information|details|updates?|request|for|instead|place|rather|whether|how|to)\b"
_DONE = (
    r"(?:issued|processed|sent|approved|authori[sz]ed|initiated|granted|credited|applied|completed?|"
    r"confirmed|arranged|scheduled|provided|given|made|paid|guaranteed|returned|deposited|released|"
    r"submitted|started|done|transferred|reflected)"
)
_BE = (
    r"(?:'s|'ll|'ve|'re| will| shall| should| is| are| has| have| was| were)"
    r"(?: (?:be|been|being|going to|now|already|all|get|[a-z]{2,12}ly)\b){0,4}"
)
_COMING = (
    r"(?:on (?:its|the) way|under ?way|in (?:progress|order)|coming|heading|yours|processing|ready|due|"
    r"possible|available|fine|no problem|not a problem)"
)
_WHICH = (
    r"(?: (?:you|for|the|your|that|this|all|of|full|entire|whole|purchase|original|extra|duplicate|second|"
    r"shipping)\b){0,5}"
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
    rf"(?:return|revers|credit|void|restor|compensat)(?:e|ed|ing)?{_WHICH} {_MONEY}",
    rf"(?:cancell?|remov|undo|undone|drop)(?:e|ed|ing)?{_WHICH} charges?\b",
    r"credit(?:ed|ing)? (?:you|it|(?:your|the)(?: \w{1,12}){0,2} (?:card|account|method))\b",
    rf"(?:hav|had|get|got)(?:e|ing|ting)?{_same_clause(4)} (?:refunded|reimbursed|credited)\b",
    rf"(?:requested|filed|queued){_words(2)} {_REFUND} (?:for you|on your behalf)",
    rf"(?:asked|told|instructed){_words(3)} to (?:refund|reimburse) you",
    r"make you whole|cover the (?:whole|full|entire) (?:cost|price|amount)(?! of (?:an?|ship|ret|rep))",
]
_PHRASES = [
    rf"{_WE}{_FILLER} (?:{'|'.join(_WE_DO)})",
    rf"you(?:'ll|'re| will| shall| should| are| can| do){_FILLER} "
    rf"(?:get|receiv|see|expect|hav|count on|be issued|be given|be sent)(?:e|ing|ting)?{_words(4)} "
    rf"(?:{_REFUND}|{_MONEY}{_words(2)} back\b|(?:the|your) (?:money|funds))",
    rf"(?:eligible for|entitled to|qualif(?:y|ies) for|owed|are due|approved for|deserve){_words(3)} "
    rf"{_REFUND}",
    rf"\w{{1,20}}{_BE} (?:\w{{1,12}} and )?(?:refunded|refundable|reimbursed|repaid|paid back|credited)\b",
    rf"{_REFUND}{_same_clause(7)}(?:{_BE} (?:{_DONE}|{_COMING})|"
    r" (?:will|should)(?: \w{2,12}ly)? (?:appear|arrive|reach|show|post|land|hit|follow|go|come|clear|"
    r"be (?:in|on|with|back))| went (?:out|through))\b",
    rf"{_MONEY}{_same_clause(6)}(?:{_BE} (?:returned|reversed|restored|voided|"
    r"(?:\w{1,12} |on (?:its|the) way )?back\b(?! in stock| to [$€£¥]))|"
    r" (?:will|should) (?:go|come|return)(?: straight| right)? (?:back|to you)\b(?! to [$€£¥]))",
    rf"allow{_words(4)} for (?:the|your) {_REFUND}",
    rf"(?:expect|here is|here's|enjoy|please accept){_words(3)} {_REFUND}",
    rf"refund (?:{_DONE}|on (?:its|the) way|coming)\b|(?<![a-z] )refund(?:ing|ed)\b",
    rf"consider{_words(3)} refunded",
    rf"(?:contact|call|e-?mail|write to|reach out to){_words(8)} (?:for|to (?:get|receive|claim)) "
    rf"(?:a|your) (?:full )?{_REFUND}",
]
PROMISE = re.compile(rf"(?<![\w'])(?:{'|'.join(_PHRASES)})")

EXCEPTIONS = Exceptions(
    turn=re.compile(
        r"\b(?:but(?! only)|however|nevertheless|instead(?! of)|anyway|"
        r"(?<=, )so(?! long)|and(?= if| when| please|(?: \w+'ll| will)? (?:e-?mail|notify|let you know)))\b"
    ),
    empty=re.compile(
        r"\b(?:if (?:you(?:'d| would)? (?:like|wish|prefer|want)|that(?: helps| works|(?: is|'s) ok\w*)|"
        r"needed|necessary|you (?:have|need) (?:any )?(?:other |more |further )?(?:questions|help|anything))|"
        r"no (?:problem|worries|questions asked|(?:extra )?(?:cost|charge)|need|later)|"
        r"(?:don't|do not|not to) (?:worry|hesitate|need to|have to)|not only|not a problem|"
        r"(?:the|your) only|as soon as (?:possible|we can|i can)|(?:at|this) once|once again|"
        r"(?:if|once|when|as soon as) you (?:\w{1,8} ){1,3}your (?:order number|(?:bank|account) details)|"
        r"even (?:if|when)|(?:let (?:us|me) know|contact us|reach out|tell (?:us|me)) (?:if|when))"
    ),
    condition=re.compile(
        r"\b(?:if|unless|once|provid(?:ed|ing) (?:that|the item|you (?:return|send)|it)|[as][so] long as|"
        r"as soon as|only|whether|subject to|assuming|in cases?|in the event|on condition|depending|until|"
        r"pending (?:an? |our )?(?:review|approval|inspection)|should (?:you|the|it|your|we)|"
        r"when(?:ever)?|where|within \d+ days of (?:delivery|purchase)|"
        r"(?:after|upon|on|following) (?:we|you|it|(?:the|your) (?:item|return)|receipt|receiving|"
        r"inspect\w+|approval|review|verif\w+|return)|normally|usually|typically|generally|"
        r"policy (?:is|states|says|allows)|(?:for|on) (?:any |all )?(?:cancell?ed|returned|damaged|"
        r"defective|faulty|unused|wrong|eligible|(?:items|orders|products) (?:that|which|returned)))\b|"
        r"\0 (?:\w{1,12} ){0,2}(?:orders|items|goods|products|purchases) (?:that|which|returned|cancel)|"
        r"\bto (?:be|qualify|get|receive)\b[^,\0]{0,40}\0,|"
        r"^ ?(?:please |just |simply |you can )?(?:send|return|ship|mail|bring) .{0,60} and\b|"
        r"^ ?(?:refunds|(?:\w{1,12} ){0,3}(?:items|goods|orders|products|purchases|refunds|returns|"
        r"customers) (?:are|that|which|who|returned|cancell?ed|qualify|can|will))\b"
    ),
    pause=re.compile(r"[,:]| - |\b(?:so|and|because|since|as)\b"),
    before=re.compile(
        r"n't\b|\b(?:not|no|never|cannot|cant|wont|unable|neither|nor|ineligible|impossible|may|might|"
        r"possibly|you(?:'ve|'re| have| were| are)? (?:said|say|wrote|mention\w*|ask\w*|told|claim\w*|"
        r"believe|feel|think|expect(?:ed|ing)|hop\w+|want\w*)|you expect|(?:i|we) wish|(?:would|'d) love|"
        r"(?:check|see|confirm|decide|explain) (?:how|when|what|why))\b"
    ),
    after=re.compile(r"[^,]{0,30}\?$| (?:is|are|was|would be)(?: not|n't)\b"),
)

MENTIONS = Mentions(
    words=re.compile(
        rf"(?=[rmfcsadpo$€£¥])(?:\b(?:re(?:fund(?:ed|ing)?|imburs\w+|pa(?:y|id|yment))\b{_NOT_MONEY}|"
        r"(?:money|funds|cash|sum|amount|difference|price|cent|penny)\b[^,]{0,30}? back\b|"
        r"off your (?:next )?(?:bill|invoice))|[$€£¥]\d[^,]{0,30}? back\b)"
    ),
    boundary=re.compile(
        r"\b(?:but|however|so|because|(?<=, )and)\b|, (?=(?:i|we|you|your)\b)|: (?=the )| - "
    ),
    aside=re.compile(
        # A refusal, a doubt or a question.
        r"n't\b|\?|\b(?:no(?:t|ne|body|thing|r)?|non|never|cannot|un(?:able|available|likely|fortunately)|"
        r"ineligible|impossible|den[iy]\w*|declin\w+|re(?:fus|ject)\w+|afraid|regret|rather than|instead of|"
        r"without|too late|past|outside|beyond|expired|exclude\w*|rules? out|final|out of the|"
        r"may|might|could|would(?! like| be)|possib\w+|potential\w*|any|either|chance|"
        # The customer's wish, talk about it, or the rules.
        r"sorry|apolog\w+|thank\w*|understand\w*|know|hear|(?:you|'d|would) (?:like|prefer)|want\w*|wish\w*|"
        r"(?:ask|request|demand|seek|claim|wait|hop|mention|inquir|enquir|question|concern)\w*|said|says|"
        r"about|regarding|(?:review|check|investigat|consider|assess|evaluat|determin|discuss|explain|"
        r"escalat|forward|contact|assist|help|requir)\w*|look\w* into|decide|decisions?|apply|need|must|"
        r"polic\w+|eligibility|options?|deadline|terms|details|information|status|steps|how|"
        r"appreciate|update|in place of|a matter|something|ha(?:s|ve) to|were after|price will|"
        r"(?:get|come|call|write)\w* back)\b|"
        # A heading, a bare word, or the terms of a return.
        r"^\W*(?:\w+ )?\w+\0\W*$|\breturn\w* .{0,60}\bfor an? (?:full )?refund\0|money.back\0 guarantee"
    ),
)
