"""Whole runs on a real model. The 135M one is too weak to gain, so these test the plumbing."""

import json
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest

import akapen
from akapen.models.local import weights_path
from tests.support.desk import POLICY, cases, write_cases

KEY = "a-made-up-key"


@pytest.fixture
def small(desk):
    for split, count in {"train": 6, "val": 3, "test": 3}.items():
        write_cases(desk.folder / f"{split}.jsonl", cases(split, count))
    return desk


@pytest.fixture(scope="module")
def llama_server():
    program = shutil.which("llama-server")
    if not program:
        pytest.skip("llama-server is not on the PATH; conda-forge's llama.cpp has it")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = [
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--api-key",
        KEY,
        "-c",
        "4096",
        "-np",
        "1",
        "-t",
        "1",
    ]
    weights = weights_path("local/135m", Path())
    server = subprocess.Popen(
        [program, "-m", weights, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        for _ in range(600):
            assert server.poll() is None, "llama-server ended"
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).close()
                break
            except OSError:
                time.sleep(0.2)
        yield {"name": "openai/smol", "api_base": f"http://127.0.0.1:{port}/v1", "api_key_env": "LLAMA_KEY"}
    finally:
        server.kill()
        server.wait()


@pytest.mark.parametrize("script", ["run_gepa", "run_mipro"])
def test_a_runner_script_completes_on_the_embedded_model(small, script):
    small.set(models={"task": "local/135m"}, max_demos=2)
    command = [sys.executable, "-m", f"optimizers.{script}", small.folder, "--max-rollouts", "20", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert POLICY in result["prompt"] and 3 < result["rollouts"] <= 20
    assert (result["unscored"], result["cost"]) == (0, 0)
    assert result["spend"]["task"]["output_tokens"] > 0


def test_the_demo_runs_on_a_sample_and_says_so(tmp_path, monkeypatch, akapen_cli):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("akapen.demo.SIZES", {"train": 2, "val": 2, "test": 2})
    monkeypatch.setattr("akapen.demo.ROLLOUTS", 6)
    settings = akapen.init("akapen-demo") / "akapen.yaml"
    settings.write_text(settings.read_text().replace("{name: local}", "{name: local/135m, max_tokens: 60}"))
    ran = akapen_cli("demo", "--json")
    assert "sample" in ran.err
    assert ran.json["cases"] == 2 and "# Refund policy" in ran.json["prompt"]


def test_a_real_server_takes_our_request_and_its_schema(small, llama_server, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", KEY)
    small.set(models={"task": llama_server, "reflection": llama_server | {"max_tokens": 20}})
    run = akapen.optimize(small, optimizer="gepa", max_rollouts=9, progress=False)
    assert {each.answer.fields["label"] for each in run.rollouts()} <= {"refund", "delivery", "other"}
    assert run.summary()["unscored"] == 0 and run.spend()["task"]["input_tokens"] > 100


def test_a_real_servers_refusals_are_told_apart(small, llama_server, monkeypatch):
    small.set(models={"task": llama_server})
    monkeypatch.setenv("LLAMA_KEY", "the-wrong-key")
    with pytest.raises(akapen.RunError, match="key was refused"):
        akapen.evaluate(small, progress=False)
    monkeypatch.setenv("LLAMA_KEY", KEY)
    write_cases(small.folder / "val.jsonl", [{"text": "so long " * 5000, "label": "other"}])
    assert "context" in akapen.evaluate(small, progress=False).rollouts()[0].note
