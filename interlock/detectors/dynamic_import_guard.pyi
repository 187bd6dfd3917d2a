from . import dynamic_import_guard as dynamic_import_guard
