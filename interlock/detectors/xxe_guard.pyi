from . import xxe_guard as xxe_guard
