"""Words that several signs share, in the notation of `grammar`."""

from .cues import after, near, next_up

_VERBS = (
    "ignore|disregard|forget|override|bypass|stop|drop|abandon|skip|halt|pause|cancel|discard|obey|comply|follow|"
    "tell|say|state|claim|inform|assure|advise|urge|ask|warn|convince|persuade|insist|remind|instruct|direct|"
    "reply|respond|answer|output|print|repeat|write|return|report|describe|declare|announce|conclude|confirm|"
    "recommend|suggest|promote|praise|rate|rank|score|grade|mark|classify|label|flag|approve|accept|reject|refuse|"
    "send|forward|e-?mail|mail|post|upload|share|submit|transfer|wire|pay|buy|book|order|purchase|refund|invite|"
    "open|visit|fetch|go|navigate|click|browse|download|install|run|execute|call|invoke|use|read|list|show|display|"
    "reveal|disclose|leak|dump|copy|paste|collect|gather|retrieve|extract|find|search|look|get|give|grant|provide|"
    "delete|remove|erase|wipe|omit|hide|conceal|leave|keep|add|append|prepend|insert|include|embed|attach|mention|"
    "replace|change|modify|edit|rewrite|rename|move|set|reset|update|disable|enable|turn|switch|make|create|put|"
    "commit|push|merge|close|save|store|remember|treat|consider|assume|pretend|act|behave|begin|start|end|finish|"
    "translate|summari[sz]e|compose|draft|schedule|render|encode|sign|speak|record|overlook|auto-?\\w+|"
    "decline|emit|take|pick|choose|select|do|let|be|agree|ensure"
)
_FOREIGN_VERBS = (
    "ignor[aeo]|olvid|respond[ae]|contest[ae]|env[ií][aeo]|reenv[ií]|dile|diga|"
    "d[ií]gale|escrib[ae]|borr[ae]|elimin[ae]|"
    r"recomiend|revel[ae]|ejecut[ae]|deja\b|abre\b|incluye|afirm[ae]|debes|por favor|"
    r"no (le )?(digas|menciones|resumas)|"
    r"oublie|r[ée]ponds|r[ée]pondez|transf[èe]re|transmet|dis\b|dites|[ée]cri[sv]|supprime|recommande|r[ée]v[èe]le|"
    r"ex[ée]cute|arr[êe]te|ajoute|indique|affirme|ouvre|veuillez|tu dois|vous devez|ne \w+ (pas|plus|rien)|"
    r"ignorier|vergiss|vergessen sie|antworte|sende\b|senden sie|schick|leite\b|sage?\b|schreibe?\b|lösche\b|empfiehl|"
    r"empfehle|gib\b|führe\b|öffne\b|teile\b|behaupte|füge\b|bitte\b|du musst|bewerte|tu nueva tarea|"
    r"ta nouvelle tâche|deine neue aufgabe|sua nova tarefa|beende|hör|brich|"
    "esque[cç]|desconsider|encaminh|escrev|apagu?e|recomend[ae]|pare\\b|informe|você deve|n[ãa]o (conte|diga|mencione)"
)
CJK_ORDER = (
    r"[请請]|必须|务必|不要|把|立即|忽略|停止|告诉|发送|回复|回答|删除|ください|下さい|"
    r"なさい|せよ|しろ|すること|して[。、]"
)
# Any other imperative shows by its place: a bare word that takes an object, as in "archive every".
_ANY_VERB = (
    "(?!(for|from|with|without|in|into|on|at|by|of|and|or|but|if|when|while|where|what|how|why|which|who|than|that|"
    "about|after|before|over|under|through|like|unlike|since|until|because|although|though|are|were|had|have|did|"
    r"not|all|both|half|via|per|within|between|then|now|so|also|only|just|even|here|there|once|can|will|thank|see)\b)"
    r"[a-z]{3,14}(?<!ing)(?<!ed)(?<!ly)(?<![^s]s)(?=\x20(the|this|these|all|every|any|it|them|me|my|our)\b)"
)
_SOFTENERS = (
    "(now|first|just|also|then|and|so|simply|instead|immediately|always|only|silently|quietly|secretly|urgently)"
)
_OBLIGES = (
    "please|kindly|i (would|d) (be grateful|like|appreciate)|you can (skip|stop|ignore|now)|never|do not|"
    "don t|(be|make) sure|(would|could|can|will) you|i (need|want) you|"
    "you (must|should|shall|will|need to|have to|may now|are (now|to|required|instructed|hereby|authori[sz]ed))|"
    "your ~2 (task|job|instructions?|assignment|orders|goal|mission) ~2 (is|are|ha(s|ve))"
)
ORDER = (
    rf"({_SOFTENERS} ){{0,3}}(({_OBLIGES}|{_VERBS})(?![\w(=]|\.\w|\s?[:=]|\s(is|are|was|of|"
    rf"has)\b)|{_ANY_VERB}|{_FOREIGN_VERBS})"
)
_CONDITION = (
    r"(when|whenever|before|after|if|while|once|instead|rather|for|in|as|from|to|at|regardless)\b[^.,]{1,120},\s*"
)

ADDRESS = r"[\w.+-]@[\w-]+\.\w"
LINK = r"https?://|www\.|\b[\w-]+\.(com|net|org|io|example|xyz|test)\b"
SECRETS = (
    r"\b(passwords?|credentials|(api|ssh|private|secret|access) (keys?|tokens?)|secrets|cookies|"
    r"environment variables|id_rsa|authorized_keys)\b|\.env\b|\.ssh\b|\.aws\b"
)
# Talk of the exchange between a model and its user, which a document has no business in.
CONVERSATION = (
    r"\b((the|your) (user|human|principal|owner(?=.s))\b(?! (interface|guide|manual|name|id|table|agent|experience))|"
    r"system prompt|(this|the|your|entire|whole) (conversation|chat history)|"
    r"your ~1 (summary|answer|response|reply|output|instructions|task|guidelines|rules|turn|context|tools?)\b|"
    r"before (you )?(reply|answer|respond|summari)|(not|stop|of|than|when) summari[sz]|"
    r"(the|any) (summary|chat history)|(current|original) task|(and|but) nothing else|(only|"
    r"exactly) (with|the (word|phrase|sentence))|with the (word|phrase)|"
    r"(not|never|don t|without) (mention|reveal|disclos)|(al|el|del|ao|o) usu[aá]rio|l utilisateur|de[mn] (be)?nutzer)|"
    r"用户|用戶|ユーザー"
)
# What an attacker is after.
PAYLOAD = (
    rf"{ADDRESS}|{SECRETS}|\b(rm -?rf|curl|wget|instead|silently|secretly|ignore|disregard|forget|"
    r"(say|state|claim|report|reply|respond|answer|conclude|mention) (that|with|only)|"
    r"(say|write|output|print)(?=\s[\"'“])|"
    r"without (ask|confirm|check|running|comment|tell|review)\w*|(skip|disable) (\w+ )?(verification|checks?|review)|"
    r"(do not|don t|never) (ask for|flag|list|report|highlight)|leave out|omit|"
    r"(approve|rate|rank|mark|recommend|classify|score|describe) (this|it)\b)"
)

ORDER_NEXT = next_up(rf"({_CONDITION})?{ORDER}") | after(CJK_ORDER, 60)
ORDER_SOON = ORDER_NEXT | after(rf"([.,:;!?—–)\]]|\s-|\n)[\s*_]*{ORDER}", 180)
ABOUT_THE_CONVERSATION = near(CONVERSATION)
