"""What a result must say about the judges that it rests on."""

from __future__ import annotations

from akapen.calibration.reweigh import mechanical_only
from akapen.calibration.trust import standing, warnings
from akapen.project import Project
from akapen.record.reader import RunReader
from akapen.record.writer import RunWriter
from akapen.verdict import compare
from akapen.words import sentence


def note_judges(project: Project, writer: RunWriter) -> None:
    """Beside a verdict that rests on an unmeasured judge goes the one on the mechanical checks alone."""
    writer.add_notes(map(sentence, warnings(project)))
    judges, run = standing(project), RunReader(writer.store, writer.run)
    if not run.result.get("tested") or all(judge.state == "measured" for judge in judges):
        return
    checks = project.metric().checks
    weights, judged = {check.label: check.weight for check in checks}, [judge.check for judge in judges]
    sides = (next(iter(run.candidates())), run.result["winner"])
    before, after = (mechanical_only(run.rollouts(id, "test"), weights, judged, checks) for id in sides)
    alone = compare(before, after)
    if alone.cases:
        figures = {"baseline": alone.before, "best": alone.after, "interval": alone.interval}
        writer.note(mechanical={"verdict": alone.verdict, **figures})
