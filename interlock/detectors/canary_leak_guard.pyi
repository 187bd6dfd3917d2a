from . import canary_leak_guard as canary_leak_guard
