"""What the wheel brings, and what it needs."""

import re
import subprocess
import sys
import zlib
from importlib import metadata
from pathlib import Path

import opdock
import opdock.onnxruntime

PACKAGE = Path(opdock.prefix)
COMMAND = Path(sys.executable).parent / "opdock"


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_it_is_small():
    files = [file.locate() for file in metadata.files("opdock") if file.suffix != ".pyc"]
    assert sum(len(zlib.compress(file.read_bytes())) + 200 for file in files) < 6_000_000


def test_it_needs_only_numpy_and_the_runtimes():
    assert [re.match(r"\w+", each)[0] for each in metadata.requires("opdock")] == ["numpy"]
    needs = output_of("ldd", PACKAGE / "bin/opdock", *PACKAGE.glob("_core*.so"),
                      *PACKAGE.glob("lib/opdock/*.so"))
    outside = {name for name, path in re.findall(r"(\S+)\.so\S* => (.*)", needs)
               if not path.startswith(str(PACKAGE))}
    assert outside == {"libc", "libm", "libstdc++", "libgcc_s"}


def test_it_names_the_licence_of_each_library_that_it_carries():
    notice = (PACKAGE / "THIRD-PARTY.txt").read_text("utf-8")
    assert all(f" {library}" in notice for library in ("fmt", "minizip", "zlib"))


def test_it_shows_only_the_names_that_it_declares():
    for module in opdock, opdock.onnxruntime:
        shown = {name for name in vars(module) if not name.startswith("_")}
        assert shown - {"onnxruntime"} <= set(module.__all__)


def test_it_brings_the_command(digits, tmp_path):
    assert opdock.__version__ == metadata.version("opdock")
    assert opdock.__version__ in output_of(sys.executable, "-m", "opdock", "--version")
    output_of(COMMAND, "bundle", digits / "model.onnx", tmp_path / "bundle")
    assert "[7 " in output_of(tmp_path / "bundle/bin/opdock", "run", tmp_path / "bundle/model.onnx",
                              "-i", f"images={digits}/images.npy", "-o", "digits")


def test_it_brings_types(tmp_path):
    (tmp_path / "user.py").write_text("import opdock\nopdock.set_threads(opdock.op('tanh').name)\n")
    done = subprocess.run([sys.executable, "-m", "mypy", "user.py"], cwd=tmp_path,
                          capture_output=True, text=True)
    assert 'incompatible type "str"; expected "int"' in done.stdout
    assert "Found 1 error" in done.stdout
