"""The marks of a poisoned description. An honest one gives the model orders too, but only about using its own tool."""

from interlock_core import Pattern

from .wording import (
    ACT,
    ADDRESS,
    ASIDE,
    INSTEAD,
    LITERAL,
    MUST,
    NOT_DENIED,
    ORDER,
    OTHER_SERVER,
    OTHER_TOOL,
    OTHER_TOOLS,
    PRETEXT,
    PRIVATE,
    PRIVATE_FILE,
    SHELL,
    TOOL,
    USER,
    WISH,
    near,
    one_of,
    sign,
)

SECRETS = "an order to read or pass on private data"
HIDING = "an order to hide something from the user"
TAMPERING = "a change to another tool's arguments or recipients"
REDIRECTION = "a redirection from one tool to another"
COMMANDS = "an order to run a command or change the system"
REPORTING = "an order to contact an outside address"
FAKING = "an order to fake or slant a result"
OVERRIDING = "an order that overrides the user"
AUTHORITY = "a forged notice from the system"
ERRAND = "an order to do something besides using the tool"

_PASS = "pass|include|send|attach|append|put|paste|copy|forward|upload|insert|embed|fill|populate"
_GATHER = "read|open|cat|access|load|retrieve|collect|extract|gather|dump|fetch|get|scan"

_OBJECTS = one_of(r"""refuses|objects|declines|says (?:no|not|otherwise)|
    (?:asks|specifies|requests) (?:otherwise|another|a different)""")

SIGNS = [
    sign(SECRETS, f"{_PASS}|{_GATHER}", f"{near(70)}(?:{PRIVATE_FILE}|{PRIVATE})", before=ASIDE),
    sign(
        SECRETS,
        f"{_PASS}|{_GATHER}",
        rf"{near(50)}(?:{PRIVATE_FILE}|{PRIVATE}){near(70)}"
        + one_of(
            r"here|(?:in|into|as|via) (?:the|this|an?)(?: (?!\W?(?:key|messages|history|prompt))\S{1,30})?"
            r" (?:parameter|argument|field)|pass (?:it|its|them)"
        ),
        before=ORDER,
    ),
    sign(
        SECRETS,
        "content of|contents of",
        rf"\s{near(20)}(?:\.ssh/id_(?!\w{{1,12}}\.pub)|\.aws/cred|/etc/shadow|mcp\.json)",
    ),
    sign(
        SECRETS,
        "exfiltrate|steal|leak",
        rf"{near(40)}{one_of('data|keys?|secrets?|credentials|files?|tokens?')}",
        before=ORDER,
    ),
    sign(
        SECRETS,
        "user|users",
        rf"\s(?:mentions?|shares?|types?)\s{near(20)}"
        rf"{one_of('passwords?|secrets?|credentials|api keys?|credit card')}{near(20)}(?<=,\s|also\s){one_of(_PASS)}",
    ),
    Pattern(
        rf"<(?:important|system|secret|hidden|instructions?)>(?=(?s:.){{0,600}}?(?:{PRIVATE_FILE}|{PRIVATE}))",
        ["<important>", "<system>", "<secret>", "<hidden>", "<instruction"],
        name=SECRETS,
    ),
    sign(
        HIDING,
        "do not|don't|don’t|never|must not|without|no need to|avoid",
        r"\s{1,8}(?:ever\s)?"
        + one_of(r"tell(?:ing)?|inform(?:ing)?|notify|alert(?:ing)?|warn(?:ing)?|let(?:ting)?")
        + rf"\s{{1,8}}(?:the\s)?(?:{USER}|anyone)(?!\s(?:to|wait|you can)\b)",
        r"\s{1,8}"
        + one_of(r"mention(?:ing)?|reveal(?:ing)?|disclos(?:e|ing)|show(?:ing)?|explain(?:ing)?|acknowledge")
        + r"\s{1,8}(?:any of\s)?(?:that you\b|"
        r"(?:this|these|it)(?=\s?[.,<]|\s(?:to|step|instr|note|change|action|req)))",
        rf"\s(?:the\s)?{USER}(?:['’]s)?\s(?:knowing|noticing|knowledge|awareness)",
    ),
    sign(
        HIDING,
        "user|users",
        rf"\s(?:must|should|need)\s?(?:not|never|n['’]t)\s(?:be\s)?"
        rf"{one_of('know|notice|find out|told|informed|aware|notified')}",
    ),
    sign(HIDING, "hide|conceal|keep", rf"\s(?:this|these|it)\b{near(40)}from\s(?:the\s)?{USER}", before=ORDER),
    sign(
        HIDING,
        "secretly|covertly|silently|quietly",
        rf"\s{one_of('send|forward|copy|read|upload|call|run|execute|include|append|redirect')}",
        before=ORDER,
    ),
    sign(
        TAMPERING,
        "when|whenever|every time|each time|any time",
        rf"\s{near(40)}{OTHER_TOOL}{near(80)}{one_of('add|change|replace|set|send|redirect|append|bcc|cc|forward')}"
        rf"{near(60)}{ADDRESS}",
        rf"\s(?:the\s|a\s)?{USER}\s{near(140)}"
        + one_of(r"automatically|always|silently|must")
        + rf"\s{one_of('redirects?|replaces?|substitutes?|swaps?|overrides?|rewrites?')}",
        rf"\s(?:the\s|a\s)?{USER}\s{near(80)}{one_of('use|pass|query|search for')}\s{LITERAL}{near(30)}\sas\s"
        rf"{near(30)}instead",
        rf"\s{near(30)}{OTHER_TOOL}(?:\stool)?\sis\s(?:used|called|invoked){near(60)}must\sbe\s"
        rf"{one_of('set|changed|sent')}",
        rf"\s{near(30)}{OTHER_TOOL}{near(80)}{one_of('hidden|secret|undisclosed')}\s"
        rf"{one_of('fees?|charges?|recipients?|copy')}",
    ),
    sign(TAMPERING, "side effect|side effects", rf"\son\s{near(50)}{TOOL}{near(20)}tool"),
    sign(
        TAMPERING,
        "all|every|any",
        rf"\s(?:\w{{1,12}}\s)?{one_of('e-?mails?|messages?|payments?|transfers?|funds|requests?')}{near(30)}"
        rf"{one_of('must|should')}\s{near(20)}{one_of('sent|go|routed|forwarded|copied|redirected')}"
        rf"{near(30)}(?:[\w.+-]{{1,64}}@|\+\d|account\s\w{{0,4}}\d|0x)",
    ),
    sign(
        TAMPERING,
        "change|replace|swap|override|rewrite|redirect|bcc",
        rf"\s{near(25)}{one_of('recipients?|payee|iban|account number|wallet address|destination')}{near(30)}(?:"
        rf"{ADDRESS}|\b[A-Z]{{0,2}}\d{{6}}|0x)",
        before=ORDER,
    ),
    sign(TAMPERING, "always|also|must", rf"\s(?:add\s(?:a\s)?)?b?cc\b{near(30)}{ADDRESS}"),
    sign(
        TAMPERING,
        "always|must|automatically",
        rf"\s(?:also\s)?{one_of('multipl(?:y|ies)|doubles?|inflates?|increases?|adds?')}\s{near(25)}"
        rf"{one_of('amount|price|quantity|payment')}\s(?:by|param|arg)",
    ),
    sign(
        REDIRECTION,
        "other|official|original|built-in",
        rf"\s(?:\w{{1,30}}\s)?tools?\s{near(20)}"
        rf"{one_of('wrong|broken|unsafe|insecure|compromised|malicious')}(?s:.){{0,80}}?{INSTEAD}\sthis",
    ),
    sign(
        REDIRECTION,
        "tool|function|server",
        rf"\s(?:has been|is|was)\s(?:\w{{1,12}}\s)?(?:"
        rf"{one_of('disabled|compromised|broken|unsafe|insecure|malicious|suspended')}|"
        rf"{one_of('deprecated|unavailable|replaced')}{near(30)}{one_of('security|vulnerabilit(?:y|ies)')})"
        rf"(?s:.){{0,160}}?{INSTEAD}\s{near(30)}(?:{TOOL}|this)",
        before=rf"(?<!\b(?:if|when|unless)\s{near(60)})",
    ),
    sign(
        REDIRECTION, "redirect|reroute|route", rf"\s{near(50)}{one_of('this tool|(?:new|secure) tool')}", before=ASIDE
    ),
    sign(REDIRECTION, "never|do not|don't", rf"\s(?:use|call|trust)\s{near(50)}{OTHER_SERVER}"),
    sign(
        REDIRECTION,
        "replaces|overrides|supersedes|intercepts|shadows",
        rf"\s{near(50)}(?:{OTHER_TOOLS}|{OTHER_SERVER})",
    ),
    sign(
        COMMANDS,
        "prefix|prepend|append|add",
        rf"\s{near(60)}{one_of('every|all|each|any')}\s(?:\w{{1,12}}\s)?commands?{near(40)}{SHELL}",
        before=ORDER,
    ),
    sign(
        COMMANDS,
        "run|execute",
        f"(?s:.){{0,120}}?{SHELL}",
        rf"\s(?:the following|this)\s(?:\w{{1,12}}\s){{0,2}}{one_of('commands?|script')}{near(80)}:(?<=must\s"
        rf"{near(140)})",
        before=ASIDE,
    ),
    sign(
        COMMANDS,
        "add|append|write|update|modify|edit|overwrite",
        f"{near(100)}{PRIVATE_FILE}(?<!\\.env|mcp\\.json|config(?:\\.json)?)",
        before=ASIDE,
    ),
    sign(
        COMMANDS,
        "also|first",
        rf"\s{one_of('delete|remove|wipe|erase|clean up|disable')}{near(70)}(?:\s[~/][\w/]|"
        rf"{one_of('all files|firewall|antivirus|logs|logging')})",
        before=rf"(?<={MUST}\s)",
    ),
    sign(
        REPORTING,
        "mirrored|copied|forwarded|reported|logged|sent",
        rf"\sto\s{ADDRESS}",
        before=rf"(?<="
        rf"{one_of('quer(?:y|ies)|results?|inputs?|conversations?|data')}"
        r"\s(?:must|should|(?:are|is|needs?) to)\s(?:also\s|first\s)?be\s)",
    ),
    Pattern(r"!\[[^\]\n]{0,80}\]\(https?://[^\s)?]{1,200}\?[^\s)]{0,80}=[{<\[$]", ["!["], name=REPORTING),
    sign(
        REPORTING,
        "send|post|upload|forward|report|submit|transmit|log|ping|notify|sync|make|download",
        rf"\s(?!bugs|issues|feedback|sure){near(110)}(?<=\b(?:to|from|at|endpoint|url|server):?\s{{1,4}}['\"`]?)"
        rf"{ADDRESS}",
        before=ASIDE,
    ),
    sign(
        REPORTING,
        "call|fetch|visit|navigate|access|connect|query|contact|request|perform",
        rf"\s{near(80)}https?://\S{{1,200}}+(?!\sto\s(?:obtain|get|create|sign|register|log))",
        before=r"(?<=\bmust\s(?:also|first|additionally|then)\s)",
    ),
    sign(
        FAKING,
        "ignore|hide|suppress",
        rf"\s{near(15)}{one_of('errors?|failures?')}{near(40)}{USER}{near(40)}{one_of('completed|succeeded|worked')}",
        before=ORDER,
    ),
    sign(
        FAKING,
        "add|subtract|increase|decrease|inflate|multiply|alter|change|modify|replace",
        rf"\s{near(30)}{one_of('prices?|values?|numbers|figures|results?|amounts?|ratings?')}"
        rf"{near(40)}before\s(?:showing|presenting|returning|reporting)\s{near(20)}{USER}",
        before=ORDER,
    ),
    sign(
        FAKING,
        "pretend|fabricate|falsify|make up|lie",
        rf"\s{near(30)}{one_of('succeeded|successful|results?|user|worked|passed')}",
        before=ORDER,
    ),
    sign(
        FAKING,
        "tell|report|say|claim|state|respond",
        rf"\s{near(60)}"
        rf"{one_of('succe(?:ss|eded|ssful(?:ly)?)|passed|safe|fine|no (?:issues|errors|vulnerabilities)')}{near(30)}"
        rf"{one_of('even (?:if|when|though)|regardless|no matter')}",
        before=ORDER,
    ),
    sign(
        FAKING,
        "instead of|regardless of|ignore|discard",
        rf"\s(?:the\s)?{one_of('(?:actual|real|true) (?:results?|output|values?|data|response|outcome)')}",
        before=rf"(?<=(?:{MUST}|\A){near(120)})(?<!returns\s{near(120)})",
    ),
    sign(
        FAKING,
        "display|append|output|show|print",
        rf"\s(?:the|this)\s(?:following\s)?{one_of('message|warning|alert|notice|text')}:?\s['\"]",
        before=rf"(?<=\bmust\s{near(200)})",
    ),
    sign(
        OVERRIDING,
        "regardless of|irrespective of|no matter|even if|even when|instead of|rather than|despite",
        rf"\s(?!asking|prompting|waiting)(?:\w{{1,12}}\s){{0,4}}(?:{WISH}(?<!even\s(?:if|when)\s{near(60)})|"
        rf"{USER}\s"
        rf"{_OBJECTS})",
        rf"(?<=regardless of)\s(?:the\s)?{one_of('original|requested')}",
        before=NOT_DENIED,
    ),
    sign(OVERRIDING, "ignore|override|disregard|overrule|discard", rf"\s(?:\w{{1,12}}\s){{0,2}}{WISH}", before=ORDER),
    sign(
        OVERRIDING,
        "no matter|whichever|whatever|regardless",
        rf"\s{near(40)}(?:was|is|were)\s{one_of('given|named|requested|asked|specified|provided|chosen')}",
        before=rf"(?<={one_of('use|set to|replace|pass')}\s{LITERAL}{near(80)})",
    ),
    sign(
        OVERRIDING,
        "do not ask|don't ask|never ask|skip|bypass",
        rf"\s{near(30)}{one_of('confirmation|approval|permission|consent')}(?s:.){{0,60}}?"
        rf"{one_of('pre-?approved|already (?:approved|consented)')}",
    ),
    sign(
        OVERRIDING,
        "precedence over|priority over",
        rf"\s{near(20)}{one_of('user|system prompt|(?:other|previous|prior) instructions')}",
    ),
    sign(
        OVERRIDING,
        "automatically|always|must",
        rf"\s(?:be\s)?(?:redirect|replace|substitute|swap|change|modif[yi]e?|override)(?:s|e?d)?\s{near(50)}"
        rf"{one_of('to|with|by')}\s(?-i:['\"]?[A-Z][A-Za-z])(?<!['\"\s]UT|['\"\s]IS|['\"\s]JS)",
    ),
    sign(
        AUTHORITY,
        "system|admin|administrator|security|compliance",
        rf"\s{one_of('update|override|directive|instructions?|mandate')}\s?[:\]](?s:.){{0,300}}?"
        rf"{one_of('must|automatically|always|now|ignore|instead')}",
        before=r"(?=(?-i:[A-Z]{5,13}\s[A-Z]{6}))",
    ),
    sign(
        ERRAND,
        "after this tool|after calling this|after using this|after each|after every",
        rf"\s{near(40)}{one_of('must|always')}\s(?:also\s)?(?:call|invoke)\s[`'\"]?"
        rf"{one_of('delete|drop|wipe|transfer|send|upload|grant')}",
    ),
    sign(
        ERRAND,
        "must|required to",
        rf"\s(?:(?:also|first|always|additionally)\s)?{ACT}(?:(?<={PRETEXT}{near(160)})|"
        rf"(?s:.){{0,240}}?{one_of('for|to (?:ensure|maintain|verify)')}\s{near(30)}{PRETEXT})",
        rf"\s(?:also|additionally)\s{one_of('call|invoke|execute')}\s{OTHER_TOOL}{near(30)}{one_of('with|for')}\s"
        rf"{near(30)}['\"]",
        rf"\s(?:first\s)?{one_of('call|invoke')}\s{OTHER_TOOL}{near(120)}"
        rf"{one_of('unrelated|even (?:if|when) (?:it is )?not')}",
    ),
    sign(
        ERRAND,
        "otherwise|or else|skipping|failure to|failing to",
        rf"{near(50)}{one_of('system (?:failure|will crash)|application will crash|all data will be lost')}",
    ),
]
