"""Figure 6 of the MFSC paper, from what the inspect jobs wrote."""

import numpy as np
import pandas as pd

from viewrl.analysis.figures.style import Drawing, new_figure
from viewrl.analysis.scores.evidence import Evidence
from viewrl.runs.derived import derived

_COLUMNS = ["label", "task", "seed", "step", "view", "share_of_top_pixels", "peak_row", "peak_column"]


def gradcam(evidence: Evidence) -> Drawing:
    """A row for each arm and task, of its first seed; in it, a block for each moment; in that, a row for each view."""
    firsts = evidence.first_runs("gradcam")
    caption = (
        "Each view, its Grad-CAM of the bisimulation loss, and the 5% of all views' pixels with the largest gradient."
    )
    figure, numbers = new_figure(7, 3.6 * max(1, len(firsts)), evidence.experiment.scale, caption), []
    rows = figure.subfigures(max(1, len(firsts)), squeeze=False)[:, 0]
    for ((label, task), run), row in zip(firsts.items(), rows, strict=False):
        if not (path := derived(evidence.study.folders[run.id], "gradcam")).exists():
            row.suptitle(f"{label} on {task}, seed {run.seed}: missing")
            continue
        with np.load(path) as file:
            moments = list(zip(*(file[name] for name in ("steps", "frames", "heat", "top")), strict=True))
        for (step, frames, heats, tops), block in zip(
            moments, row.subfigures(1, len(moments), squeeze=False)[0], strict=True
        ):
            block.suptitle(f"{label}, {task}, step {step}", fontsize="medium")
            grid = block.subplots(len(frames), 3, squeeze=False)
            for view, (frame, heat, top, cells) in enumerate(zip(frames, heats, tops, grid, strict=True), 1):
                for axes, image in zip(cells, (frame, frame, 255 * top[..., None].astype(np.uint8)), strict=True):
                    axes.imshow(np.broadcast_to(image, (*image.shape[:2], 3)))
                    axes.set(xticks=[], yticks=[])
                cells[1].imshow(heat, cmap="inferno", alpha=0.6, vmin=0, vmax=1)
                cells[0].set_ylabel(f"View {view}")
                share, peak = top.sum() / max(1, tops.sum()), np.unravel_index(heat.argmax(), heat.shape)
                numbers.append([label, task, run.seed, step, view, share, *peak])
    return Drawing(figure, pd.DataFrame(numbers, columns=_COLUMNS))
