"""Writing a template as one offline page."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any

from slda_fast._files import StrPath, replacing
from slda_fast._version import __version__


def write_page(path: StrPath, package: str, template: str, **values: Any) -> None:
    """Fill a template of `package` that extends page.html. Every value is escaped."""
    import jinja2

    loaders = [jinja2.PackageLoader(name, ".") for name in (package, __package__)]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = files(__package__).joinpath("search.js").read_text(encoding="utf-8")
    page = environment.get_template(template).render(
        version=__version__,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        **values,
    )
    with replacing(path) as stream:
        stream.write(page.encode(errors="replace"))
