import json
import signal
import subprocess
from pathlib import Path

import pytest

import bilevel


@pytest.fixture(autouse=True, scope="session")
def hear_ctrl_c():
    """A shell starts its background jobs with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def program():
    """Runs `bilevel solve` of the same build, and gives its last run."""
    path = Path(bilevel.__file__).parents[2] / "bilevel"
    if not path.is_file():
        pytest.skip("the program is not built beside the package")

    def solve(*arguments):
        line = [path, "solve", "--json", *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1]) | {"messages": done.stderr}

    return solve
