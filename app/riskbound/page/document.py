"""Inlines markup, styles, scripts and data into one HTML document.

The report must be self-contained. So is the page, because a relative URL would break
under a path prefix that is opened without its trailing slash.
"""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template
from typing import Any

from riskbound.metrics import METRICS
from riskbound.page.bundling import bundle_modules

_ASSET_ROOT = Path(__file__).parent
_BASE_DIRECTIVES = (
    "default-src 'none'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
)


def build_document(
    name: str, styles: Iterable[str], data: dict[str, Any], directives: Sequence[str] = ()
) -> tuple[str, str]:
    """Return the HTML and its Content-Security-Policy. `data` is embedded for script `name`."""
    style = "\n".join(_read_asset("styles", f"{stem}.css") for stem in styles)
    script = bundle_modules(_ASSET_ROOT / "scripts" / f"{name}.js")
    policy = "; ".join(
        [
            *_BASE_DIRECTIVES,
            f"style-src {_compute_csp_hash(style)}",
            f"script-src {_compute_csp_hash(script)}",
            *directives,
        ]
    )
    html = Template(_read_asset("markup", "document.html")).substitute(
        policy=policy,
        style=style,
        body=_read_asset("markup", f"{name}.html"),
        # Only "<" can end a script element, and in JSON it occurs only inside strings.
        data=json.dumps(data | {"metrics": _describe_metrics()}).replace("<", "\\u003c"),
        script=script,
    )
    return html, policy


def _describe_metrics() -> dict[str, dict[str, Any]]:
    return {
        name: {
            "metricLabel": metric.display_name,
            "description": metric.description,
            "options": list(metric.model_fields),
            "direction": "scores" if metric.higher_is_better else "losses",
            "requiresRange": metric.requires_range,
        }
        for name, metric in METRICS.items()
    }


def _read_asset(directory: str, name: str) -> str:
    return (_ASSET_ROOT / directory / name).read_text(encoding="utf-8")


def _compute_csp_hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
