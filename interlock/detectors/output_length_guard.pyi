from . import output_length_guard as output_length_guard
