"""Writing self-contained HTML pages, in which users' text stays text."""

from pathlib import Path
from typing import Any

import jinja2

from ..atomic import replacing


def write_page(path: Path, template: str, **content: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with replacing(path) as draft:
        page = environment.get_template(template).render(**content)
        draft.write_text(page, "utf-8", errors="replace")  # file names need not be Unicode
