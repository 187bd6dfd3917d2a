from . import memory_bomb_guard as memory_bomb_guard
