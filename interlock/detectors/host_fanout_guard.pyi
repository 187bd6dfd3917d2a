from . import host_fanout_guard as host_fanout_guard
