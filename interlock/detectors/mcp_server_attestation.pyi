from collections.abc import *
from typing import Any

from . import mcp_server_attestation as mcp_server_attestation
def attestation_for(token: str, tools: Iterable[Any]) -> str: ...
