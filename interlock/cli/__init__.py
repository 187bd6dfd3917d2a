"""The `interlock` command."""

import sys


def main() -> None:
    args = sys.argv[1:]
    if args[:1] == ["hook"] and args[1:] and args[1] not in ("install", "uninstall") and not {"-h", "--help"} & {*args}:
        from ..hooks.launcher import main as run_hook  # the command line takes longer to load than a hook may run

        run_hook(args[1:])
    from .app import run

    run()
