from . import download_execute_guard as download_execute_guard
