"""Where PyTensor keeps what it has compiled."""

import atexit
import os
import shutil
import sys
import tempfile


def require_cache() -> None:
    """PyTensor fails on import if it cannot write in the home folder; give it a temporary one."""
    flags, usual = os.environ.get("PYTENSOR_FLAGS", ""), os.path.expanduser("~/.pytensor")
    folder = usual if os.path.isdir(usual) else os.path.dirname(usual)
    if "pytensor" in sys.modules or "compiledir" in flags or os.access(folder, os.W_OK):
        return
    scratch = tempfile.mkdtemp(prefix="bayes-smooth-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={scratch},{flags}"
