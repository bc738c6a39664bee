"""The tests run on an installed wheel."""

import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import opdock

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture(autouse=True)
def only_standard_plugins():
    yield
    for plugin in opdock.plugins():
        if plugin.path is None or not plugin.path.is_relative_to(opdock.prefix):
            opdock.unload_plugin(plugin)


@pytest.fixture(scope="session")
def digits():
    return EXAMPLES / "digits"


@pytest.fixture(scope="session")
def soft_clip(tmp_path_factory):
    """The example's plugin, built with the wheel's headers, and with no fmt to be found."""
    folder = tmp_path_factory.mktemp("soft_clip")
    subprocess.run(["cmake", "-S", EXAMPLES / "soft_clip", "-B", folder, "-G", "Ninja",
                    f"-DCMAKE_PREFIX_PATH={opdock.prefix}", "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON"],
                   check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    return folder / "libacme.so"


@pytest.fixture
def in_new_process():
    """Runs a script that must exit cleanly, and gives what it prints."""
    def run(script, *arguments, stdin=b""):
        source = "import sys, numpy as np, opdock, sketch\n" + textwrap.dedent(script)
        done = subprocess.run([sys.executable, "-c", source, *arguments], cwd=HERE, input=stdin,
                              capture_output=True, timeout=300)
        assert (done.returncode, done.stderr.decode()) == (0, "")
        return done.stdout.decode().strip()
    return run
