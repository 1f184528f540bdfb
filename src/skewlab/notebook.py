"""Setting a notebook up: its plots and the `%%ai` magic."""

import os
from typing import Any

from IPython.core.getipython import get_ipython

from skewlab import ai, plots


def interactive() -> bool:
    """Whether a person is running this notebook, rather than Validate or the grader."""
    return not os.environ.get("NBGRADER_EXECUTION") and hasattr(get_ipython(), "kernel")


def setup_notebook() -> None:
    """Choose how plots are shown, give them the course's style, and provide `%%ai`."""
    if shell := get_ipython():
        shell.register_magic_function(ai.ai, "line_cell")
        if interactive():
            shell.run_line_magic("matplotlib", "widget")
        else:
            # A widget leaves no picture behind for formgrader or the feedback.
            from matplotlib_inline.config import InlineBackend

            # Cropping, the default, draws each figure twice. `plots.figure` needs none.
            inline: Any = InlineBackend.instance(parent=shell)
            inline.print_figure_kwargs = {"bbox_inches": None}
            if hasattr(shell, "kernel"):  # Our grader's shell has none, and is inline already.
                shell.run_line_magic("matplotlib", "inline")
    plots.use_style()
