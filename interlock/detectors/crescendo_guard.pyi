from . import crescendo_guard as crescendo_guard
