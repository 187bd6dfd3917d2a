from . import env_secret_read_guard as env_secret_read_guard
