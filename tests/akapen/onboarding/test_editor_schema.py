import json

import pytest
from jsonschema import Draft202012Validator

import akapen
from akapen import plugins
from akapen.onboarding.editor_schema import settings_schema
from akapen.settings_yaml import parse


@pytest.mark.parametrize("template", plugins.names("template"))
def test_every_new_project_points_to_a_schema_that_accepts_it(template, tmp_path):
    text = (akapen.init(tmp_path, template) / "akapen.yaml").read_text(encoding="utf-8")
    name = text.splitlines()[0].removeprefix("# yaml-language-server: $schema=")
    schema = json.loads((tmp_path / name).read_text(encoding="utf-8"))
    assert list(Draft202012Validator(schema).iter_errors(parse(text)[1])) == []


def test_the_schema_finds_what_akapen_would_refuse(desk):
    schema = settings_schema()
    Draft202012Validator.check_schema(schema)
    accepts = Draft202012Validator(schema).is_valid
    assert accepts(desk.settings)
    for wrong in (
        {"lokced": []},
        {"checks": [{"type": "equal"}]},
        {"checks": [{"type": "equals", "pattern": "a"}]},
        {"checks": [{"type": "regex"}]},
        {"models": {"task": {"name": "m", "api_key": "k"}}},
    ):
        assert not accepts(desk.settings | wrong), wrong


def test_an_older_project_gets_the_schema_on_request(desk, akapen_cli):
    assert akapen_cli("schema", desk).status == 0
    assert json.loads((desk.folder / "akapen.schema.json").read_text(encoding="utf-8")) == settings_schema()
