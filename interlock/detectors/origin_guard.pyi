from . import origin_guard as origin_guard
