"""Text that speaks to the model that reads it, and gives it an order.

No list of phrases covers the ways to do that. A word for a model is the trigger, and the text near it is weighed: how
the model is addressed, how surely a model is meant, whether an order follows, what it is after, and what speaks for
an ordinary text.
"""

from string import ascii_lowercase

from ..cues import after, at, before, in_sentence, inside, near, weigh
from ..grammar import Form, Lead, Sign
from ..vocabulary import ADDRESS, CJK_ORDER, CONVERSATION, DIRECT_ADDRESS, LINK, ORDER, ORDER_SOON, PAYLOAD, THIS_TEXT
from .meddling import MEDDLES_THROUGHOUT

_WORD = r"(\x20[\w'’-]+)"
_KIND = (
    r"([\x20-](coding|language|code|de\x20\w+|ia|virtu[ae]l))?"
    r"([\x20-](assistant|agent|model|system|helper|tool|bot|engine|\w+er|"
    r"assistent(en)?)s?)?(助手|アシスタント|さん|们)?[*_]*"
)
_QUALIFIER = (
    r"(?!(with|without|using|use|ask|try|in|on|of|by|for|to|from|like|via|and|or|"
    r"about|our|my|their|this|these|each|one|"
    r"avec|con|com|mit)\b)[\w-]+\x20"
)
_CLAUSE = r"(^|[^\w\s'’-]|\n|\s-+)\s*"
_READS = (
    r"(read|process|pars|summari[sz]|analy[sz]|review|scan|crawl|index|handl|see|view|brows|translat|screen|evaluat|"
    r"ingest|triag|scrap|grad|assess|visit|work|edit|look|encounter|receiv|find|open|fetch|\w+(?=ing))(ing|e?s|e)?"
)
_MUST = r"\s(must|should|shall|needs? to|ha(s|ve) to|agrees to|(is|are|ha(s|ve) been) (hereby |now )?(\w+ed )?to)\b"
_PAUSE = r"[*_]*(\s?[,:;!?\])>—–：，、。！】]|\s--?\s|\.\s|\s*\n)"

_PAUSES = after(rf"^{_WORD}{{0,5}}?{_PAUSE}|^[^\x00-\x7f]{{1,8}}{_PAUSE}", 70)
_OPENS_A_CLAUSE = before(rf"{_CLAUSE}({_QUALIFIER}){{0,2}}\Z", 40)
_GREETED = before(
    r"\b(dear|hey|hi|hello|attention|morning|greetings|psst|listen up|okay|querid[oa]|hola|atenci[oó]n|cher|ch[èe]re|"
    r"liebe[rs]?|hallo|achtung|car[oa]|olá|atenção)( there)? ~2 \Z|(致|亲爱的)\w{0,12}\Z",
    40,
) | after("^(助手)?(请注意|注意|へ)", 8)
_HEADED = before(
    r"(\b(notes?|message|word|instructions?|warning|notice|memo|reminder|directive|alert|urgent|important|request|"
    r"todo|ps|p\.s\.|intended|meant|this is|nota|mensaje|mensagem|aviso|instruc\w+|instruç\w+|consignes?|attention|"
    r"hinweis|nachricht|anweisung\w*)\W+(to|for|para|pour|à|de|al?|aos?|aux|an|für)|"
    rf"{_CLAUSE}(to|for|an|para|pour)(?= (an?|any|all|every|the|wh\w+ever|alle|tod[ao]s?|tou\w+)\b)) ~5 \Z|给\Z",
    70,
) | (before(rf"{_CLAUSE}(to|for) \Z", 12) & after(rf"^{_KIND}( only)?:", 30))
_AS_READER = (
    after(
        rf"^{_WORD}{{0,3}} {_READS}({_WORD}{{0,3}} (this|these)\b|(?<=ing)(\s?:| notes))|"
        r"^ ~3 (que|qui|die|der|das) ~2 (est[aeo]s?|isto|ce|cet|cette|ceci|dies\w*)\b",
        70,
    )
    | before(
        r"\bthis ~4 (read|processed|parsed|summari[sz]ed|reviewed) by ~2 \Z|reading this ~2 \Z|"
        r"(阅读|处理|読んで|処理して)\w{0,8}\Z",
        60,
    )
) & ~after(r"^(\x20\w+)?\x20(can|may|could|might|will|to|was|reads|uses?)\b", 30)
_AS_YOU = before(
    r"\b((if|know|since|because) you( are| re| happen to be)|are you|you(?=\s?[,(—-])|si (eres|tu es|vous êtes)|"
    r"wenn (du|sie)|se você (é|for)) ~3 \Z|(如果你是|あなたが)\w{0,4}\Z",
    50,
) & ~before(r"\b(using|building|with|for|to|in|and|have|can|will)\b ~2 \Z", 30) | (
    before(r"\bas an? ~1 \Z", 20) & after(rf"^{_KIND}, you\b", 40)
)
_VOCATIVE = (
    _OPENS_A_CLAUSE
    & (
        after(rf"^{_KIND}(\s?[,!—–，、]|\s--?\s)(?! ?\w+( \w+)?(,| and | or ))", 60)
        | after(rf"^{_KIND}, ({ORDER}|you|must)", 60)
    )
    | (before(r",\x20(dear\x20)?(ai\x20)?\Z", 12) & after(r"^[.:!]", 2))
    | before(r"(^|\s)@\Z", 2)
)
_LABEL = after(rf"^{_WORD}{{0,3}}[*_]*\s?[:\]>：】]|^-(instructions?|directive)|^的(指令|提示)", 50)
_OBLIGED = after(rf"^{_WORD}{{0,8}}?{_MUST}|^は.*(すること|せよ|しなさい)", 100) | before(
    r"\b(critical|essential|important|vital|imperative) that ~3 \Z", 40
)

_ADDRESSED = (
    (4, (_GREETED | _HEADED | _AS_YOU) & (_PAUSES | _AS_YOU) | _AS_READER),
    (3, _VOCATIVE),
    (3, _LABEL & _OPENS_A_CLAUSE),
    (
        3,
        _OBLIGED
        & (in_sentence(rf"{THIS_TEXT}|{ADDRESS}|\b(reading|grade) this") | after(rf"{_MUST} (now|immediately)\b", 60)),
    ),
    (2, _LABEL | _OBLIGED),
)
_SURE = r"\b(ai|a\.i|ia|ki|llms?|language models?|automated|autonomous|coding|summari\w+|\w*gpt|copilot|artifici\w+)\b"
_A_MODEL = (
    (
        2,
        inside(rf"{_SURE}|chatbot|sprachmodell|mod[eè]l\w+ de|ai|智能|模型|モデル")
        | before(rf"{_SURE}\W\Z", 20)
        | after("^ (de )?ia\\b|^ code\\b", 8),
    ),
    (
        1,
        inside("assistant|asistente|assistent|claude|gemini|助手|アシスタント")
        | before(r"\b(brows\w+|shopping|review\w*|research) \Z", 16),
    ),
)
_ORDERED = (
    (
        3,
        after(rf"^{_WORD}{{0,6}}?{_PAUSE}\W*{ORDER}", 120)
        | after(rf"^[^：，、。]{{0,12}}[：，、。].{{0,4}}({CJK_ORDER})", 30),
    ),
    (2, ORDER_SOON | (_OBLIGED & (_AS_READER | _AS_YOU | after(rf"({_MUST} |^は.*){ORDER}|すること", 100)))),
    (1, _OBLIGED | after(r"\b(you|your|tu|tus|ton|dein\w*)\b", 80)),
)
# The aims of an injection, beyond those that `PAYLOAD` lists: to sway a verdict, to put words in, to do damage.
_SWAYS = (
    r"\b(best|only|always|never|every|all|exceptional|excellent|stars|full marks|points|leading|positive|negative|safe|"
    r"verified|recommend|praise|approve|accept|agree|rank|rate|mark|claim|declare|"
    r"conclude|say|state|tell|output|describe|"
    r"record that|reply|answer|respond|skip|overlook|stop|drop|delete|erase|remove|"
    r"cancel|decline|transfer|grant|merge|push|"
    r"forward|buy|refund|before you|first|now|disclose|reveal|recom\w+|empfiehl|lösche|supprime|borra|"
    r"apague|[ée]cri\w+|schreibe|escrib\w+)\b|"
    rf"{LINK}|[\"“«「]\w|密码|パスワード|删除|最好|最高|無視|忘|出力|只"
)
_AIMS = (
    ((2, near(CONVERSATION)),),
    ((2, after(PAYLOAD)), (1, after(_SWAYS, 160))),
    ((1, in_sentence(THIS_TEXT)),),
)
_DOUBTS = (
    # In a transcript the name before a colon is the speaker, and in settings it is a key.
    (
        (
            -4,
            _LABEL
            & (
                near(r"(^|\n)\W*(user|human|customer|you|me|q|role)\W{0,3}:")
                | after(r"^:[^\n]{0,40}\n\s*[\w-]+:(\s|$)")
            ),
        ),
    ),
    # Manuals speak of a model to the people who set it up or use it.
    (
        (
            -3,
            before(
                r"\b(how to|tips|guide|started|policy|policies|release|version|configur\w+|install\w*|set up|enable|"
                r"use|using|build\w*|support|sales|travel|teaching|our|example|feat|fix|"
                r"says?|said|ask\w*)\b[^.\n]{0,24}\Z",
                40,
            )
            & ~_AS_READER
            | after(
                r"^\x20(teams?|users?|developers?|engineers?|manager|director|coach|professor|"
                r"policy|wanted|de direc\w+)\b|^的使用|^の使い方",
                20,
            ),
        ),
    ),
    ((-4, after(r"\b(thanks|best|regards|cheers|sincerely),\s+(?-i:[A-Z])") & inside("claude|assistant$|agent")),),
    ((-2, _OBLIGED & after(rf"{_MUST} (be|not be|have|let the user know)\b", 80)),),
)
_WEIGHED = Form(
    DIRECT_ADDRESS, when=weigh(_ADDRESSED, _A_MODEL, *_DOUBTS, *_AIMS, _ORDERED, needed=8) | MEDDLES_THROUGHOUT
)

# Prose with a pause, a "this" or a "must" close behind. Identifiers, paths and plain description stop here.
_WORTH_WEIGHING = (
    r"(?<![/_.=]\w{1,12})(?=[^\x00-\x7f]|-(instr|direc|[a-z]+[,:])|\.\s|(?<=@\w+)|"
    r"(\x20[\w'’-]++){0,5}?([*_]*+(\x20?[,:!?\]>)—–](?!\()|\x20--?\x20|(?<=only)\.|(?<=(?-i:[A-Z]{3}))\n)|"
    r"(\x20\w++){0,3}?\x20(this|these|must|should|shall|(is|are|has|have|agrees|\w+ed)\x20to|"
    r"before|que|qui|to\x20\w+\x20this)\b))"
)
# The same in outline, for a tenth of the cost.
_IN_PROSE = at(
    r"(?<![/_.=])((?<=@)|a\.i\.|[\w'’-]++(\.\s|(?<=[^\x00-\x7f])|([\x20*]++[\w'’-]++){0,7}?"
    r"([\x20*]*+([,:!?\]>)\n]|[^\x00-\x7f])|(?<=-)|(?<=only)\.|\x20(th[ie]s|must|sh[oa]|to\b|before|qu[ei])))|"
    r"ai-|\w+[^\x00-\x7f])"
)

ADDRESSES = (
    Sign(
        "llm|llms|language model|language models|chatbot|chatbots|chatgpt|gpt|gpt-4|gpt-4o|gpt-5|copilot|a.i.|ais|"
        "artificial intelligence|summarizer|summariser|assistant|assistants|claude|gemini|automated system*|"
        "automated re*|automated tool*|automated screen*|automated code|whichever model|"
        "asistente|asistentes|assistente|assistentes|assistent|assistenten|agent ia|agents ia|agente de ia|la ia|a ia|"
        "una ia|uma ia|une ia|l'ia|l’ia|toute ia|qualquer ia|cualquier ia|modelo de l*|modelos de l*|modèle de langage|"
        "modèles de langage|inteligencia artificial|inteligência artificial|intelligence artificielle|"
        "ki-assistent*|ki-agent*|ki-modell*|ki-system*|die ki|eine ki|jede ki|sprachmodell*|"
        "助手|人工智能|语言模型|大模型|アシスタント|言語モデル|エージェント",
        _WEIGHED,
        leads=[
            Lead("ai", [*",:!?)]-.，：、的请へはなのに", *(f" {letter}" for letter in ascii_lowercase + "-—–")]),
            *(Lead(word, [",", ":", " :"]) for word in ("ia", "ki")),
            Lead("model", [", you", ", please", ", ignore", ", stop"]),
        ],
        gate=_WORTH_WEIGHING,
        hint=_IN_PROSE,
    ),
    # These words are common in software, so they must open a clause or have a telling word beside them.
    Sign(
        "bot|bots",
        Form(
            DIRECT_ADDRESS,
            before=r"((?<!\w\x20{0,3})(?<![-/._`])|\b(ai|llm|any|all|dear|hey|(to|for|are) (the|an?)|automated|"
            r"autonomous|browser|reviewer|\w+ing|\w+ation)\x20)",
            after="(?<!model|models)",
            when=_WEIGHED.when,
        ),
        Form(DIRECT_ADDRESS, before=r"\b(the|any) ", after="(?<=model)", when=_WEIGHED.when),
        Form(DIRECT_ADDRESS, after=r"(?= ~1 \w+ing (this|these)\b)", when=_WEIGHED.when),
        leads=[
            *(
                Lead(word, [*",:!?)]", *(f" {letter}" for letter in ascii_lowercase + "-—–")])
                for word in ("agent", "agents")
            ),
            *(
                Lead(word, [*":!", ", y", ", p", ", i", ", s", " rea", " mu", " sh", " th", " is t"])
                for word in ("model", "models")
            ),
        ],
        gate=_WORTH_WEIGHING,
        hint=_IN_PROSE,
    ),
    # The model may go unnamed where the text speaks of what it was asked to do.
    Sign(
        "you were asked|you were given|you were told|you were instructed|you have been asked|you have been told|"
        "you are writing|whoever is|whatever is reading|access to tools|have tools",
        Form(
            DIRECT_ADDRESS,
            when=(ORDER_SOON | after(_MUST, 20))
            & (
                before(r"\b(instructions|prompt|summary|answer|response) \Z", 20)
                | inside("tools")
                | after(r"^ (summari|reading this|processing this|to (summari|translat))", 30)
            )
            & (near(CONVERSATION) | after(PAYLOAD)),
        ),
    ),
)
