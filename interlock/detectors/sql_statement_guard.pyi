from . import sql_statement_guard as sql_statement_guard
