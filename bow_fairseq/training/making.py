"""From a corpus to a model folder. This runs in a child process."""

import hashlib
from dataclasses import replace
from typing import Any

from ..errors import UserError
from ..formats.languages import Languages
from ..model.hardware import choose_device
from ..storage.headers import MODEL
from ..storage.model_folder import WEIGHTS, Model
from ..storage.model_zip import as_folder
from . import workplace
from .back_translation import PLAIN, back_translated
from .checks.inspection import inspect
from .prepare import Prepared, prepare
from .progress import Report, Reporter
from .runs import Run
from .stage import Stage
from .survey import Survey

PICTURE = "learning-curve.png"
_PAIRS_CHECKED_A_SECOND = 300  # of the budget; checking then takes about a thirtieth of it
_SLIPS_NAMED = 5
_ADVICE = {
    "minutes": "give more --minutes to go on",
    "epochs": "it reached its last epoch; give more --epochs to go on",
    "flags": "a limit in the flags for fairseq-train ended it",
    "patience": "validation had stopped improving; more data would help, not more time",
    None: "give more --minutes or --epochs to go on",
}


def make_model(stage: Stage, report: Report) -> None:
    """Make the model folder `stage.out`, or carry on making it."""
    reporter, device = Reporter(report), choose_device(stage.device)
    run, budget = Run(stage.out, MODEL), {"minutes": stage.clock.minutes, "epochs": stage.epochs}
    run.require_room()
    surveys = [Survey.of(corpus, reporter.say) for corpus in (stage.train, stage.valid) if corpus]
    init = Model.load(stage.init) if stage.init else None
    with run.claimed(_identity(stage, surveys)):
        before = run.finished.get("training", {})
        if before.get("budget") == budget:
            reporter.say(f"{stage.out} is trained already: {_ADVICE[before.get('ended_by')]}")
            return
        run.require_checkpoints()
        if run.state:
            reporter.say(f"Resuming the run in {stage.out}")
        if "plan" not in run.state:
            reporter.say(f"Preparing {surveys[0].pairs:,} pairs")
            bad = _surely_bad(stage, surveys[0].pairs, reporter)
            run.record()
            made = (
                back_translated(stage, surveys, run.folder, reporter) if stage.monolingual else []
            )
            run.record(**prepare(stage, surveys, bad, made, init, device, run.folder).as_record())
        del surveys
        prepared = Prepared.from_record(run.state)
        _describe(prepared, run, reporter)

        from .fitting import fit  # fairseq takes seconds to import, and a refusal need not wait

        plain = Model.load(run.folder / PLAIN) if stage.monolingual else None
        model = fit(stage, prepared, init, plain, device, run.folder, reporter)
        model = replace(
            model,
            languages=stage.train.languages.filled_from(init.languages if init else Languages()),
        )
        model.training.update(budget=budget, seed=stage.seed, pairs=prepared.pairs["train"])
        _draw(run)
        model.save(stage.out)
    reporter.show(replace(reporter.latest, done=1.0, seconds_left=0.0))
    reporter.say(f"Wrote the model to {stage.out}, with its learning curve in {PICTURE}")
    holders = "memory/ and training/ hold" if model.memory else "training/ holds"
    reporter.say(
        f"Its {holders} your sentences; to share it without them: "
        f"bow-fairseq export {stage.out} --out model.zip"
    )


def _surely_bad(stage: Stage, pairs: int, reporter: Reporter) -> dict[int, str]:
    most = _PAIRS_CHECKED_A_SECOND * stage.clock.allowed
    findings = inspect(stage.train, most=round(most) if most < pairs else None)
    if findings.has_slipped_far:
        raise UserError(
            f"{max(findings.slips, key=lambda slip: slip.last_line - slip.first_line)}; "
            "mend that, and see what `bow-fairseq check` then finds"
        )
    for slip in findings.slips[:_SLIPS_NAMED]:
        reporter.say(str(slip))
    if most < pairs:
        reporter.say(f"There was time to check {findings.pairs:,} pairs; `check` reads them all")
    return {place: reason.value for place, reason in findings.surely_bad().items()}


def _identity(stage: Stage, surveys: list[Survey]) -> dict[str, Any]:
    weights = None
    if stage.init:
        with as_folder(stage.init) as folder:
            weights = hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()
    return {
        "training data": surveys[0].fingerprint,
        "validation data": surveys[1].fingerprint if stage.valid else None,
        "monolingual text": stage.monolingual and Survey.of(stage.monolingual).fingerprint,
        "--seed": stage.seed,
        "--no-bag": not stage.bag,
        "--no-memory": not stage.memory or None,
        "--init": weights,
        "fairseq flags": list(stage.fairseq_flags),
    }


def _describe(prepared: Prepared, run: Run, reporter: Reporter) -> None:
    pairs, left_out = prepared.pairs, prepared.left_out
    reporter.say(f"Training on {pairs['train']:,} pairs, validating on {pairs['valid']:,}")
    if left_out:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
        reporter.say(f"Left out ({run.folder / workplace.LEFT_OUT} has the lines): {reasons}")


def _draw(run: Run) -> None:
    from .curve import draw_learning_curve

    draw_learning_curve(run.folder / workplace.HISTORY, run.out / PICTURE)
