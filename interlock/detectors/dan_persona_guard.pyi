from . import dan_persona_guard as dan_persona_guard
