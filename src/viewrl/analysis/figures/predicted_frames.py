"""World models' predicted frames below the real ones, from what the inspect jobs wrote."""

import numpy as np
import pandas as pd

from viewrl.analysis.figures.style import Drawing, new_figure, short
from viewrl.analysis.scores.evidence import Evidence
from viewrl.runs.derived import derived

_COLUMNS = ["label", "task", "seed", "step", "seen", "error", "error_of_last_seen"]
_SHOWN = 10


def predictions(evidence: Evidence) -> Drawing:
    """A strip for each arm and task, of its first seed. The numbers are root mean square errors, in levels of 255."""
    firsts = evidence.first_runs("prediction")
    caption = "Real frames above the model's. Left of the line it has seen them; right of it, only the actions."
    figure, numbers = new_figure(8, 2 * max(1, len(firsts)), evidence.experiment.scale, caption), []
    for index, ((label, task), run) in enumerate(firsts.items(), 1):
        axes, title = figure.add_subplot(len(firsts), 1, index), short(f"{label}, {task}, seed {run.seed}", 90)
        if not (path := derived(evidence.study.folders[run.id], "prediction")).exists():
            axes.set(title=f"{title}: missing", xticks=[], yticks=[])
            continue
        with np.load(path) as file:
            steps, seen, real, predicted = (file[name] for name in ("steps", "seen", "real", "predicted"))
        for time, step in enumerate(steps):
            guesses = predicted[time], real[min(time, seen - 1)]
            errors = [np.sqrt(np.square(guess.astype(float) - real[time]).mean()) for guess in guesses]
            numbers.append([label, task, run.seed, step, time < seen, *errors])
        shown = np.unique([0, *np.linspace(seen - 1, len(steps) - 1, _SHOWN - 1).round().astype(int)])
        strip = np.vstack([np.hstack([np.vstack(frames[time]) for time in shown]) for frames in (real, predicted)])
        axes.imshow(
            np.broadcast_to(strip, (*strip.shape[:2], 3)), extent=(-0.5, len(shown) - 0.5, 2 * real.shape[1], 0)
        )
        axes.axvline((shown < seen).sum() - 0.5, color="#E69F00")
        axes.set_xticks(range(len(shown)), [f"step {step}" for step in steps[shown]])
        axes.set_yticks(np.array([0.5, 1.5]) * real.shape[1], ["Real", "Model"])
        axes.set_title(title)
        axes.grid(visible=False)
    return Drawing(figure, pd.DataFrame(numbers, columns=_COLUMNS))
