from . import mass_assignment_guard as mass_assignment_guard
