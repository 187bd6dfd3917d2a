from . import sequence_guard as sequence_guard
