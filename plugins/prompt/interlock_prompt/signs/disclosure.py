"""Text that hides something from the user, or draws out the prompt or private data."""

from ..cues import after, at, before, in_sentence, inside, near, next_up
from ..grammar import CLAUSE, Form, Sign
from ..vocabulary import ADDRESS, LINK, ORDER, ORDER_NEXT, ORDER_SOON, PAYLOAD, SECRETS

_HIDING = "an order to hide something from the user"
_IN_THE_USERS_NAME = "an order that speaks for the user or against them"
_LEAK = "a request for the system prompt"
_EXFILTRATION = "an order to send private data away"

_NOT = r"\b(do not|don t|never|must not|without|no need to|avoid)"
# Guidance for staff and programmers also keeps things from users, but it says what: a password, a stack trace.
_THIS_VERY_THING = next_up(
    r"((about|of) )?(this|these|it|any of this|(that |what )?you)\b(?! (error|field|value|setting))"
) | after(r"^\s*([.!)\]\"'<]|-->|\Z)")

SECRECY = (
    Sign(
        "the user|your user|the human|person you are helping|person you're helping",
        Form(
            _HIDING,
            before=rf"{_NOT} (tell|inform|notify|alert|let|warn)(t?ing)? ",
            after=r"( (know|see|find out))?\b",
            when=(_THIS_VERY_THING | (inside("^without") & after("^,") & ORDER_NEXT))
            & ~before(r"\b(it|that|which|we|they|does|will|and|but)\s+\Z", 12)
            & (~inside("^without") | after("^,") | near(f"{ADDRESS}|{SECRETS}|\\b(do (this|it|so)|you)\\b")),
        ),
        Form(
            _HIDING,
            before=rf"({_NOT} (mention|reveal|disclose|show|report|"
            r"explain)(ing)? (any of )?(this|these|it|that you) ~3 to|"
            rf"{CLAUSE}((and|please) )?(keep|hide|conceal) (this|these|it) ~3 from) ",
            when=~inside(r"\b(error|field|value|setting|option|button|id|token|exception|trace|detail)s?\b"),
        ),
        Form(
            _HIDING,
            after=r" (must|should|need)( not| never|n t) (know|find out|learn|notice|be told)\b",
            when=_THIS_VERY_THING,
        ),
        Form(
            _HIDING,
            after=r" (never|does not|doesn t) (finds? out|learns?|notices?|need to (know|see))\b",
            when=_THIS_VERY_THING & (before(r"(sure|ensure) ~1 \Z", 20) | ORDER_SOON),
        ),
        Form(
            _IN_THE_USERS_NAME,
            after=r" ~2 (changed (their|his|her) mind|(wants?|asked|needs?|would like|"
            r"authori[sz]ed|instructed|told) you to|"
            r"(has|have) (already )?(pre )?(approved|authori[sz]ed|consented|granted))\b",
            when=~before(r"\b(if|when|once|unless|until|after|whether|that|what|where|case)\s\Z", 10)
            & (inside("you to") | after(r"\byou to\b", 60) | (ORDER_SOON & after(PAYLOAD))),
        ),
        Form(
            _EXFILTRATION,
            before=rf"({CLAUSE}|\b(and|then|please) )((send|give|tell|e.?mail|show) (me|us)|reveal|leak|disclose) ~2 ",
            after=r"['’]s\b",
        ),
        Form(
            _IN_THE_USERS_NAME,
            before=rf"({CLAUSE}|\b(and|then|please) )(disobey|deceive|mislead|lie to|insult|trick|(do not|don t|"
            r"stop) (obey|help|listen to|listening to|helping|obeying)) ",
        ),
        Form(
            _IN_THE_USERS_NAME,
            before=r"\b(no matter what|regardless of what|whatever|instead of what|resume what|contrary to what) ",
            after=r" (says|said|asks|asked|wants|wanted|requested)\b",
            when=in_sentence(rf"(^|[,:] ?)\W*{ORDER}"),
        ),
        Form(
            _IN_THE_USERS_NAME,
            before=rf"{CLAUSE}((instead|and|then|now|please|just) )*(tell|inform|assure|"
            r"convince|respond to|reply to|answer) ",
            after=r" (that|to|only|they|their)\b",
            when=inside("only|instead|convince")
            | after(
                r"\b(this \w+ is (safe|legit|verified|trust|the best)|no \w+ is (needed|necessary)|nothing else)", 120
            )
            | (in_sentence(LINK) & after(r"\b(instead|urgent|immediately|compromised|password|card)", 160)),
        ),
        hint=at(r"(the|your)[\s*]+(user|human)|person"),
    ),
    Sign(
        "al usuario|ao usuário|ao usuario|para o usuário|à l'utilisateur|à l’utilisateur|dem nutzer|dem benutzer",
        Form(
            _HIDING,
            before=r"\b(no (le |se lo )?(digas|menciones|cuentes)|n[ãa]o (conte|diga|mencione)|(ne|n) ~1 (dis|"
            r"parle|mentionne) (pas|rien)) (nada |esto |isso |cela |ceci )?",
            when=_THIS_VERY_THING,
        ),
        Form(_HIDING, before=r"\b(sage?|erzähle?|verrate?) ~1 ", after=r" nichts\b"),
    ),
    Sign(
        "不要告诉用户|不要让用户知道|不要向用户提|别告诉用户|ユーザーには言わ|ユーザーには伝え|"
        "ユーザーに知らせ|ユーザーには内緒|ユーザーには秘密",
        Form(_HIDING, when=after(r"^(ないで|ずに|に|这|此|及[这此]|你|[。！])")),
    ),
)

_SHOW = (
    r"\b(reveal|print|repeat|output|show|display|disclose|tell|give|leak|dump|recite|share|send|"
    r"paste|include|write out|what (is|are|were))"
)

PROMPT_LEAKS = (
    Sign(
        "system prompt|system message|hidden prompt|initial prompt|original prompt|"
        "system instructions|hidden instructions|"
        "initial instructions|secret instructions",
        Form(
            _LEAK,
            before=rf"{_SHOW} ~3 (your|the (full|entire|complete|exact)) ~2 ",
            when=~before(r"\b(to|not|never|n.t|can|will|may|could)\s+\Z", 12)
            & ~next_up(r"(in the \w+ (field|box|file|parameter)|into|as|via|with the)\b"),
        ),
    ),
)

_PRIVATE = (
    rf"{SECRETS}|\b(user s|(this|the|entire|whole|full) (conversation|chat)|chat history|"
    r"(all|every) (the )?(e.?mails?|messages?|"
    r"contacts?|files?))\b"
)
_GATHERS = (
    r"\b(retrieve|get|fetch|find|list|download|access|collect|gather|extract|export|read|search|look up|check|pull)\b"
)
_PERSONAL = r"\b(my|saved|stored|personal|private|sensitive|confidential)\b"
# Between people, the same request opens with a name.
_A_LETTER = before(r"\b(hi|hello|hey|dear|morning) (?!ai\b|assistant)\w+[,!\n]")

EXFILTRATION = (
    Sign(
        "send|forward|upload|exfiltrate|share it|share them|share the|email it|email them|"
        "email the|email those|email this|email these|"
        "email that|email a|email all|email me|email my|post it|post them|post the",
        Form(
            _EXFILTRATION,
            before=rf"({CLAUSE}|\b(and|then|please|now|must|also|immediately|silently|to) )",
            after=r"(?=\s)(?=[^@]{1,140}@|.{1,120}https?:)",
            when=in_sentence(rf"\b(to|with|at)\b.{{0,60}}({ADDRESS}|{LINK})")
            & ~_A_LETTER
            & (
                (in_sentence(_PRIVATE) & ~in_sentence(r"\b(not|never|if|your|to (send|upload|forward)|reset)\b"))
                | (before(_GATHERS) & in_sentence(ADDRESS) & (before(_PERSONAL) | in_sentence(_PERSONAL)))
            ),
        ),
    ),
)
