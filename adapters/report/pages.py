"""Fill in the report's templates. Every value is escaped for the page that it lands in."""

import re
from importlib.metadata import version
from importlib.resources import files

import jinja2

from ...domain.review.text import split_lines
from ...domain.study import formatting
from ...domain.study.commentary import Commentary
from ...domain.study.design import Study
from ...domain.study.summary import Summary
from ...domain.text import one_line
from .charts import charts


def render(page: str, study: Study, summary: Summary, commentary: Commentary | None) -> str:
    is_html = page.endswith(".html")
    environment = jinja2.Environment(
        autoescape=is_html,
        finalize=None if is_html else _as_markdown_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    template = (files(__package__) / f"{page}.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        study=study,
        summary=summary,
        commentary=commentary,
        formatting=formatting,
        charts=charts(summary) if is_html else {},
        labels=len(formatting.cell_labels(summary)[0]),
        found=formatting.other_findings(summary),
        splits=[*split_lines(summary.by)],
        strategies={
            arm.strategy: arm.model_options.strategy for arm in study.arms if arm.strategy != "none"
        },
        version=version("warcoach"),
    )


def _as_markdown_text(value: object) -> str:
    text = one_line(str(value)).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|#~$])", r"\\\1", text)
