from . import injection_scorer as injection_scorer
