from . import download_extension_guard as download_extension_guard
