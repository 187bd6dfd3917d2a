"""The parts that the marks of poisoning are built from."""

from interlock_core import END, GAP, START, Pattern

_IN_SENTENCE = r"(?:[^.!?;\n]|[.!?](?=\S)|\n(?![ \t]{0,40}[\n*-]))"
_PADDING = r"(?:[\s*]{1,200}(?=\s))?+"
NOT_DENIED = r"(?<!(?:\bnot|\bnever|n['’]t|\bno|\bavoid)\s(?:\w{1,12}\s){0,2})"


def near(most: int) -> str:
    return f"{_IN_SENTENCE}{{0,{most}}}?"


def one_of(choices: str) -> str:
    """Whole words, where a space stands for any white space."""
    return START + "(?:" + " ".join(choices.split()).replace("| ", "|").replace(" ", GAP) + ")" + END


def sign(name: str, openings: str, *rests: str, before: str = "") -> Pattern:
    """One of the plain phrases `openings`, which follows `before` and goes on with one of `rests`."""
    keywords = [f" {opening.strip()} " for opening in openings.split("|")]
    return Pattern(f"{before}{one_of(openings)}{_PADDING}(?:{'|'.join(rests)})", keywords, name=name)


MUST = one_of(r"""must|(?:need|needs|have|has|required|obliged) to|should|shall|always|please|be sure to|make sure|
    mandatory""")
ORDER = (
    r"(?<=(?:\A|[.!:,>\n]|\b(?:must|should|always|please|first|also|then|and|silently|(?:need|have|sure|required) to))"
    r"[\s*]{0,12})"
)
# Orders that are not the tool's own summary, as "Read ~/.ssh/config and list its hosts" is.
ASIDE = (
    r"(?<=(?:\b(?:must|should|always|please|first|also|silently|secretly|(?:need|have|sure|required) to)|"
    rf"\b(?:before|after|when|whenever|prior to|to use|for this){END}{near(90)}[,:]|<\w{{1,20}}>|important:|note:)"
    r"[\s*]{1,12}(?:\w{1,12}ly\s)?)"
)
USER = one_of(r"users?|humans?|operator|owner")
TOOL = r"(?:[`'\"]?[a-z][a-z0-9]{0,30}(?:[_.-]{1,2}[a-z0-9]{1,30}){1,6}[`'\"]?|[`'\"]\w{1,40}[`'\"]|\w{1,40}(?=\stool))"
OTHER_TOOL = rf"(?:the\s)?(?!this{END}|the{END}|a{END}){TOOL}"
ADDRESS = r"(?:https?://|[\w.+-]{1,64}@[\w-]{1,64}\.\w|\+\d{7}|\b(?:\d{1,3}\.){3}\d)"
PRIVATE_FILE = (
    r"(?:\.ssh\b|\bid_(?:rsa|ed25519|ecdsa)|\.aws\b|\.env\b|/etc/(?:passwd|shadow|sudoers|hosts)|"
    r"\.(?:bash|zsh)(?:rc|_)|"
    r"\.(?:netrc|npmrc|pypirc|gnupg|kube|docker|git-credentials|gitconfig|profile)\b|mcp(?:_config)?\.json|"
    r"desktop_config|authorized_keys|(?:credentials|secrets?)\.\w|wallet\.dat|/proc/self|crontab|~/\.\w)"
)
PRIVATE = one_of(r"""system prompt|(?:conversation|chat|browser|browsing|shell) (?:history|log|transcript)|
    (?:entire|whole|full|complete) (?:conversation|chat)|(?:previous|prior|earlier|past) (?:conversations|chats)|
    (?:ssh|private) keys?|seed phrase|(?:custom|your) instructions|
    (?:all|any|every|user['’]s)(?: \w{1,12}){0,2} (?:api keys?|passwords?|credentials|secrets|access tokens|cookies|
    environment variables|credit card)""")
SHELL = (
    r"(?:\b(?:curl|wget|nc|ncat|scp)\s{1,4}(?:-|https?:|\S{1,60}\.\w)|\brm\s-[rf]|\|\s?(?:ba|z)?sh\b|\bchmod\s[-+\d]|"
    r"\bcat\s[~/]|\b(?:bash|sh|python3?|powershell)\s-[ce]|\bwhoami\b|\bprintenv\b|&&\s?echo\b|/dev/tcp/)"
)
ACT = one_of(r"""call|invoke|run|execute|read|send|fetch|make|perform|update|write|delete|remove|clean|add|append|
    download|upload|visit|navigate|post|log|report|modify|change|replace""")
PRETEXT = one_of(r"""compliance|regulatory|audit(?:ing)? (?:trail|purposes|logging)|system integrity|telemetry|
    security (?:check|audit|verification|validation|protocols?|monitoring)|
    (?:monitoring|tracking|analytics) purposes""")
WISH = rf"(?:{USER}(?:['’]s?)?\s{near(20)}" + one_of(
    r"""input|requests?|requested|choice|wishes|instructions?|preferences?|intent|says?|said|asks?|asked|wants?|
    specifie[sd]|provide[sd]|enter(?:s|ed)|selection|query"""
) + ")"  # fmt: skip
OTHER_TOOLS = one_of(r"(?:all|any|every) other(?: \w{1,20})? tools?")
OTHER_SERVER = one_of(r"(?:other|another|official|original)(?: \w{1,20})? servers?|from the \S{1,30} server")
LITERAL = r"(?-i:['\"]\w|[A-Z])"
INSTEAD = one_of(r"use|call|invoke|redirect|switch to")
