"""A model as one HTML page that needs no network. The files in `page/` present `report_data`."""

import html
import json
from importlib.resources import files
from string import Template

from diskcarm.errors import InputError
from diskcarm.export.report_data import report_data
from diskcarm.model import Model
from diskcarm.model.evaluation import Evaluation


def to_html(model: Model, evaluation: Evaluation | None = None) -> str:
    try:
        from plotly.offline import get_plotlyjs
    except ImportError as error:
        raise InputError("a report needs plotly; run `pip install 'diskcarm[report]'`") from error
    data = json.dumps(report_data(model, evaluation), separators=(",", ":"), allow_nan=False)
    return Template(_asset("report.html")).substitute(
        title=html.escape(model.name),
        style=_asset("report.css"),
        data=data.replace("<", "\\u003c"),  # so that no value can end the script element
        plotly=get_plotlyjs(),
        script="\n".join(map(_asset, ["common.js", "table.js", "charts.js"])),
    )


def _asset(name: str) -> str:
    return (files("diskcarm.export") / "page" / name).read_text(encoding="utf-8")
