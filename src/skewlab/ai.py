"""The `%%ai` magic: Jupyter AI's own, loaded at first use and pointed at the course's model."""

import contextlib
import functools
import io
import os
from importlib.util import find_spec
from typing import Any

from IPython.core.getipython import get_ipython

_ALIAS = "course"


def ai(line: str, cell: str | None = None) -> Any:
    """Send the text below `%%ai` to the course's language model, and show its reply."""
    if os.environ.get("NBGRADER_EXECUTION"):
        return None
    model = os.environ.get("SKEWLAB_AI_MODEL", "").strip()
    if not model:
        print("Optional prompt skipped: no AI model is set up for this course.")
        return None
    if not find_spec("jupyter_ai_magic_commands"):
        print("Optional prompt skipped: jupyter-ai-magic-commands is not installed.")
        return None
    magics = _load(model, os.environ.get("SKEWLAB_AI_BASE_URL", "").strip() or None)
    return magics.ai(line) if cell is None else magics.ai(f"{_ALIAS} {line}", cell)


@functools.cache
def _load(model: str, base_url: str | None) -> Any:
    """This takes seconds and much memory, which only a student who asks a question should pay."""
    # Otherwise LiteLLM fetches a price list from the internet as it is imported.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    if base_url:  # The client insists on a key, even for a server that needs none.
        os.environ.setdefault("OPENAI_API_KEY", "none")
    # It warns about its own packaging, and asks for a .env file that the course does not use.
    with contextlib.redirect_stderr(io.StringIO()):
        from jupyter_ai_magic_commands.magics import AiMagics

        magics = AiMagics(get_ipython())
    magics.aliases[_ALIAS] = {"target": model, "api_base": base_url, "api_key_name": None}
    return magics
