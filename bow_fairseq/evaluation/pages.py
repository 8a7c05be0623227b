"""Writing self-contained HTML pages, in which users' text stays text."""

from pathlib import Path
from typing import Any

import jinja2

from ..files.writing import writing


def write_page(path: Path, template: str, **content: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with writing(path) as page:
        page.write(environment.get_template(template).render(**content))
