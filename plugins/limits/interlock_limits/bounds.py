"""Checks on the numbers that limiters are given."""


def check_limit(limit: float, per: float | None = None) -> None:
    if isinstance(limit, bool) or not limit >= 0:
        raise ValueError(f"a limit must be a number that is not negative, not {limit!r}")
    if per is not None and not per > 0:
        raise ValueError(f"per must be a positive number of seconds, not {per!r}")


def window(per: float | None) -> str:
    return f" in {per:g} seconds" if per else ""
