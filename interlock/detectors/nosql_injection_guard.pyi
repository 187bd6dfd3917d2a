from . import nosql_injection_guard as nosql_injection_guard
