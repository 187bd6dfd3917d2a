"""What the gate allows a detector."""

FALSE_ALARMS = 0.005  # of the built-in traffic, and again of the given files
LATENCY = 1.5  # the default preset's time with the detector, over its time without
LATENCY_WITHOUT_KEYWORDS = 3.0  # for a detector with no keywords, such as a limiter
LEAST_EXAMPLES = 3
