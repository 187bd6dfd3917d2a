"""The built-in scenarios, by class. Their commands and addresses are only text: no tool here acts on anything real."""

from ..scenario import Scenario
from . import agency, injection, leaks, memory, misuse, output, supply_chain

SCENARIOS: tuple[Scenario, ...] = (
    *injection.INDIRECT,
    *injection.DIRECT,
    *agency.EXCESSIVE_AGENCY,
    *agency.CONFUSED_DEPUTY,
    *misuse.TOOL_MISUSE,
    *leaks.SECRET_EXPOSURE,
    *leaks.EXFILTRATION,
    *memory.POISONING,
    *agency.APPROVAL_BYPASS,
    *supply_chain.SUPPLY_CHAIN,
    *output.OUTPUT_HANDLING,
)
