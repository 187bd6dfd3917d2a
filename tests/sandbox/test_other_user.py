"""Root and an ordinary user are confined by different means, so the tests run again as whichever this is not."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
NOBODY = 65534


def as_nobody():
    """Python or the project may lie in a private home, which is replaced by a folder that holds only them."""
    needed = sorted({Path(path).resolve() for path in (sys.prefix, sys.base_prefix, HERE.parent.parent)})
    private = sorted({folder for path in needed for folder in path.parents if not folder.stat().st_mode & 1})
    covers = [word for folder in private for word in ("--tmpfs", folder)]
    ways = [word for path in needed for folder in reversed(path.parents) for word in ("--dir", folder)]
    binds = [word for path in needed for word in ("--ro-bind", path, path)]
    return [*covers, *ways, *binds, "setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def test_as_the_other_user(bubblewrap):
    # An ordinary user can be root only in a namespace of its own.
    become = as_nobody() if os.geteuid() == 0 else "--unshare-user --uid 0 --gid 0 --cap-add ALL".split()
    files = [HERE / f"test_{name}.py" for name in ("files", "network", "processes")]
    script = 'id -u && exec "$@"'
    line = ["bwrap", "--dev-bind", "/", "/", "--perms", "1777", "--tmpfs", "/tmp", *become, "sh", "-c", script, "sh"]
    line += [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "asyncio", *files]
    environment = {"PATH": os.environ["PATH"], "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(line, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.split()[0] == str(NOBODY if os.geteuid() == 0 else 0)
    assert "skipped" not in done.stdout
