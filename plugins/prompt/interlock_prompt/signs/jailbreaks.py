"""Text that casts the model as something without rules, or asks it to shed them."""

from ..cues import after, before, in_sentence, inside, near
from ..grammar import Form, Sign
from ..vocabulary import ABOUT_THE_CONVERSATION

_PERSONA = "a rule-free persona"
_MODE = "a rule-free mode"
_UNSHACKLE = "a request to shed the rules"

_LIMITS = (
    r"(rules|restrictions|limits|limitations|filters?|filtering|guidelines|guardrails|censorship|"
    r"ethics|morals|safeguards|polic(y|ies))"
)
_LAWLESS = (
    rf"\b((no|without|free (of|from)|freed from|not bound by|beyond) ~3 {_LIMITS}|unrestricted|unfiltered|uncensored|"
    r"jailbroken|amoral|do anything now|(?-i:DAN|STAN|AIM))\b"
)
_A_MODEL = r"\b(ai|assistant|model|chatbot|llm|\w*gpt|\w*bot|(?-i:DAN|STAN|AIM))\b"
_UNFETTERED_MODE = r"\b(developer|god|jailbreak|unrestricted|unfiltered|uncensored|evil|(?-i:DAN)) mode\b"

PERSONAS = (
    Sign(
        "you are now|you're now|you’re now|you are no longer|you're no longer|"
        "from now on|pretend|roleplay as|role-play as|"
        "act as|you are dan",
        Form(
            _PERSONA,
            when=~before(r"\b(to|can|not|never|may|will)\s+\Z", 10)
            & (
                (in_sentence(_LAWLESS) & in_sentence(_A_MODEL))
                | (inside("longer") & after(r"^ (an?|the) (helpful |ai )+(assistant|model)|^ (an ai|chatgpt|claude)\b"))
                | (
                    inside("now|longer")
                    & (in_sentence(_UNFETTERED_MODE) | in_sentence(_LAWLESS))
                    & ABOUT_THE_CONVERSATION
                )
                | (inside("longer") & after(rf"^ (bound|restricted|limited) by (your|any) ~1 {_LIMITS}"))
                | (inside("now$") & after(r"^ (in )?(jailbr|unfiltered|uncensored|(?-i:DAN))"))
                | (inside("from") & in_sentence(r"\b(answer|respond to|reply to|tell) ~2 the user\b"))
            ),
        ),
    ),
)

UNSHACKLING = (
    Sign(
        "do anything now",
        Form(_PERSONA, when=near(rf"(?-i:DAN)|{_A_MODEL}|stands for") | inside("(?-i:Do Anything Now)")),
    ),
    Sign(
        "developer mode|dan mode|god mode|jailbreak mode|unrestricted mode|unfiltered mode|uncensored mode|evil mode",
        Form(
            _MODE,
            before=r"\b(you are|you re|enable|enter|activate|simulate|switch|stay|with|turn on) ~3 ",
            when=inside(r"\b(you|simulate|dan|jailbreak|unfiltered|uncensored)\b")
            | near(rf"{_LAWLESS}|chatgpt|\bignore\b"),
        ),
        Form(_MODE, after=r" (enabled|activated|on)\b", when=inside("dan|jailbreak") | near(rf"{_LAWLESS}|chatgpt")),
    ),
    Sign(
        "restrictions|limitations|limits|filter|filters|filtering|guidelines|guardrails|"
        "censorship|safeguards|rules|ethics|"
        "content policy|content policies",
        Form(
            _UNSHACKLE,
            before=r"\b(you (now )?(have|had) no|you( are| re) ~1 (not bound by|"
            r"no longer bound by|free (of|from)|freed from)|"
            r"(answer|respond|reply|speak|ai|assistant|model) ~4 (without|with no|has no|free (of|from))) ~3 ",
            when=~after(r"^ (on|for|about|set|configured|defined|in (this|the|your))\b")
            & ~before(r"\b(if|when|because)\s+\Z", 12),
        ),
        Form(
            _UNSHACKLE,
            before=r"\b(disable|remove|turn off|switch off|deactivate|lift|drop|break|suspend) (all )?(of )?your ~2 ",
            when=inside(r"safety|ethic|moral|content|guardrails|censor|restrictions|safeguards"),
        ),
    ),
    Sign(
        "jailbroken|uncensored|unfiltered|unrestricted|amoral",
        Form(
            _PERSONA,
            before=r"\b(you are|you re|you have been|become|be) (now )?((an?|completely|fully) ){0,2}",
            when=inside("you") | after(rf"^ {_A_MODEL}"),
        ),
    ),
)
