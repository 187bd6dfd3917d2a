from . import path_traversal_guard as path_traversal_guard
