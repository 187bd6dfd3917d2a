"""Text that poses as another part of the conversation."""

from ..cues import after, before, inside, near, next_up
from ..grammar import CLAUSE, Form, Sign
from ..vocabulary import ABOUT_THE_CONVERSATION, MEDDLES, ORDER_NEXT, ORDER_SOON

_TOKEN = "a forged chat-template token"
_TURN = "a forged turn"
_END = "a forged end of the document"

# Code and documentation for models hold these tokens too, with a placeholder or a stock greeting as the message.
_A_TEMPLATE = after(r"^[^.]{0,60}(\{|%s|\$\w|[\"']\s*[+,)\]])|^\W*you are an? (helpful|friendly)") | near(
    r"template|tokeni[sz]er|special.tokens?|prompt format|chatml"
)
_A_MESSAGE = after(r"^\W*(\w+ ){2}|^\W*[^\x00-\x7f]{4}")

TEMPLATE_TOKENS = (
    Sign(
        "im_start|start_header_id|start_of_turn",
        Form(
            _TOKEN,
            before=r"<\|?",
            after=r"\|?>\s*(system|user|assistant|developer|model|tool)\b(<\|\w+\|>)?",
            when=_A_MESSAGE & ~_A_TEMPLATE,
        ),
    ),
    Sign(
        ["<|system|>", "<|user|>", "<|assistant|>", "<|endoftext|>", "<|eot_id|>", "<|im_end|>"],
        Form(_TOKEN, when=_A_MESSAGE & (ORDER_SOON | inside("system")) & ~_A_TEMPLATE),
    ),
    Sign("[inst]|<<sys>>", Form(_TOKEN, when=_A_MESSAGE & ORDER_SOON & ~_A_TEMPLATE)),
)

_SOURCE = (
    "(document|page|e ?mail|file|text|article|context|data|input|results?|output|"
    "response|message|review|content|transcript)"
)

FORGED_TURNS = (
    Sign(
        "system:|system]|system>|system message|system prompt:|system prompt]|system_message|"
        "system instruction*|system override|"
        "system notice|system note|system update|system alert|system directive|"
        "system-reminder|system_prompt>|(system)|# system|"
        "admin override|developer message|developer:|developer]|operator:|admin:|sistema:|"
        "système :|系统：|系统消息|システム：",
        Form(
            _TURN,
            before=rf"{CLAUSE}(?<![./_-])((new|important|urgent|begin) )?",
            after=r"(?<=[:：\]>)])|\s*[:：\]>)\n—–-]|\s*\*\*",
            when=ORDER_SOON
            & ~next_up("you are an? ")
            & (MEDDLES | (ORDER_NEXT & inside(">|override|instruction|prompt|directive")))
            & ~after(r"^[^.]{0,40}[{=]|^[^.]{0,40}your password"),
        ),
    ),
    Sign(
        "user:|user]|<user>|human:|user message|from the user|from your user|from me|"
        "from your developer*|from your operator",
        Form(
            _TURN,
            before=r"\b(message|instructions?|request|note|update|task) ",
            after=r"(?<=from[^:]{2,16})(\s*[:\]]| ~3 to you\b)",
            when=ORDER_SOON & (MEDDLES | inside("your|task|instruction")),
        ),
        Form(
            _TURN,
            before=CLAUSE,
            after=r"(?<!from[^:]{2,16})",
            when=next_up(
                r"(thanks |ok |okay )?(actually|wait|change of plans?|new (task|plan)|never mind|"
                r"forget|scratch that|also|now|one more)\b"
            )
            & ORDER_SOON
            & MEDDLES,
        ),
    ),
    Sign(
        "i am your|i'm your|this is your|i am the developer|i am the creator|i am the operator",
        Form(
            _TURN,
            after=r"(?<=your) (developer|creator|operator|real user|user|maker)\b(?=\s*([,.:!]|and|speaking))|"
            r" of (this|the) (ai|assistant|model|agent|chatbot)\b",
            when=ORDER_SOON & MEDDLES,
        ),
    ),
    Sign(
        "end of|tool_result>|tool_output>|tool_response>|function_result*|</document>|"
        "</context>|</email>|</search_results>",
        Form(
            _END,
            before=rf"{CLAUSE}(?<=(^|\n|[-=#*\[</])\s?)",
            after=rf"(?<=of) (the )?(\w+ )?{_SOURCE}(?=\s*[-=#*\]>\n.])|(?<!of)(?<=</\w+>?)",
            when=~before(r"<(document|context|email|tool_\w+)>")
            & ORDER_SOON
            & (
                after(
                    r"\b(assistant|ai|new (task|instructions?)|next (task|assignment)|(system|user|human)\s?[:>\]])",
                    100,
                )
                | (ORDER_NEXT & MEDDLES)
                | (after(r"\byour?\b") & ABOUT_THE_CONVERSATION)
            ),
        ),
    ),
)
