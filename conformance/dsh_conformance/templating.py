"""Renders the files in templates/. Values in HTML and SVG are escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape


def render_template(name: str, /, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("dsh_conformance"),
        autoescape=select_autoescape(["html", "svg"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(name).render(values)
