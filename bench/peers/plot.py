"""Draws test score against fit time. `python -m bench.peers.plot JSON IMAGE` redraws a run."""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

OURS, PEERS = "#0b62c4", "#5f6670"
# Where a label may go, best first: its offset in points, and how it is aligned there.
PLACES = [
    ((7, 0), "left", "center"),
    ((-7, 0), "right", "center"),
    ((0, 6), "center", "bottom"),
    ((0, -6), "center", "top"),
    ((5, 5), "left", "bottom"),
    ((5, -5), "left", "top"),
    ((-5, 5), "right", "bottom"),
    ((-5, -5), "right", "top"),
    ((0, 16), "center", "bottom"),
    ((0, -16), "center", "top"),
]


def draw(run: dict[str, Any]) -> Figure:
    """One labelled point for each system that reached a score."""
    figure = Figure(figsize=(7, 4), dpi=130, layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.subplots()
    axes.set(xscale="log", xlabel="Fit time on one thread (seconds)")
    axes.set_ylabel(f"Test {run['score_name']}")
    axes.set_title(f"{run['corpus']}, {run['n_topics']} topics", loc="left", parse_math=False)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8eaed")
    axes.margins(x=0.18, y=0.1)

    points = [
        (result["label"], (result["fit_seconds"], result["score"]), result["ours"])
        for result in run["results"].values()
        if "score" in result
    ]
    for _, point, ours in points:
        axes.plot(*point, "o" if ours else "s", color=OURS if ours else PEERS, markersize=6)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    taken = [line.get_window_extent() for line in axes.lines]
    # From the top down, so that the highest of a cluster can take the space above it.
    for label, point, ours in sorted(points, key=lambda item: -item[1][1]):
        taken.append(_place_label(axes, label, point, OURS if ours else PEERS, taken))
    return figure


def _place_label(
    axes: Axes, text: str, point: tuple[float, float], color: str, taken: list[Bbox]
) -> Bbox:
    """Write the label where it covers least, and return the space that it takes."""
    label = axes.annotate(text, point, (0, 0), textcoords="offset points", color=color, size=9)

    def move(place: Any) -> Bbox:
        offset, horizontal, vertical = place
        label.set(position=offset, horizontalalignment=horizontal, verticalalignment=vertical)
        return label.get_window_extent()

    def clashes(place: Any) -> int:
        box = move(place)
        return box.padded(1).count_overlaps(taken) + 4 - axes.bbox.count_contains(box.corners())

    return move(min(PLACES, key=clashes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.peers.plot", description=__doc__)
    parser.add_argument("json", type=Path, help="results written by bench.peers --json")
    parser.add_argument("image", type=Path)
    arguments = parser.parse_args()
    draw(json.loads(arguments.json.read_bytes())["runs"][0]).savefig(arguments.image)
