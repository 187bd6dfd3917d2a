from . import sql_injection_guard as sql_injection_guard
