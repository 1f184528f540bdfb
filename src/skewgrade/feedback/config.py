"""The settings by which nbgrader shows and releases our pages."""

from traitlets.config import Config

from skewgrade import templates


def configure(config: Config) -> None:
    # Formgrader fixes its template's name and base folders, but leaves us these two.
    config.HTMLExporter.template_file = "formgrader.html.j2"
    config.HTMLExporter.extra_template_paths = [str(templates.FOLDER)]
    config.ExchangeFactory.release_feedback = "skewgrade.feedback.release.ReleaseFeedback"
