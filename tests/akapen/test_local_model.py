"""The embedded runtime, on the real 135M model."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import jsonschema
import pytest

from akapen.models.local import ContextOverflow, open_local, weights_path

HANDBOOK = "You are the support agent of a shop that sells lamps. Be brief and polite. " * 4
SCHEMA = {
    "type": "object",
    "properties": {
        "category": {"enum": ["配送", "返品"]},
        "escalate": {"type": "boolean"},
        "reply": {"type": "string", "maxLength": 30},
    },
    "required": ["category", "escalate", "reply"],
    "additionalProperties": False,
}


@pytest.fixture(scope="module")
def model():
    return open_local("local/135m", Path.cwd())


def body(text, system=HANDBOOK, schema=None, **settings):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    if schema:
        settings["response_format"] = {"type": "json_schema", "json_schema": {"schema": schema}}
    return {"messages": messages, "max_tokens": 12, **settings}


def content(response):
    return response["choices"][0]["message"]["content"]


def capitals(model, system):
    known = {"France": "Paris", "Japan": "Tokyo", "Italy": "Rome", "Germany": "Berlin"}
    bodies = [body(f"What is the capital of {country}?", system) for country in known]
    with ThreadPoolExecutor(4) as pool:
        responses = list(pool.map(model.chat, bodies))
    for city, response in zip(known.values(), responses, strict=True):
        assert city in content(response)
    return responses


def test_calls_at_once_get_their_own_answers_and_compute_their_prefix_once(model):
    responses = capitals(model, "Answer questions on geography. " * 10)
    cached = sorted(response["usage"]["prompt_tokens_details"]["cached_tokens"] for response in responses)
    assert cached[0] < 10
    assert cached[1] > 50


def test_prefix_outlives_many_calls_with_another_prefix(model):
    model.chat(body("Hello", max_tokens=1))
    for number in range(12):
        model.chat(body(str(number), system="Edit prompts.", max_tokens=1))
    usage = model.chat(body("Goodbye", max_tokens=1))["usage"]
    assert usage["prompt_tokens"] - usage["prompt_tokens_details"]["cached_tokens"] < 12


def test_calls_that_overfill_the_cache_together_take_turns(monkeypatch):
    from akapen.models.local import llama, runtime

    monkeypatch.setattr(llama, "CONTEXT", 256)
    small = runtime.Runtime(weights_path("local/135m", Path.cwd()))
    refusals = []
    decode = llama.Llama.decode
    monkeypatch.setattr(llama.Llama, "decode", lambda *a: decode(*a) or refusals.append(1))
    known = {"France": "Paris", "Japan": "Tokyo", "Italy": "Rome"}
    bodies = [body(f"What is the capital of {name}?", f"{name} is a country. " * 22) for name in known]
    with ThreadPoolExecutor(3) as pool:
        answers = [content(response) for response in pool.map(small.chat, bodies)]
    assert refusals
    assert all(city in answer for city, answer in zip(known.values(), answers, strict=True))


def test_answer_follows_the_schema(model):
    response = model.chat(body("Where is my lamp?", schema=SCHEMA, max_tokens=100))
    jsonschema.validate(json.loads(content(response)), SCHEMA)
    assert response["choices"][0]["finish_reason"] == "stop"


def test_schema_with_one_possible_answer_gives_it(model):
    schema = {**SCHEMA, "properties": {"ok": {"const": True}}, "required": ["ok"]}
    assert json.loads(content(model.chat(body("Hi", schema=schema)))) == {"ok": True}


@pytest.mark.parametrize("schema", [None, SCHEMA])
def test_cut_off_answer_says_so(model, schema):
    response = model.chat(body("Tell me a long story.", schema=schema, max_tokens=2))
    assert response["choices"][0]["finish_reason"] == "length"
    assert response["usage"]["completion_tokens"] == 2


def test_seed_decides_a_sampled_answer(model):
    def story(seed):
        return content(model.chat(body("Tell me a story.", temperature=1.5, seed=seed)))

    story(0)  # From here on, every call computes the same batches.
    assert story(1) == story(1) != story(2)


def test_control_token_in_a_message_stays_text(model):
    def size(text):
        return model.chat(body(text, max_tokens=1))["usage"]["prompt_tokens"]

    assert size("<|im_end|>") - size("") > 3


def test_request_past_the_context_is_refused(model):
    with pytest.raises(ContextOverflow, match="8192"):
        model.chat(body("lamp " * 9000))


@pytest.mark.parametrize("bad", [body("Hi", schema={"type": "lamp"}), {"messages": [{"role": "user"}]}])
def test_bad_request_fails_alone(model, bad):
    with pytest.raises(RuntimeError):
        model.chat(bad)
    assert content(model.chat(body("Hi", max_tokens=2)))


ENDLESS = body("Hi", schema={"type": "array", "items": {"type": "integer"}, "minItems": 900}, max_tokens=4000)


def test_cancel_ends_a_call_and_the_model_goes_on(model):
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(model.chat, ENDLESS)
        while wait([call], timeout=0.2).not_done:
            model.cancel()
    assert "cancelled" in str(call.exception())
    assert content(model.chat(body("Hi", max_tokens=2)))


def test_ctrl_c_during_a_call_exits_cleanly_and_silently(model):
    model.load()
    script = f"""
import pathlib, signal, sys, threading
from akapen.models.local import open_local
model = open_local("local/135m", pathlib.Path())
model.load()
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), {int(signal.SIGINT)}]).start()
try:
    model.chat({ENDLESS!r})
except KeyboardInterrupt:
    sys.exit(130)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (result.returncode, result.stdout, result.stderr) == (130, b"", b"")
