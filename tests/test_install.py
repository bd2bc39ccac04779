"""The package as a user gets it: outside the checkout, with no extras."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.ec_support.test_bot import careless

ROOT = Path(__file__).parents[1]


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_init_and_optimize_run_from_an_installed_package(tmp_path, serve, source):
    if not (shutil.which("uv") and shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("needs uv, git and a git checkout")
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run("uv", "build", "--wheel", "--out-dir", tmp_path, cwd=ROOT)
        [package] = tmp_path.glob("*.whl")
    run("uv", "venv", "env", cwd=tmp_path)
    run("uv", "pip", "install", "--python", "env", package, cwd=tmp_path)
    akapen = tmp_path / "env/bin/akapen"
    run(akapen, "init", "shop", "--template", "ec-ja", cwd=tmp_path)
    with (tmp_path / "shop/akapen.yaml").open("a") as settings:
        settings.write(f"models: {json.dumps({'task': serve(careless).model()})}\n")
    (tmp_path / "shop/metrics.py").write_text("raise SystemExit('a user file was imported by its name')")
    result = json.loads(run(akapen, "optimize", "--max-rollouts", 60, "--json", cwd=tmp_path / "shop"))
    assert result["cases"] == 100 and "# 返金ポリシー" in result["prompt"]
