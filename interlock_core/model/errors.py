"""The errors that the guard raises about itself and its input."""


class PolicyError(ValueError):
    """A policy cannot be loaded as written."""


class UncheckableError(Exception):
    """The event cannot be checked whole, or cannot be rewritten, so it is refused."""


class GuardError(Exception):
    """The guard cannot do its job. The message holds no secret, so a reason that the model reads may quote it."""


class StoreError(GuardError, RuntimeError):
    """The store cannot do its job."""


class UnreachableError(StoreError):
    """The store did not answer, as opposed to refusing."""


class StoreFullError(StoreError):
    """Every key is still live. Evicting one would reset a budget, so the new key is refused instead."""
