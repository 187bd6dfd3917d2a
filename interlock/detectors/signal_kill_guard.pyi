from . import signal_kill_guard as signal_kill_guard
