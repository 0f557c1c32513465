"""The demo, outside the checkout, from a wheel and from a git URL."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_installed_demo_runs(route, encoder, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "dist", "__pycache__"))
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if route == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, source], check=True, capture_output=True)
        package = next(tmp_path.glob("*.whl"))
    else:
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "test", "--no-gpg-sign"]):
            subprocess.run([*git, *step], check=True)
        package = f"git+{source.as_uri()}"
    venv.create(home := tmp_path / "venv")
    subprocess.run([*pip, "--python", home / "bin" / "python", "install", "--no-deps", package], check=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(source)

    command = [home / "bin" / "neighbor-tagger", "demo", *(["--encoder", encoder()] if route == "git" else [])]
    printed = subprocess.run(command, cwd=home, capture_output=True, text=True, check=True).stdout
    assert "copied from" in printed
    assert str(packages) in printed
    assert route == "git" or "[laksa](dish)" in printed
    assert not {"setup.py", "tests"} & {path.name for path in (packages / "neighbor_tagger").iterdir()}
