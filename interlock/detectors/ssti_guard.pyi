from . import ssti_guard as ssti_guard
