"""What is asked of the hub, and that neither library reports on its use."""

import os
import re
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from slda_fast._wording import sentence_encoder

VARIABLES = "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"


@pytest.fixture
def libraries(monkeypatch, tmp_path):
    """Stand-ins, which record the environment in which each was first imported."""
    (tmp_path / "file").write_bytes(b"network")
    found = SimpleNamespace(
        hub=Mock(**{"hf_hub_download.return_value": tmp_path / "file"}),
        constants=SimpleNamespace(HF_HUB_DISABLE_TELEMETRY=False),
        runtime=Mock(),
        environments={},
    )
    modules = {
        "huggingface_hub": found.hub,
        "huggingface_hub.constants": found.constants,
        "onnxruntime": found.runtime,
        "tokenizers": Mock(),
    }

    def import_extra(name, _extra):
        found.environments.setdefault(name, dict(os.environ))
        return modules[name]

    monkeypatch.setattr(sentence_encoder, "import_extra", import_extra)
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if k not in VARIABLES})
    return found


def load(name):
    return sentence_encoder.load_encoder.__wrapped__(name, 1)


@pytest.mark.parametrize("setting", [None, "0"])
def test_telemetry_is_off_unless_the_user_has_set_it(libraries, setting):
    if setting:
        os.environ.update(dict.fromkeys(VARIABLES, setting))
    load("all-MiniLM-L6-v2")
    for name, variable in zip(["onnxruntime", "huggingface_hub"], VARIABLES, strict=True):
        assert libraries.environments[name][variable] == (setting or "1")
    assert libraries.runtime.disable_telemetry_events.called == (setting is None)
    assert (setting is None) == libraries.constants.HF_HUB_DISABLE_TELEMETRY


@pytest.mark.parametrize(
    ("name", "model", "revision"),
    [
        ("all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2", "[0-9a-f]{40}"),
        ("sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2", "[0-9a-f]{40}"),
        ("all-MiniLM-L6-v2@main", "Xenova/all-MiniLM-L6-v2", "main"),
        ("team/encoder@abc123", "team/encoder", "abc123"),
        ("team/encoder", "team/encoder", "None"),
    ],
)
def test_both_files_come_from_one_revision(libraries, name, model, revision):
    load(name)
    calls = libraries.hub.hf_hub_download.call_args_list
    assert [call.args[0] for call in calls] == [model] * 2
    assert all(re.fullmatch(revision, str(call.kwargs["revision"])) for call in calls)


def test_weights_in_another_file_are_fetched_too(libraries, tmp_path):
    entry = b"j\x1b\n\x08location\x12\x0fmodel.onnx_dataj\x0b\n\x06offset\x12\x010"
    (tmp_path / "file").write_bytes(entry * 2)
    load("team/encoder")
    files = [call.args[1] for call in libraries.hub.hf_hub_download.call_args_list]
    assert files == ["tokenizer.json", "onnx/model.onnx", "onnx/model.onnx_data"]


@pytest.mark.parametrize("name", ["encodr", "./encodr", "/opt/encodr", "a/b/c", "models/encodr"])
def test_a_mistyped_folder_is_not_sent_to_the_hub(libraries, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    with pytest.raises(ValueError, match="is no file or folder"):
        load(name)
    assert not libraries.hub.hf_hub_download.called


def test_a_damaged_encoder_gets_a_message(libraries):
    libraries.runtime.InferenceSession.side_effect = Exception("no model.onnx_data")
    with pytest.raises(ValueError, match=r"lacks a file: no model\.onnx_data"):
        load("team/encoder")
