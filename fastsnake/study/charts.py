"""A report's plots, through Matplotlib."""

import io
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastsnake._extras import extra
from fastsnake.io.shapes.outline import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
_MARKERS = "osD^vP"


class Picture(NamedTuple):
    content: bytes
    media_type: str
    caption: str


def require_matplotlib() -> Any:
    return extra("matplotlib.figure", "a study's report")


def _text(text: object) -> str:
    return printable(str(text)).replace("$", r"\$")  # or it would be set as mathematics


def chart(
    series: Mapping[str, Sequence[tuple[Any, ...]]], across: str, up: str, log: str = "", title: str = ""
) -> Picture:
    """Each series is (x, y), or (x, y, low, high). x is a number, or a group's name."""
    ax, handles = _axes(4), []
    groups = list(
        dict.fromkeys(point[0] for points in series.values() for point in points if isinstance(point[0], str))
    )
    for index, (points, colour, marker) in enumerate(
        zip(series.values(), itertools.cycle(_COLOURS), itertools.cycle(_MARKERS))
    ):
        dodge = 0.5 * ((index + 0.5) / len(series) - 0.5)
        places = [groups.index(point[0]) + dodge if groups else point[0] for point in points]
        values = np.array([point[1:] for point in points] or np.empty((0, 1))).T
        bars = np.abs(values[1:] - values[0]) if len(values) > 1 else None
        handles.append(
            ax.errorbar(
                places,
                values[0],
                bars,
                color=colour,
                marker=marker,
                markersize=5,
                linewidth=1,
                linestyle="" if groups else "-",
            )
        )
    if groups:
        ax.set_xticks(range(len(groups)), list(map(_text, groups)), rotation=30, horizontalalignment="right")
    is_empty = not any(series.values())
    ax.set(xlabel=across, ylabel=up, title=title, **{f"{axis}scale": "log" for axis in log if not is_empty})
    ax.figure.legend(
        handles, list(map(_text, series)), loc="outside lower center", ncols=2, frameon=False, fontsize="small"
    )
    return _rendered(ax, f"{up} against {across.lower() or 'group'}")


def forest(spans: Mapping[str, tuple[float, float, float]], label: str) -> Picture:
    ax, (means, *ends) = _axes(1 + 0.35 * len(spans)), np.transpose(list(spans.values()))
    ax.errorbar(means, range(len(spans)), xerr=np.abs(np.array(ends) - means), fmt="o", color=_COLOURS[0])
    ax.axvline(0, color="grey", linewidth=1)
    ax.set_yticks(range(len(spans)), list(map(_text, spans)))
    ax.set(xlabel=_text(label), ylim=(len(spans) - 0.5, -0.5))
    return _rendered(ax, label)


def _axes(height: float) -> Any:
    ax = require_matplotlib().Figure((5.6, height), layout="constrained").subplots()
    ax.grid(color="#e8e8e8")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _rendered(ax: Any, caption: str) -> Picture:
    ax.figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None})
    return Picture(file.getvalue(), "image/svg+xml", caption)
