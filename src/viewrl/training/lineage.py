"""The record that a run carries from checkpoint to checkpoint: which code has trained it, and where it came from."""

import logging
from typing import Any, Self

from pydantic import BaseModel

from viewrl.training.fingerprint import Examiner, Fingerprint, written_by_first_release

_log = logging.getLogger(__name__)


class CodeChangedError(Exception):
    """The checkpoint was written by code that trains differently, or of which that is not known."""


class Lineage(BaseModel):
    """Its fields lie at the top of a checkpoint's state. All but `fingerprint` end in `result.json`."""

    fingerprints: list[str]  # the hash of each version of viewrl's source that has trained the run
    fingerprint: Fingerprint | None = None  # checkpoints of the first release have none
    upgrades: list[dict[str, Any]] = []  # each change of the software under the run
    continued_from: list[dict[str, Any]] = []  # the shorter runs that it went on from, the shortest first

    @classmethod
    def new(cls, examiner: Examiner) -> Self:
        """Of a run that starts from nothing."""
        return cls(fingerprints=[examiner.software.source], fingerprint=Fingerprint(software=examiner.software))

    def resumed(self, examiner: Examiner, env_steps: int, *, allow_code_change: bool) -> Self:
        """The lineage once this process has taken the run over. Raises `CodeChangedError` if it should not."""
        software, saved = examiner.software, self.fingerprint
        if saved:
            changes, objection = software.changes_since(saved.software), examiner.objection(saved)
            finding = "the same behaviour"
        else:
            changes, objection, finding = ["viewrl's code"], None, "a compatible release"
            if not written_by_first_release(self.fingerprints[-1]):
                objection = "it was written by an unknown version of viewrl, whose behaviour cannot be compared."
        if objection and not allow_code_change:
            raise CodeChangedError(objection)
        upgrades = list(self.upgrades)
        if objection:
            _log.warning("%s: going on as asked, although %s", examiner.run.name, objection)
            upgrades.append({"env_steps": env_steps, "changed": changes, "allowed_despite": objection})
        elif changes:
            _log.info("%s: changed since the checkpoint: %s. Found %s.", examiner.run.name, ", ".join(changes), finding)
            upgrades.append({"env_steps": env_steps, "changed": changes, "found": finding})
        # Keeping the first measurement means that many small changes cannot add up unnoticed.
        keep = saved and not objection and saved.software.same_hardware(software)
        fingerprint = Fingerprint(software=software, behaviour=saved.behaviour if saved and keep else None)
        sources = list(self.fingerprints)
        if sources[-1] != software.source:
            sources.append(software.source)
        return self.model_copy(update={"fingerprints": sources, "fingerprint": fingerprint, "upgrades": upgrades})
