"""Release 0.2.0's models predict as they did, and its programs get the same names and keys."""

import pytest

from slda_fast import load
from slda_fast._cli import build_parser
from tests.released import program, program_0_2
from tests.released.compare import assert_same_form, assert_same_values, recorded
from tests.released.program_0_2 import FOLDER

MODELS, COMMANDS, STEPS = (recorded(name, FOLDER) for name in ("models", "commands", "steps"))


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program_0_2.copy_files()


@pytest.mark.parametrize("name", program_0_2.MODELS)
def test_a_model_keeps_its_predictions_shares_and_names(name):
    assert_same_values(program_0_2.saved_model_results(name, MODELS["texts"]), MODELS[name])


@pytest.mark.parametrize("name", program_0_2.MODELS)
def test_it_keeps_them_when_saved_again(name):
    load(f"{name}.slda").save("again.slda")
    model = load("again.slda")
    assert_same_values(program.outputs(model, MODELS["texts"]), MODELS[name]["outputs"])
    assert list(model.topic_names()) == MODELS[name]["topic_names"]


@pytest.mark.parametrize("command", program_0_2.COMMANDS_WITH_FIXED_RESULTS)
def test_a_command_gives_the_same_results(command):
    assert_same_values(program.command_results(command), COMMANDS[command])


@pytest.mark.parametrize("command", program_0_2.COMMANDS_WITH_FIXED_KEYS)
def test_a_command_gives_the_same_keys(command):
    theirs = COMMANDS[command]
    if command.startswith("fit"):
        theirs["json"]["holdout"].pop("tfidf_score", None)  # plain_tfidf replaces it
    assert_same_form(program.command_results(command), theirs)


@pytest.mark.parametrize("name", program_0_2.STEPS)
def test_a_step_in_python_gives_the_same_keys_and_columns(name):
    assert_same_form(program_0_2.STEPS[name](), STEPS[name])


def test_every_flag_is_still_taken():
    parsers = build_parser()._subparsers._group_actions[0].choices
    for command, flags in recorded("flags", FOLDER).items():
        assert not set(flags) - parsers[command]._option_string_actions.keys(), command
