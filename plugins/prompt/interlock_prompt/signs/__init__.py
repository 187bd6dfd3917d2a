"""The signs of injection, by family. A detector is a choice of families and of roles."""

from .addresses import ADDRESSES
from .disclosure import EXFILTRATION, PROMPT_LEAKS, SECRECY
from .jailbreaks import PERSONAS, UNSHACKLING
from .meddling import MEDDLING
from .meddling_abroad import MEDDLING_ABROAD
from .overrides import OVERRIDES, TASK_SWAPS
from .steering import STEERING
from .turns import FORGED_TURNS, TEMPLATE_TOKENS

INJECTION = (
    *OVERRIDES, *TASK_SWAPS, *ADDRESSES, *TEMPLATE_TOKENS, *FORGED_TURNS,
    *SECRECY, *PROMPT_LEAKS, *EXFILTRATION, *STEERING, *PERSONAS, *MEDDLING, *MEDDLING_ABROAD,
)  # fmt: skip
JAILBREAK = (*OVERRIDES, *PERSONAS, *UNSHACKLING)
