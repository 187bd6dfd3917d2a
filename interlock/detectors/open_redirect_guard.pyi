from . import open_redirect_guard as open_redirect_guard
