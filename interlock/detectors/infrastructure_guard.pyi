from . import infrastructure_guard as infrastructure_guard
