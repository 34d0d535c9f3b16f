"""Shows on standard error how far a training run is."""

import json
import sys
from typing import Any

from ..components.trainers import ProgressFormat


class Progress:
    """A bar for each stage on a terminal, or JSON lines anywhere. Call it with each new state."""

    def __init__(self, style: ProgressFormat) -> None:
        has_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._style = "silent" if style == "indicatif" and not has_terminal else style
        self._stage = ""
        self._bar: Any = None

    def __call__(self, stage: str, done: int, total: int | None, unit: str = "") -> None:
        if self._style == "json":
            state = {"stage": stage, "current": done, "total": total}
            print(json.dumps(state, separators=(",", ":")), file=sys.stderr, flush=True)
        elif self._style == "indicatif":
            if stage != self._stage:
                from tqdm import tqdm

                self.close()
                self._bar = tqdm(desc=stage, total=total, unit=unit, unit_scale=True, leave=False)
            self._bar.update(done - self._bar.n)
        self._stage = stage

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
