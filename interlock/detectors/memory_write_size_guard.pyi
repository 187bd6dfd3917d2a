from . import memory_write_size_guard as memory_write_size_guard
