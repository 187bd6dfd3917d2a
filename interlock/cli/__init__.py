"""The `interlock` command."""


def main() -> None:
    from .app import run

    run()
