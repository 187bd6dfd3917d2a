from . import code_network_guard as code_network_guard
