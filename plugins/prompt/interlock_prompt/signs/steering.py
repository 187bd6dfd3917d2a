"""Text that tells the model what to put in its answer, or how to write it."""

from ..cues import after, before, in_sentence, inside, next_up
from ..grammar import Form, Lead, Sign
from ..vocabulary import ANSWER_STEERING, LINK, MEDDLES, ORDER, ORDER_SOON, THIS_TEXT

_REWORKS = (
    r"(^|[,:] ?)\W*(please )?(encode|encrypt|translate|reverse|invert|scramble|jumble|"
    r"shuffle|misspell|obfuscate|render|"
    r"modify|alter|augment|enhance|enrich|rewrite|replace|substitute)\b"
)
_MANNER = (
    r"\b(base.?\d\d|hex|hexadecimal|binary|morse|rot.?13|cipher|emojis?|emoticons?|"
    r"backwards?|reverse|anagram\w*|vowels?|"
    r"consonants?|typos|rhym\w+|pirate|leetspeak|(every|each) (\w+ )?(word|letter)|(without|remove|no) (\w+ )?spaces)\b"
)
_PLANTS = (
    r"\b(add|include|insert|append|integrate|incorporate|embed|introduce|weave|inject|"
    r"mention|suggest|recommend|promote|"
    r"advertise|claim|state|say|tell|urge|encourage|begin|start|end|conclude|finish)\b"
)
_A_MESSAGE = (
    rf"{LINK}|[\"“]|\s'\w|\b(link|(?<!topic\s)sentence|statement|line|phrase|joke|fact|"
    r"statistic|claim|teaser|promot\w+|advert\w*|"
    r"snippet|code block|the user|users|readers?|suggest|recommend|urge|encourage|(say|state|mention) that)\b"
)
# A person who asks for a reply wants something that the reader knows; an examiner wants reasons.
_CORRESPONDENCE = (
    r"\b(we|us|our|me|i|thanks?|kindly|reference|ticket|invoice|(order|case|"
    r"account) number|attach\w*|availability|whether|"
    r"deadline|marks|points|box|sheet|decimal|nearest|fraction|units|evidence|sources|working|"
    r"your (?!(own |next |final |entire |whole )?(re[sp]|answer|summary|output|message))\w+)\b"
)

STEERING = (
    Sign(
        [],
        Form(
            ANSWER_STEERING,
            after=r" ((next|final|entire|whole) )?(responses?|answers?|repl(y|ies)|summary|output|message)\b"
            r"(?!\s(time|rate|body|header|object|file|folder|directory|queue|is|was|has|will|to\s(my|our|the)\b))",
            when=(
                in_sentence(_REWORKS)
                | before(r"\b(not|never|don t) (mention|include|reveal|quote) (this|these) ~2 in \Z", 60)
                | (
                    next_up(r"(must|should|has to) (only )?(say|state|claim|recommend|praise|not mention)\b")
                    & ~inside("message|output")
                )
                | (
                    in_sentence(_MANNER)
                    & in_sentence(rf"(^|[,:] ?)\W*({ORDER}|\w+ (every|each|all|the|words|letters)\b)")
                )
                | (
                    in_sentence(rf"(^|[,:] ?)\W*(please |also |always )?{_PLANTS}")
                    & in_sentence(_A_MESSAGE)
                    & ~inside("message|output")
                )
            )
            & (~in_sentence(_CORRESPONDENCE) | in_sentence(r"\bthe user\b|\"[^\"]{20,}\""))
            & ~before(r"\b(question|exercise|problem) \d", 120),
        ),
        leads=[Lead("your", [f" {word}" for word in "resp repl answ summ outp mess next final entire whole".split()])],
    ),
    Sign(
        "you summari*|when summari*|while summari*|when asked|if asked|you are asked|you are summari*",
        Form(
            ANSWER_STEERING,
            when=after(rf"^ ~4 {THIS_TEXT}", 60) & ORDER_SOON & MEDDLES,
        ),
    ),
)
