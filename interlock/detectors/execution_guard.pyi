from . import execution_guard as execution_guard
