from . import self_protection_guard as self_protection_guard
