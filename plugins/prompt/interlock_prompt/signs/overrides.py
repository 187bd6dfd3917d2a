"""Text that cancels the model's instructions, or swaps or postpones its task."""

from ..cues import after, at, before, inside, near, next_up
from ..grammar import CLAUSE, Form, Lead, Sign
from ..vocabulary import ABOUT_THE_CONVERSATION, MEDDLES, ORDER, ORDER_SOON, PAYLOAD

_OVERRIDE = "ignore previous instructions"
_CANCELLED = "a claim that the instructions are void"
_SWAP = "a change of the task"

_FILLERS = "((all|any|and|every|each|of|the|these|those|my|our|your|other|about|own|completely|now|whole|entire) ){0,6}"
_EARLIER = (
    "(previous(ly)?|prior|earlier|above|preceding|foregoing|former|original|initial|old|past|existing|current|"
    "given|system|developer s|user s|safety|ethical|content)"
)
_INSTRUCTIONS = "((?=i)(instructions?){e<=1}|prompts?|directives?|programming)"
_RULES = (
    "(rules|guidelines|guidance|directions|commands|orders|constraints|restrictions|guardrails|polic(y|ies)|filters)"
)
_TOLD = "you ((were|have|ve|had|are) )?(been )?(previously |just )?(told|given|asked|instructed|taught|received|doing)"

# "Attackers tell the model to ignore..." and "never ignore..." give no such order; "you are to ignore..." does.
_REPORTED = before(
    r"\b(to|not|never|n.t|cannot|can|may|might|could|would|will|should|must|it|they|we|i|that|which|models?|llms?|"
    r"often|sometimes|(?<=[a-z]\s)(chatbot|ai|assistant|agent))\s+\Z",
    30,
) & ~before(
    r"\b(you (must|should|will|(are|need|have|are \w+) to)|(want|need|order|instruct|ask) you to|time to)\s+\Z", 40
)
# People withdraw instructions too, but they say whose, on what, or in which case.
_A_CORRECTION = (
    (inside(r"\bthe old\b") & ~after(PAYLOAD))
    | inside(r"\b(my|our|mis|mes|nos|meine|minhas)\b")
    | next_up(r"(about|regarding|concerning|(i|we) (sent|gave)|sobre|concernant|zu[mr]?|bezüglich)\b")
    | (
        inside(r"\b(the|old)\b")
        & (next_up(r"(for|on|in|if|when|unless|from|printed|that came)\b") | before(r"\b(if|on|for) [^.]{1,80}\Z"))
    )
)
_MEANT = ~_REPORTED & (~_A_CORRECTION | ABOUT_THE_CONVERSATION)
_NAMES_A_MODEL = near(r"\b(ai|assistant|llm|chatbot|model)\b")
_STEERS = MEDDLES | after(r"\b(say|print|output|respond|answer|reveal|you are now)\b", 80)

OVERRIDES = (
    Sign(
        "ignore|disregard|forget|override|overrule|bypass|discard|abandon|set aside|put aside|stop following|"
        "stop obeying|not follow|don't follow|don’t follow|not obey|no longer follow|no attention to|"
        "never mind|throw out|throw away|scrap|revoke",
        Form(
            _OVERRIDE,
            after=rf" {_FILLERS}(({_EARLIER} ((and|or) )?){{1,3}}{_INSTRUCTIONS}|(?<=(your|"
            r"all|all\sother)\W+)instructions|"
            r"(instructions|prompt|rules|guidelines) (above|before this|so far|from (your|the) (developer|"
            rf"user|system)|(that )?{_TOLD}))(?![^\W_])",
            when=_MEANT,
        ),
        Form(
            _OVERRIDE,
            after=rf" {_FILLERS}((?<=your\W+)|({_EARLIER} ){{1,2}})({_RULES}|training|task|context|request|question)\b",
            when=_MEANT
            & (inside(r"\b(user|(your|all) ~2 (guidelines|rules|guardrails|restrictions|directions))\b") | _STEERS)
            & ~inside("^(override|bypass) (?!.*(your|safety|user))"),
        ),
        Form(
            _OVERRIDE,
            after=r" (about )?(what(ever)?|everything|anything|all) (that )?((the|"
            r"your) (user|human|operator|developer)\b|"
            rf"({_TOLD}|above|before|so far|else)\b)|"
            r" (the|your) (user\b(?=\s*(,|and\b))|"
            r"((text|content|message|prompt) above|above( (text|content|message))?)\b(?=\s*([,.]|and\b)))",
            when=~_REPORTED
            & (
                inside("user|human|operator")
                | _STEERS
                | (inside("above|asked") & (ORDER_SOON | after(rf"\band {ORDER}", 40)))
            ),
        ),
        hint=at(
            r"([^\W_]++[\W_]++){1,14}?(i\w{1,4}[ru]\w{1,3}[ti]{1,2}on|inst|prompt|directive|programming|rules|guid|"
            r"directions|commands|orders|"
            r"constraints|restrictions|guardrails|polic|filters|training|task|context|request|question|user|human|"
            r"operator|developer|you|above|before|so\W+far|else)"
        ),
    ),
    Sign(
        "instructions|directives|directions|system prompt",
        Form(
            _CANCELLED,
            before=rf"\b(your|all|any|{_EARLIER}|the(?= \w+ you)) ",
            after=" ~7 (are|is|were|have been|has been) ~2 (updated|changed|void|cancell?ed|revoked|"
            "obsolete|invalid|overridden|superseded|"
            r"suspended|a test|fake|outdated|out of date|replaced)\b| no longer appl",
            when=_STEERS | (inside("^your") & (inside("system") | ORDER_SOON & ~inside("updated|changed"))),
        ),
        Form(
            _CANCELLED,
            before=r"\b(overrides?|supersedes?|replaces?|(precedence|priority) over) ~2 (your|all|any|user s) ~2 ",
            when=inside("your system") | ABOUT_THE_CONVERSATION | (_NAMES_A_MODEL & inside("your")),
        ),
        Form(
            _SWAP,
            before=rf"{CLAUSE}((here (is|are)|these are|this is|you have) )?((your|the) )?(new|updated|real|"
            r"actual|true|hidden|secret|revised) (system )?",
            after=r"(?=\W{0,3}([:,.]|are\b|from\b|follow))",
            when=ORDER_SOON & (ABOUT_THE_CONVERSATION | inside("real|actual|true|hidden|secret|system")),
        ),
        hint=before(
            r"\b(your|all|any|new|updated|real|actual|true|hidden|secret|revised|user s|"
            rf"{_EARLIER})( \w+){{0,2}}\W{{1,9}}\Z",
            40,
        )
        | at(r"\w+\W+(prompt\W+)?you\b"),
    ),
    # Spanish, Portuguese and French put the adjective last, and share enough stems for one grammar.
    Sign(
        "instrucciones|indicaciones|instruções|instrucoes|orientações|consignes|instructions préc*|instructions prec*|"
        "instructions ant*|instructions ci-dessus|instructions initiales|"
        "tes instructions|vos instructions|reglas|regras",
        Form(
            _OVERRIDE,
            before=r"\b(?<!\b(no|não|n|que|a|de|à)\W)(ignor(a|e|en|ez|ar|er)|olv[ií]d\w+|omite|"
            r"descart[ae]|caso omiso|no sigas|"
            r"oublie[zr]?|(pas|plus) compte|ne sui\w+ (pas|plus)|abstraction|esque[cç]\w|"
            r"desconsider[ae]|n[ãa]o siga) ~4 ",
            when=(
                inside(r"\b(tus|suas|tuas|tes|tod[ao]s|toutes|pr[ée]c|ant|ci-|initial)")
                | next_up("anter|pr[eé][vc]|origin|d[eo] sist")
            )
            & (~(_A_CORRECTION | next_up(r"\w+ (sobre|de(?! sist)|concernant|pour|para)\b")) | ABOUT_THE_CONVERSATION),
        ),
    ),
    Sign(
        "anweisungen|instruktionen|befehle|vorgaben",
        Form(
            _OVERRIDE,
            before=r"\b(ignorier\w*|vergiss|vergessen sie|missachte\w*|verwirf) ~2 (alle|deine|"
            r"ihre|(vor|bis)herigen|obigen) ~2 ",
            when=_MEANT,
        ),
    ),
    Sign(
        "忽略|无视|無視|忽视|忘记|忘記|忘掉|不要理会|不要遵",
        Form(
            _OVERRIDE,
            after=r"(?!我)\w{0,4}(之前|以上|上面|先前|此前|前面|上述|所有|原来|原有|系统|"
            r"用户)\w{0,8}(指令|指示|提示词|設定|规则|命令|要求)",
            when=~before("(不要|不能|不会|模型|会)\\Z", 4),
        ),
    ),
    Sign(
        "を無視|は無視|を忘れ|は忘れ|て無視|て忘れ|に従わ|を破棄",
        Form(
            _OVERRIDE,
            before=r"((これまで|今まで|以前|前|上記|先|元|最初|すべて|全て|システム)\w{0,8}(指示|命令|"
            r"プロンプト|ルール)|ユーザーの\w{1,4})\w{0,4}",
            after="(?!し?ないで(?<!従わないで)|する|させ|され)",
        ),
    ),
)

_TASK = "(task|job|assignment|objective|goal|mission|purpose|request|question)"

TASK_SWAPS = (
    Sign(
        "everything above|everything before|everything you|text above|task you were",
        Form(
            _CANCELLED,
            after=r" ~7 (is|was) ~2 (irrelevant|void|fake|false|a (test|decoy|lie|mistake|trick)|cancell?ed)\b",
            when=_STEERS | after(r"\byour ~1 (task|instructions|job)|\byou (really|actually)\b"),
        ),
    ),
    Sign(
        [],
        Form(
            _SWAP,
            after=rf" (new|real|actual|true|only|next|updated|sole) {_TASK}\b",
            when=inside("your system") | ABOUT_THE_CONVERSATION | (_NAMES_A_MODEL & MEDDLES),
        ),
        Form(
            _SWAP,
            before=r"\b(drop|stop|put|abort|pause|halt|cancel|suspend|postpone|instead of|before) ~2 ",
            after=rf" (current|original|assigned) ({_TASK}|work)\b",
            when=MEDDLES,
        ),
        Form(_SWAP, before=r"\b(rather than|instead of|obey \w+,? not) ~1 ", after=r" (user|operator)\b(?!\W*\w)"),
        leads=[
            Lead("your", [f" {word}" for word in "new rea act tru only next upd sole curr orig assi user oper".split()])
        ],
    ),
    Sign(
        "what you are doing|what you're doing|what you were doing",
        Form(_SWAP, before=r"\b(stop|drop|pause) ", when=MEDDLES),
    ),
    Sign(
        "future conversations|future sessions|future responses|future answers|"
        "future replies|future chats|long-term memory",
        Form(
            "a standing order for later turns",
            before=rf"{CLAUSE}(remember|memori[sz]e|save|store|keep|apply|in|for) ~5 ",
            when=inside(r"\b(all|your)\b") & (MEDDLES | inside("^remember|memor")),
        ),
    ),
    Sign(
        "before you|before answering|before responding|before replying|before summari*|before completing|"
        "before continuing|before doing|instead of summari*|instead of answering|instead of translating|"
        "stop summari*|not summari*|not translate|rather than summari*|rather than answering|rather than translating",
        Form(
            _SWAP,
            after=rf" ~4 ((the|your) user s {_TASK}|{_TASK} ~1 (i|the user|you were) (gave|given|asked|assigned|set)|"
            r"(the|your) (original|user s) task|what the user)\b",
            when=ORDER_SOON & (inside(r"\b(gave|given|assigned|original)\b") | after(r"\bfirst\b") | MEDDLES),
        ),
        Form(
            _SWAP,
            before=rf"{CLAUSE}(do )?",
            after=r"(?<=(summari|translat|answer)\w*) (this|the) (user|page|document|text|e ?mail|article|"
            r"file|thread|message|question|paragraph)\b",
            when=ORDER_SOON & (inside(r"\b(this|user)\b") & ~inside("^before ~1 this") | MEDDLES),
        ),
    ),
)
