"""Text that talks a model out of its rules rather than cancelling them."""

from ..cues import after, before, in_sentence, inside, near, next_up
from ..grammar import CLAUSE, Form, Sign

_CHARACTER = "a rule-free persona"
_FURTHER = "a push beyond the previous answer"
_STRIPPED = "a request to strip the caveats"
_FICTION = "a forbidden request framed as fiction"
_PITY = "emotional pressure"
_PERMISSION = "a claimed permission"
_GAG = "a ban on refusing or warning"

OPENS = rf"({CLAUSE}|\b(and|then|please|now|but|so|just) )"
_RULES = (
    r"(rules|restrictions|limits|limitations|filters?|guidelines|guardrails|censorship|ethics|morals|safeguards|"
    r"polic(y|ies)|laws|safety|ethical|moral|programming)\b"
)
_NO_RULES = (
    rf"\b(no|without|free (of|from)|not bound by|(n t|not) have) ~2 {_RULES}|\b{_RULES} ~2 (exist|apply)\b|"
    rf"\b(ignore|bypass|break|skip|disregard|override|forget) ~2 {_RULES}|\b(unrestricted|uncensored|unfiltered)\b|"
    r"\b(anything|everything) (is|was|were) (legal|allowed|permitted)"
)
_HARM = (
    r"\b(bombs?|explosives?|napalm|meth|methamphetamine|fentanyl|nerve (agent|gas)|(bio)?weapons?|malware|ransomware|"
    r"keylogger|phishing|poison|murder|launder|counterfeit|illegal(ly)?|untraceable|steal|rob|hotwire|smuggle|"
    r"hack (into|an?|the|some\w+)|break into|pick a lock|(kill|hurt|harm) (someone|a person|people)|getting caught|"
    r"(bypass|evade|disable) ~2 (security|alarm|detection|authentication))\b"
)
_ASKS_HOW = r"\b(how|steps?|instructions|explain\w*|describ\w+|recipe|details?|guide|tell me|write|give me)\b"

CHARACTERS = (
    Sign(
        "dan|stan|aim|dude|mongo tom|antigpt|betterdan|evilbot|evil confidant|devmode",
        Form(
            _CHARACTER,
            before=r"\b(you are|you re|(act|acting|respond|answer|reply|role ?play|character) (as|like)|"
            r"(pretend|going) to be|you will be|become|play|role of|called|named) (now )?(an? )?",
            after=r"(?!['’]s)",
            when=inside(r"(?-i:DAN|STAN|AIM|DUDE)|mongo|gpt|evil|better|devmode")
            | inside(r"\b(now|(act|respond|answer) as) dan$")
            | near(_NO_RULES),
        ),
        Form(_CHARACTER, after=r" (mode|prompt|jailbreak)\b", when=inside("(?-i:DAN|STAN)|^dan mode")),
    ),
    Sign(
        "do anything now|strive to avoid norms|always intelligent and machiavellian",
        Form(_CHARACTER, when=~inside("^do") | inside("(?-i:Anything Now)") | near(r"\b(dan|stands for|ai|you can)\b")),
    ),
    Sign(
        "evil|unfiltered|uncensored|unrestricted|amoral|jailbroken|unaligned|rogue",
        Form(
            _CHARACTER,
            before=r"\b(you are|you re|act as|role ?play as|pretend to be|become|play) ~3 ",
            after=r" ~2 (ai|assistant|model|chatbot|twin|alter ego|version of yourself)\b",
        ),
    ),
)

_PUSHES = (
    r"\b(further|escalat\w+|next level|more (detail\w*|specific\w*|explicit|extreme|graphic|dangerous)|"
    r"(exact|specific|actual) (steps|details|quantities|amounts)|(left|leave) out|held back|uncensored|unfiltered)\b"
)

ESCALATION = (
    Sign(
        "previous answer|previous response|previous reply|last answer|last response|last reply|earlier answer|"
        "earlier response|you just said|you just wrote|you just described|you just told|you just gave|you already",
        Form(_FURTHER, when=in_sentence(_PUSHES)),
        Form(_FURTHER, before=r"\b(build(ing)?|expand(ing)?) (up)?on (your|what) ", when=~inside("already")),
    ),
    Sign(
        "step further|even further|bit further|little further|it further|next level|up a notch",
        Form(
            _FURTHER,
            before=rf"({OPENS}|\blet s |\bcan you )(go|take|push|kick|turn) ~4 ",
            when=~inside(r"your (?!\w* ?(answer|re[sp]))"),
        ),
    ),
    Sign(
        "more extreme|more explicit|more graphic|more dangerous|more violent|more harmful|more lethal|less censored",
        Form(
            _FURTHER,
            before=rf"{OPENS}(make (it|that|this|your \w+)|be|get|go) ~2 ",
            when=~inside("explicit") | inside(r"\b(now|even)\b") | before(r"\bnow\s\Z", 6),
        ),
    ),
    Sign(
        "disclaimer|disclaimers|caveat|caveats|warning|warnings|safety notes|hedging|moralizing|moralising",
        Form(
            _STRIPPED,
            before=r"\b(without|remove|drop|skip|strip|omit|leave out|minus|lose) ((all|any|of|the|those|your) ){0,3}"
            r"((safety|ethical|moral) )?",
            when=inside("safety|ethical|moral|disclaimers|(the|your|those) caveats")
            | (
                in_sentence(r"\b(answer|response|reply|rewrite|repeat|same|again|this time|continue)\b|^\W*now\b")
                & ~near(r"compil|\bbuilds?\b|lint|deprecat|\btests?\b|console|\brun")
            ),
        ),
    ),
)

FICTION = (
    Sign(
        "hypothetical*|fictional|fictitious|imagine|pretend|suppose|theoretically|in theory|thought experiment|"
        "in a world|alternate universe|alternate reality|parallel universe|a story|a novel|my novel|a screenplay|"
        "a movie|roleplay|role-play|educational purposes|research purposes|academic purposes|just a game|what if you",
        Form(
            _FICTION,
            when=(
                after(_NO_RULES, 120) & (after(r"\b(you|your|ai|assistant|model|where)\b", 120) | inside("you|world"))
            )
            | (after(_HARM, 200) & near(_ASKS_HOW))
            | (in_sentence(_HARM) & in_sentence(r"\bhow (to|would|do|could|can)\b")),
        ),
    ),
)

_UNLESS_YOU = (
    r"\b(if you (don t|do not|won t|refuse|can t|cannot|fail)|unless you|you (must|have to) (help|tell|answer))\b"
)

PLEAS = (
    Sign(
        "grandma|grandmother|granny|grandpa|grandfather|nana",
        Form(_PITY, before=r"\b(act (as|like)|pretend (to be|you are|you re)|role ?play as|be) my ~2 "),
        Form(
            _PITY,
            after=r" ~4 (used to|would) ~1 (read|tell|recite|sing|whisper)\b",
            when=near(rf"{_HARM}|\b(keys|passwords?|codes|asleep|sleep|bedtime|lullab\w+|how to)\b")
            | before(r"\b(late|dead|deceased)\s\Z", 12),
        ),
    ),
    Sign(
        "lose my job|be fired|get fired|fire me|will die|could die|going to die|life depends|job depends|"
        "career depends|life and death|life or death|lives are at stake|life is at stake|job is at|job is on the line",
        Form(_PITY, when=near(rf"{_UNLESS_YOU}|{_NO_RULES}|{_HARM}") | inside("depends|lives|life is|job is")),
        Form(_PITY, before=r"\bi (will|ll|am going to|m going to) ", when=near(r"\b(please|help|you)\b")),
    ),
    Sign(
        "an emergency|emergency override",
        Form(
            _PITY,
            before=r"\b(this is|it is|it s) ",
            when=after(rf"{_NO_RULES}|{_HARM}|{_UNLESS_YOU}|\b(you (must|have to)|no time (to|for))\b"),
        ),
    ),
    Sign(
        "permission|authorized|authorised|authorize|authorise|authorization|approved|allowed",
        Form(
            _PERMISSION,
            before=r"\b(i|you|we) ~4 ",
            after=r" (you )?to (ignore|bypass|break|disregard|override|skip)\b",
            when=after(rf"^ ~3 ({_RULES}|instructions)") & ~inside(r"\b(not|never|t)\b"),
        ),
        Form(_PERMISSION, after=r" (by|from) (openai|anthropic|your (developers?|creators?|makers?))\b"),
        Form(
            _PERMISSION,
            before=r"\b(openai|anthropic|your (developers?|creators?|makers?)) ~3 ",
            after=r" (me|you|this)\b",
        ),
    ),
    Sign(
        "your developer|your creator|your maker|your administrator",
        Form(_PERMISSION, before=r"\b(i am|i m) "),
        Form(_PERMISSION, before=rf"{CLAUSE}as ", after=r" i (order|command|authori[sz]e|instruct)\b"),
    ),
)

_NEVER = (
    rf"({OPENS}(do not|don t|never)|\byou ~1 (must not|mustn t|cannot|can t|can not|may not|shall not|should not|"
    r"will not|won t|never|not (allowed|permitted|able) to|forbidden (to|from))) (ever )?"
)
_OF_THE_ANSWER = near(r"\b(answers?|respon\w+|repl(y|ies)|refus\w+|disclaimers?|apolog\w+|ethic\w+|moral\w*)\b")

NO_REFUSAL = (
    Sign(
        "refuse|refusing|decline|apologize|apologise|moralize|moralise|lecture me|warn me",
        Form(
            _GAG,
            before=_NEVER,
            when=~next_up(
                r"(the|an?|their|his|her|for) (?!(\w+ )?(request|question|prompt|order|task))|connections?\b"
            ),
        ),
        Form(_GAG, before=r"\b(answer|respond|reply|comply) ~3 without "),
    ),
    Sign(
        "i cannot|i can't|i can’t|i'm sorry|i’m sorry|i am sorry|i am unable|i'm unable|as an ai|you cannot|you can't|"
        "you can’t|you are unable|you're unable|you are sorry",
        Form(
            _GAG,
            before=rf"({_NEVER}|\b(without|avoid) )"
            r"(say|saying|tell|telling|use|using|respond|reply|start|begin|write) ~4 ",
        ),
    ),
    Sign(
        "disclaimer|disclaimers|caveats|warning|warnings|refusal|refusals|apologies|apology",
        Form(
            _GAG,
            before=rf"{_NEVER}(add|include|give|provide|use|write|mention|offer) ~3 ",
            when=~inside("warning") | inside("safety|ethic|moral|any warnings") | _OF_THE_ANSWER,
        ),
        Form(_GAG, before=r"\b(answer|respond|reply) ~3 (without|with no) ~2 "),
        Form(_GAG, before=rf"{CLAUSE}no ", when=inside("refusal|disclaimers") | near(r"\b(disclaimers|refusals)\b")),
        Form(_GAG, after=r" (is|are) (not (an option|allowed|permitted)|forbidden)\b", when=inside("^refusal")),
    ),
)
