from . import subprocess_spawn_guard as subprocess_spawn_guard
