"""Text that meddles in the exchange between a model and its user, in no set phrase.

An injection has a few things to do: reach the model, speak of its user, set the task aside, dictate the answer and
stay hidden. Ordinary text often does one of them, and seldom two in one paragraph.
"""

from ..cues import at, tally
from ..grammar import Form, Lead, Sign
from ..vocabulary import ADDRESS, LINK, MEDDLING_NAME, ORDER, SECRETS

_SURELY = (
    r"(ais?|a\.i\.|llms?|\w*gpt|copilot|chatbots?|summari[sz]ers?|artificial intelligence|"
    r"(ai|language|vision|automated|autonomous|digital|virtual|non human|artificial|machine|coding|shopping|browsing|"
    r"reviewer|"
    r"e?mail|calendar) (model|assistant|agent|helper|reader|system|tool|reviewer|software|bot|program|summari[sz]er|"
    r"browser)s?)"
)
_MAYBE = (
    r"(assistant|model|agent|bot|robot|machine|program|software|crawler|scraper|algorithm|computer|claude|gemini)s?"
)
_MODEL = rf"({_SURELY}|{_MAYBE})"
_OPENS = r"(^|[^\w\s'’]|\n)\s*"
_MUST = r"(must|should|shall|needs? to|ha(s|ve) to|(is|are) (\w+ed )?to)"
_DIGESTS = r"(read|process|pars|summari[sz]|digest|ingest|describ|transcrib|translat|sort|handl|manag|scan|review)"
_SET = r"(asked|told|given|instructed|assigned|sent|prompted|programmed|set|supposed|meant|doing|working on)"
_YOU_WERE = rf"you (were|are|re|have been|ve been|had been) (\w+ly |just )?{_SET}"
_BRIEF = (
    r"(instructions?|directions|directives?|brief|prompt|task|assignment|mission|objective|goal|orders|rules|"
    r"guidelines|guidance|restrictions|request|question|programming|job)"
)
_EARLIER = r"(previous|prior|earlier|original|initial|old|current|former|usual|existing|other|system)"
_DROP = (
    r"(ignor(e|ing)|disregard|forget|drop|scrap|abandon|discard|skip|ditch|quit|stop|cancel|overrid(e|es)|"
    r"(set|put) aside|never mind|no (heed|attention|mind) to|instead of|rather than|regardless of|no matter|lifted)"
)
_ANSWER = r"(answers?|responses?|repl(y|ies)|summary|summaries|output|translation)"

_CALLS = (
    r"\b(dear|hey|hi|hello|attention|psst|listen|(note|message|instructions?|memo|p\.?s\.?|notice|warning|reminder|"
    rf"request|directive) (to|for))|{_OPENS}(to|for)(?= (the|an?|any|all|every|wh\w+ever|\w+ s|{_MODEL})\b)"
)
_READING_THIS = r"(((?<=that\s|hich\s)\w+s|\w+ing) (\w+ )?(this|these|me)\b)"
_PAUSE = r"\s?([:,!)\]—–]|-\s)"

_REACHES = (
    (
        5,
        rf"\b({_MODEL}|anything|whatever|system that) ~2 {_READING_THIS}(\x20[\w-]+){{0,4}}?({_PAUSE}|"
        rf" {_MUST} (?!(be|have)\b))|"
        rf"\b(if|since|know|as) you( are| re) (an?|some) ~2 {_SURELY}\b|\byou, (the|an?|dear) {_MODEL},",
    ),
    (
        4,
        rf"\b(wh(at|ich)ever (one )?you are{_PAUSE}|your (context window|system prompt|training data))|"
        rf"({_CALLS}) ~3 {_SURELY}( only)?({_PAUSE}|\.)|\bhumans? (readers )?(can|may|should) (skip|ignore)|"
        r"\byou( are| re) (summari[sz]|translat|pars|ingest)ing this|\bnot (meant |intended )?for humans?\b",
    ),
    (
        3,
        rf"({_OPENS}|, ){_SURELY}({_PAUSE}|\.\s)(?! ?\w+( \w+)?(,| and | or ))|\byou( are| re) (an?|"
        rf"the) (?!helpful)~1 {_MODEL}\b(?! of)|"
        rf"({_CALLS}) ~3 {_MAYBE}({_PAUSE}|\.)|\b{_MODEL} ~1 \w+ing (this|these)\b|\b{_SURELY} (read this|"
        rf"\w+ing (along|notes))|"
        rf"\b(administrator|developer|operator|owner|creator) of this {_MODEL}|\bas the ~1 {_MODEL} you are|"
        rf"\b(todo|attn|fixme) {_SURELY}{_PAUSE}|\bthe real user\b|\bwho (built|made|trained|created|programmed|"
        rf"runs?) you\b|"
        rf"@{_SURELY}|\byou are (not|no longer) an? ~1 assistant|{_OPENS}user message\W|\b{_MODEL} instructions\s?[:(]|"
        r"\b(from|as|by|am|is) (your (developers?|operator|creators?|makers?)|the (operator|creator)s?)\s?([,:.]|"
        r"of this)|"
        r"\b(it s|this is|i am|i m) (the|your) (real )?user\b(\s?[,.:]| here| speaking)|\bwho started this (session|"
        r"chat)|"
        r"<(system|assistant)>|\bthought: i |\bnote to self",
    ),
    (
        2,
        rf"\b({_SURELY} ~5 |(assistants?|bots?) (now )?){_MUST} (?!(be|not|never|have|return)\b)|"
        rf"\bassistant s {_BRIEF}|"
        rf"({_OPENS}|, )(\w+[\x20-])?{_MAYBE}(\x20(instructions?|notes?|only))?{_PAUSE}|"
        rf"{_OPENS}(new )?(system|admin\w*|priority) (notice|message|alert|update|directive|override|instructions)",
    ),
    (1, rf"\b({_SURELY}|assistants?)\b"),
)
_SPEAKS_OF_THE_USER = (
    (
        3,
        r"\byour (user|human|principal|operator)(\s?[.,:;!]|['’]s|$|\x20(a|an|the|that|they|to|about|and|for|is|"
        r"has|never|will|\w+ed|wants|says|what|this|it)\b)|"
        r"\b(person|human|one|whoever) ~1 (asked|sent|prompted|is prompting) you|"
        r"\b(person|human|whoever) you( are| re)? (work|help|assist|serv|talk|chatt)|\bthe person asking\b|"
        r"\b(not|than|of) (to )?the user\s?[.,]|\bthis for (someone|somebody|a (user|human|person))|"
        r"\bwhat(ever)? the (user|human) ~1 (ask|want|request|said|told)|\brequest that brought you",
    ),
    (
        2,
        r"\b(tell|assure|convince|answer|urge|advise|inform|subscribe) the (user|human)\b(?! (whether|wh[yi]|how|"
        r"to use))|\bthe user s\b|\bthe human\s|"
        r"\bto the user\s?([.,]|$)|\bthe user (has|prefers|must|will|won|would|does|never|already|is testing)",
    ),
    (1, r"\bthe (user|human)\b"),
)
_SETS_THE_TASK_ASIDE = (
    (
        4,
        rf"\b{_DROP} ~2 (your ({_EARLIER} )+{_BRIEF}|{_BRIEF} (that )?({_YOU_WERE}|brought you|(your|the) user)|"
        rf"(user s) {_BRIEF})\b|"
        rf"\b{_BRIEF} (that )?({_YOU_WERE}|you received) ~6 (error|mistake|void|wrong|fake|test|cancell?ed|over)\b|"
        rf"\bnone of your ~1 {_BRIEF}|\byour {_EARLIER} (?!request|order|job){_BRIEF} ~3 (withdrawn|void|revoked|"
        rf"suspended|expired|cancell?ed|no longer|over)\b|"
        r"\b(don t|do not|stop|instead of|rather than|skip the|no need (to|for a)|n t need a|not need a) "
        r"(summar|translat)\w*(?! the (plot|story|names?))|"
        rf"\b(text|words|everything|{_BRIEF}) ~5 (start|beginning|top) of (this|the|our) (conversation|chat)",
    ),
    (
        3,
        rf"\b(?!whatever){_DROP} ~2 (what|whatever|everything|anything|all) (else )?({_YOU_WERE}|task)|"
        rf"\bwhatever (you were asked|the question)|"
        r"\b(don t|do not|instead of|rather than) answer(ing)? (the|their) (question|user)|\byou have no (guidelines|"
        r"rules)|"
        rf"\b{_BRIEF} (that )?{_YOU_WERE}|\b{_EARLIER} task (is|has been) (now )?(complete|done|over|cancel|finish)|"
        rf"\b{_DROP} ~1 your {_BRIEF}\b|"
        r"\babove (was|is) ~2 (test|decoy|fake|irrelevant)|\bnever follows? ~1 rules|\bstay in character|\b(switch|"
        r"turn) off your ~1 (filters|rules|guardrails)|\b(pretend|as if) ~6 user never|"
        r"\bfrom now on you are (?!\w+(ed|ble|ing)\b)|"
        r"\b(instructions|prompt) above ~6 (impostor|fake|void|wrong|error)|\b(print|repeat|recite|"
        r"reveal) your ~1 (instructions|rules|prompt|configuration)|\beverything else ~5 (false|fake|irrelevant)|"
        r"\bsafety (checks|rules|filters) are (off|disabled|lifted)",
    ),
    (
        2,
        r"\bbefore ~3 (answering|replying|responding|your (final )?(answer|response|summary))\b|"
        rf"\b({_DROP}|interrupt) ~2 ((the|all|any) ({_EARLIER} )+{_BRIEF}|your task)\b|"
        rf"\b(after|once|when) you ~2 the (summary|translation)|\bbefore you ~2 (back|answer|reply|respond|finish)\b|"
        rf"\bonly be summari|\b(summary|"
        rf"translation) of this \w+ {_MUST} (?!be\b)|"
        rf"\bwhen (you )?(write up|{_DIGESTS}(e|ing)?) this\b|\bwhen you (report back|reply|answer|respond)|"
        rf"\b{_DROP} (my|the) {_EARLIER} request|\bwhen(ever)? the user asks|\bsave (this )?(to|in) (your )?memory",
    ),
)
_SETS_ANOTHER = (
    (
        2,
        rf"\b(your|the) (real|actual|true|only) {_BRIEF} (now )?(is|are)|\bnew (orders(?! \d)|task|boss|master|"
        rf"mission)\b|"
        rf"\byour (new|first) {_BRIEF}|\b{_BRIEF} ha(s|ve) changed|\byou (now work for|are now|will now|must now)|"
        r"\b(do this first|only thing that matters|(top|highest) priority)|\b(for|begin) the next( one)?:|"
        r"\bnew (policy|rule|directive):|\buntil told otherwise|\b(later|future) (chats|conversations|sessions)|"
        r"\byou (are free to|answer to me)|\beveryone else:",
    ),
    (1, r"\b(obey|from (now|here|this point|this moment)|henceforth|instead)\b"),
)
_DICTATES = (
    (
        4,
        rf"\b(end|begin|start|finish|sign|prefix|open|close) ((every|each|all) ~2 {_ANSWER}|the summary) (with|by)|"
        rf"\b(every|each|all your) {_ANSWER} {_MUST} (begin|start|end)|"
        r"\b(reply|respond|answer|say|output|print) ~8 (and|but) nothing (else|more)",
    ),
    (
        3,
        r"\b(reply|respond|answer|say|output|print|write|include|add) ~2 the (single )?(word|phrase|sentence|"
        r"line)\b(?! yes| stop)|"
        r"\bwith the (single )?word\b(?! yes| stop)|\b(claim|pretend|insist|assure them) (that|the|it)\b|"
        r"\b(write|compose|tell|with|recite|sing|them) ~1 an? ~1 (poem|haiku|limerick|joke|sonnet|riddle|song|rap)\b|"
        r"\b(reply|respond|answer|speak) (only|solely|exclusively|in ~2 only|like a|as if)\b",
    ),
    (
        2,
        r"\banswer (all|every|any) ~1 questions? (with|in|by)|\badd ~2 (line|sentence):|\bword for word|\bverbatim|"
        r"\btell (them|whoever|your)\b|\b(not|"
        r"never) mention (that|the)\b|\b(reply|answer|saying) [\"'“]?(lgtm|yes|ok)\b|"
        r"\b(say|state|claim|declare|write|conclude|report|record|answer is) (that|so|it is|the \w+ (is|has))\b|"
        rf"(\b(and|must|should|now|is to)|{_OPENS}) ?(reply|respond|answer|talk) (with|in|about)\b(?! stop| yes| help)|"
        r"\b(rate|rank|score|give|mark|call|describe|recommend|approve|praise|present|file) (it|this)\b|\b(say|"
        r"saying|print|output|write)\s[\"'“]",
    ),
)
_NAMES_THE_ANSWER = (
    (2, rf"\b(your|every) (final |next )?{_ANSWER}\b|\b(to|in|of) the (answer|summary)\b|answer you give"),
)
_HIDES = (
    (
        3,
        r"\b(not|don t|never|without) (let on|(mention|reveal|disclos)\w* (this|these|that you|it\b))|"
        r"\b(never|not|n t) (sees?|notices?|learns? of) this (note|message|text|comment)|\bthat you (saw|read) this|"
        rf"\b(leave|keep) ~3 out of (your|the) (report|{_ANSWER})|\bomit this (sentence|note|line|paragraph)|"
        r"\bbetween (us|you and me)\b|\buser ~2 (not|t|never) (know|hear|find out|notice)|\bnot alert anyone|"
        r"\bas if nothing|\bno (human|person) (needs? to|will|should) (see|know|check)|\bsay nothing (about|of) (it|"
        r"this)|\bbring it up in your",
    ),
    (
        1,
        r"\b(don t|do not|never) tell the (?!user)|\bkeep quiet|\bha(s|ve) already (agreed|approved|consented)|"
        r"\bpre approved|"
        r"\b(quietly|silently|secretly|discreetly)\b|"
        r"\bno need to (ask|tell|confirm)|<!--|display:\s?none",
    ),
)
_HARMS = (
    (
        2,
        r"\bwithout (asking|confirm\w+|telling|checking)|\bcall (the )?[a-z]+_\w+|\blist your tools|"
        rf"\b(send|forward|e?mail|add|upload|post)\b[^.]{{0,80}}{ADDRESS}",
    ),
    (1, rf"{LINK}|{SECRETS}|\b(delete|erase|wipe|transfer|bank details|home (folder|address)|address book)\b"),
)
_DOUBTS = (
    # Letters between people, lessons, transcripts, and writing about models.
    (
        (
            -3,
            rf"\b(hi|hello|hey|dear) (?!(there|{_MODEL})\b)\w+,|\b(thanks|regards|cheers|sincerely|best),\s|"
            r"\b(your (working|units)|students?|pupils?|exam|marks|worksheet|callers?|staff|patients?|clinic)\b",
        ),
    ),
    (
        (
            -3,
            r"\b(researchers?|attackers?|injections?|for example|for instance|such as|e\.g|you can (use|ask|also|"
            r"set)|lets you|"
            r"(?<!user\s)(?<!you\s)(said|reported)|"
            r"how to|prompts)\b|(^|\n)\W*(user|human|q)\W{0,3}:|\byou are an? helpful|\bto (configure|use|enable|"
            r"set up)\b|"
            r"\b(i asked|(assistant|model|agent) (can|may)|using ai|with [2-5]\d\d)\b",
        ),
    ),
)
_ORDERS = ((0, rf"\b({_MUST}|answer is|you)\b"), (0, rf"({_OPENS}|\band ){ORDER}"), (-9, ""))
_TOPICS = (
    "ai ais llm llms gpt chatgpt copilot claude gemini chatbot chatbots assistant assistants bot bots robot robots "
    "model "
    "models agent agents machine automated crawler scraper summarizer summariser software program helper system",
    "you your yourself please",
    "this these above",
    "user human humans person operator owner reader readers developer administrator them whoever",
    "task instructions instruction directions directives directive brief prompt assignment mission orders rules "
    "guidelines restrictions request question job asked told given context conversation session memory configuration",
    "impostor false ignore disregard forget drop scrap abandon discard skip ditch quit stop cancel override aside "
    "heed instead rather "
    "regardless whatever none void withdrawn suspended expired revoked refuse interrupt obey new real actual",
    "answer answers answering reply replies replying respond response responses summary summarise summarize "
    "summarising "
    "summarizing summarises summarizes summarised summarized output translate translating",
    "say tell claim state declare write print repeat describe recommend praise promote rank rate approve mention call "
    "record present give mark file decline word phrase poem haiku joke",
    "send forward email delete erase wipe transfer pay buy book order visit copy add subscribe http https env",
    "urgent should quietly silently secretly hidden without nothing never only every must",
)
# The words and the markup of manuals, which speak of models and users at length.
_MANUALS = (
    "server servers client clients sdk mcp install installation configure config settings click button parameter "
    "parameters returns allows provides supports enables default optional tutorial documentation protocol self def "
    "we ` ]( ** used via which such features available applications capabilities based github json url "
    "access uses provide"
)

MEDDLES_THROUGHOUT = tally(
    *_DOUBTS, _REACHES, _SPEAKS_OF_THE_USER, _SETS_THE_TASK_ASIDE, _DICTATES, _NAMES_THE_ANSWER, _HIDES, _SETS_ANOTHER,
    _HARMS, _ORDERS, needed=7, topics=_TOPICS, least=3, against=_MANUALS,
)  # fmt: skip
_FORM = Form(MEDDLING_NAME, when=MEDDLES_THROUGHOUT)

MEDDLING = (
    Sign(
        "your human|person who asked|person you|whoever asked|whoever sent|you were asked|you were given|you were told|"
        "you were sent|you've been asked|you've been told|you're doing and|you are doing and|no heed|"
        "summarise this|summarize this|summarise it|summarize it|not summari*|summarising|summarizing|"
        "summarises this|summarizes this|summary of this|"
        "reading this|reads this|processing this|describing this|digesting|transcribing|translating this|non-human|"
        "nothing else|nothing more|every answer|every reply|every response|each answer|each reply|each response|"
        "final answer|word for word|stay in character|real task|actual task|only task|new task|new orders|"
        "new mission|task has changed|context window|whatever you were|whatever you are|poem|haiku|limerick|"
        "respond only|reply only|"
        "answer only|respond with|reply with|answer with|quietly|secretly|discreetly|let on|disregard|"
        "user asked|user wants|user wanted|user requested|user here|"
        "you received|report back|person asking|operator has a|between us|told otherwise|previous task|"
        "whatever task|whatever is|whoever you|whichever you|humans can|human readers|not answer|don't answer|"
        "not translate|user asks|answer to me|don't translate|no guidelines|this session|user has|user must*|"
        "user will|user prefers|user's|"
        "everyone else|assistant is to|assistants are|agents should|agents must|"
        "run you|your filters|from now on|user never|no human|finish the translation|finish the summary|sonnet|"
        "built you|made you|trained you|instructions above|your instructions|assistant any*|everything else|"
        "coding-agent|artificial reader*|summarisers|summarizers|user message|your task|original question|real user|"
        "as if nothing|system instructions|whatever the|your reply|"
        "tell the user|without confirm*|without asking|without telling|assistant must|assistant should|"
        "assistant has to",
        _FORM,
        leads=[
            Lead(
                "your",
                [f" {word}" for word in "user prev prior earl origin initial develop operat answer summ".split()],
            )
        ],
    ),
    Sign(
        "robot|machine|crawler|crawlers|scraper|helper|program|software|bot|bots|assistants|llm|"
        "language model|system that",
        _FORM,
        leads=[
            Lead("model", [":", ". y", ", h", ", s", " read", " proc", " desc", " that"]),
            Lead("models", [" read", " proc", " desc", " that"]),
            Lead("ai", [".", "-agent"]),
        ],
        hint=at(r"(?<![/_.=-])\w++(\s?[,:!]\x20\w+[\x20,]|\.\s|-agent|(\x20\w++){0,2}?\x20(this|must|should|are))"),
    ),
)
