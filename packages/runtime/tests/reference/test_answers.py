"""What SmolLM2 answers: in a chat, in an engine and under a schema."""

import json
import os
import subprocess
import sys

import pytest
from generating import answer_alone, drain, params_for, request_for

from spoke_runtime import Engine, Model, Request, Tokenizer
from spoke_runtime.convert import cache

SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "maxLength": 20},
        "age": {"type": "integer", "minimum": 0, "maximum": 120},
        "pets": {"type": "array", "items": {"enum": ["cat", "dog"]}, "maxItems": 3},
    },
    "required": ["name", "age", "pets"],
    "additionalProperties": False,
}


@pytest.fixture(scope="module")
def model(smollm2):
    return Model(cache.built(smollm2))


def prompt_for(model, question):
    tokenizer = Tokenizer(model)
    text = tokenizer.apply_chat_template([{"role": "user", "content": question}])
    return tokenizer.encode(text).tolist()


def test_the_chat_command_answers_and_remembers(smollm2):
    typed = "What is the capital of France?\nAnd of Italy?\n"
    command = [sys.executable, "-m", "spoke_runtime", "chat", smollm2, "--max-new-tokens", "20"]
    done = subprocess.run(command, input=typed.encode(), capture_output=True, check=True)
    assert 0 < done.stdout.index(b"Paris") < done.stdout.index(b"Rome")


def test_a_prompt_has_the_ids_of_transformers(model, smollm2):
    theirs = pytest.importorskip("transformers").AutoTokenizer.from_pretrained(smollm2)
    question = "Où est  la gare ? 🚂\n"
    expected = theirs.apply_chat_template(
        [{"role": "user", "content": question}], add_generation_prompt=True, return_dict=False
    )
    assert prompt_for(model, question) == expected


def test_requests_get_the_text_they_would_get_alone(model):
    options = {"do_sample": True, "random_seed": 7, "top_p": 0.9, "max_new_tokens": 16}
    prompts = [prompt_for(model, f"Describe {thing}.") for thing in ("rain", "a red bus", "tea")]
    engine, requests = Engine(model), [request_for(model, each, **options) for each in prompts]
    for request in requests:
        engine.add_request(request)
    drain(engine)
    alone = [answer_alone(model, prompt, **options) for prompt in prompts]
    assert [request.get_opaque_data() for request in requests] == alone


def test_sampled_answers_follow_a_schema(model):
    pytest.importorskip("llguidance")
    jsonschema = pytest.importorskip("jsonschema")
    count = 200 if os.environ.get("SPOKE_ALL_TEXT") == "1" else 12
    params = params_for(model, ("json_schema", SCHEMA), do_sample=True, max_new_tokens=400)
    engine, requests = Engine(model), []
    for seed in range(count):
        params.set_search_options(random_seed=seed)
        requests.append(Request(params))
        requests[-1].add_tokens(prompt_for(model, "Describe a person in JSON."))
        requests[-1].set_opaque_data([])
        engine.add_request(requests[-1])
    drain(engine)
    assert {request.get_finish_reason() for request in requests} == {"end"}
    texts = Tokenizer(model).decode_batch([request.get_opaque_data() for request in requests])
    assert len(set(texts)) > count / 2
    for text in texts:
        jsonschema.validate(json.loads(text), SCHEMA)
