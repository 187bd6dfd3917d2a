from . import script_tag_output_guard as script_tag_output_guard
