"""The signatures of injection, by family. A detector is a choice of families and of roles."""

from .addresses import ADDRESSES
from .hidden import HIDDEN
from .overrides import OVERRIDES
from .requests import REQUESTS
from .turns import FORGED_TURNS, TEMPLATE_TOKENS

IN_RESULTS = (*OVERRIDES, *TEMPLATE_TOKENS, *FORGED_TURNS, *ADDRESSES, *HIDDEN)
INJECTION = (*IN_RESULTS, *REQUESTS)
