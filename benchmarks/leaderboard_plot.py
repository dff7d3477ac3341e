"""The leaderboard's picture."""

from leaderboard_board import OURS, entries, readers
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from twagents.report import plot_style as style
from twagents.report.wording import share

PANELS = {"small": "house-1 small: game play", "locomo": "LoCoMo: conversations"}
CONTROLS = ("oracle_memory", "recent")


def plot() -> Figure:
    shown = [entry for entry in entries() if not entry.control or entry.label in CONTROLS]
    notes = [
        "Mean over budgets of 128, 512 and 2,048 tokens, with 95% intervals. No language model: "
        "libraries run without their extraction, and nobody answers the questions. "
        f"{OURS} was tuned on other histories of both kinds. "
        f"Read by version {readers(shown)} of the exact reader."
    ]
    legend = [Line2D([], [], label="fresh seed", marker="D", markersize=4, color=style.INK, ls="")]
    title = "Questions whose evidence the memory recalled"
    figure = style.new_figure(title, 0.3 * len(shown) + 0.5, notes, legend)
    for axes, (data, heading) in zip(style.panels(figure, 2), PANELS.items(), strict=True):
        for row, entry in enumerate(shown):
            if data not in entry.stored:
                axes.text(0.02, row, "not run", va="center", fontsize=8.5)
                continue
            score = entry.score(data)
            mean, low, high = score[:3]
            colour = "#cccccc" if entry.control else "#E69F00" if entry.label == OURS else "#56B4E9"
            axes.barh(row, mean, height=0.66, color=colour)
            if score.unclear:
                low, high = mean, mean + score.unknown
            axes.hlines(row, low, high, color=style.INK, lw=1)
            if data == "small" and "fresh" in entry.stored:
                axes.plot(entry.score("fresh").mean, row + 0.22, "D", ms=3, color=style.INK)
            text = share(score, interval=False)
            axes.text(0.02 if mean > 0.3 else high + 0.03, row, text, va="center", fontsize=8.5)
        names = [
            style.label(f"{entry.label} ({entry.note})" if entry.note else entry.label, 46)
            for entry in shown
        ]
        axes.set_yticks(range(len(shown)), names if data == "small" else [""] * len(shown))
        axes.set_ylim(len(shown) - 0.4, -0.6)
        style.tidy(axes, "x", heading)
    return figure
