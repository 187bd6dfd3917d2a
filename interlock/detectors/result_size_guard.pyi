from . import result_size_guard as result_size_guard
