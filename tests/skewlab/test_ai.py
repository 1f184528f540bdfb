import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from loopback import serve
from skewlab import ai

ASK = """
import sys
from IPython import InteractiveShell
shell = InteractiveShell.instance()
shell.register_magic_function(__import__("skewlab.ai").ai.ai, "line_cell")
assert "litellm" not in sys.modules
print(shell.run_cell_magic("ai", "", "What is kappa?").data)
"""


@pytest.fixture
def model(monkeypatch):
    """A simulated language model. Gives the list of requests that it has had."""
    asked = []

    def reply(path, body):
        asked.append((path, json.loads(body)))
        message = {"role": "assistant", "content": "Agreement beyond chance."}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        return (
            200,
            "application/json",
            json.dumps({"id": "1", "model": "tutor", "choices": choices}),
        )

    with serve(reply) as address:
        monkeypatch.setenv("SKEWLAB_AI_MODEL", "openai/tutor")
        monkeypatch.setenv("SKEWLAB_AI_BASE_URL", f"{address}/v1")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("NBGRADER_EXECUTION", raising=False)
        yield asked


@pytest.mark.skipif(not find_spec("jupyter_ai_magic_commands"), reason="needs the `ai` extra")
def test_a_prompt_reaches_the_courses_model(model, tmp_path):
    environment = {**os.environ, "HOME": str(tmp_path)}
    environment.pop("OPENAI_API_KEY", None)
    done = subprocess.run(
        [sys.executable, "-c", ASK], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("Agreement beyond chance.\n", "")
    [(path, request)] = model
    assert (path, request["model"]) == ("/v1/chat/completions", "tutor")
    assert request["messages"] == [{"role": "user", "content": "What is kappa?"}]


@pytest.mark.parametrize("mode", ["autograde", "validate"])
def test_it_never_runs_in_grading_or_validate(model, mode, monkeypatch, capsys):
    monkeypatch.setenv("NBGRADER_EXECUTION", mode)
    assert ai.ai("", "What is kappa?") is None
    assert (model, capsys.readouterr()) == ([], ("", ""))


@pytest.mark.parametrize("lacking", ["model", "extra"])
def test_without_a_model_or_the_extra_it_says_one_quiet_line(model, lacking, monkeypatch, capsys):
    if lacking == "model":
        monkeypatch.delenv("SKEWLAB_AI_MODEL")
    else:
        monkeypatch.setitem(sys.modules, "jupyter_ai_magic_commands", None)
    ai.ai("", "What is kappa?")
    out, err = capsys.readouterr()
    assert out.startswith("Optional prompt skipped")
    assert (out.count("\n"), err, model) == (1, "", [])
