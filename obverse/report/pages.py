"""Self-contained HTML pages. Every value is escaped, and nothing is fetched when one is opened."""

from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from obverse.language.edits import mark_edits
from obverse.report.excerpts import label_text

# Every page extends base.html, which includes style.css.
_ENVIRONMENT = Environment(
    loader=ChoiceLoader([PackageLoader("obverse.report", "."), PackageLoader("obverse", ".")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    """Fill a `template` with `values`. Its path starts at this package, or at `obverse`."""
    return _ENVIRONMENT.get_template(template).render(
        mark_edits=mark_edits, label_text=label_text, **values
    )
