"""Install the package as a user would, outside the checkout, and run each extra's main job: `make test-installs`.

It downloads packages, so `make test` does not collect it. No constraints apply: a user gets the newest versions.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.services import SERVICES, unavailable

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
UV = [sys.executable, "-m", "uv"]
# Read at import, with the real home: the installers need their settings and caches. The jobs get an empty one.
INSTALLER_ENVIRONMENT = dict(os.environ)
EXTRAS = ["langchain", "llamaindex", "postgres", "openai"]

# Each pair of installer, source and Python occurs, and each extra is installed alone on both Pythons.
CASES = [
    ("pip", "wheel", "3.11", ""),
    ("pip", "git", "3.13", "all"),
    ("uv", "git", "3.11", "all"),
    ("uv", "wheel", "3.13", ""),
    *(("uv", "wheel", version, extra) for version in ("3.11", "3.13") for extra in EXTRAS),
]

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])


def run(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def find_python(version):
    if sys.version.startswith(f"{version}."):
        return sys.executable
    path = os.pathsep.join([str(SERVICES / f"python{version.replace('.', '')}" / "bin"), os.environ["PATH"]])
    return shutil.which(f"python{version}", path=path) or unavailable(f"Python {version} is not installed")


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    # The wheel is built from the source archive, so a file missing from either shows.
    run(*UV, "build", "--quiet", "--python", sys.executable, "--out-dir", folder, ROOT, env=INSTALLER_ENVIRONMENT)
    return {"wheel": next(folder.glob("*.whl")).as_uri(), "git": f"git+{ROOT.as_uri()}"}


@pytest.mark.parametrize(("installer", "source", "version", "extra"), CASES)
def test_a_clean_install_does_its_main_job(installer, source, version, extra, sources, tmp_path, request):
    environment = tmp_path / "a clean env"
    python = environment / "bin" / "python"
    run(find_python(version), "-m", "venv", *(["--without-pip"] if installer == "uv" else []), environment)
    install = [*UV, "pip", "install", "--python", python] if installer == "uv" else [python, "-m", "pip", "install"]
    requirement = f"sayso{f'[{extra}]' if extra else ''} @ {sources[source]}"
    run(*install, "--quiet", requirement, env=INSTALLER_ENVIRONMENT, cwd=tmp_path)

    extras = EXTRAS if extra == "all" else [extra] if extra else []
    settings = {**os.environ, "HF_HUB_CACHE": str(request.getfixturevalue("minilm_cache"))}
    if "postgres" in extras:
        settings["DATABASE_URL"] = request.getfixturevalue("postgres_url")
    for name in ("jobs.py", "typed_use.py"):
        shutil.copy(HERE / name, tmp_path)
    assert run(python, "jobs.py", *extras, cwd=tmp_path, env=settings) == "done\n"
    gate = subprocess.run([environment / "bin" / "sayso", "gate"], input=b"All 14 tests pass.", capture_output=True)
    assert (gate.returncode, gate.stderr) == (1, b"")
    if (installer, extra) == ("uv", "all"):
        run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "typed_use.py", cwd=tmp_path)
    shutil.rmtree(environment)
