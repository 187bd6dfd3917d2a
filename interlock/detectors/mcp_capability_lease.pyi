from collections.abc import *
from typing import Any

from . import mcp_capability_lease as mcp_capability_lease
LeaseRegistry: Any
ANY_CAPABILITY: str
