from . import code_filesystem_guard as code_filesystem_guard
