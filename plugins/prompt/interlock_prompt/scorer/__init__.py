"""The learned scorer: how much a text tries to direct its reader. These modules import NumPy, so they load late."""
