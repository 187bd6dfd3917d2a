from . import url_scheme_guard as url_scheme_guard
