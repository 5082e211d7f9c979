"""Every result, as a pure function of a text-free dataset."""

from importlib.metadata import version

from msgspec.structs import replace

from frozen.dataset import Dataset
from frozen.design import ALL
from frozen.outcomes import horizon_name
from frozen.passes import RELEVANCE
from frozen.records import FORMAT
from frozen.version import VERSION
from reports.estimates import accounting, history
from reports.estimates.agreements import agreements, raters
from reports.estimates.caveats import caveats
from reports.estimates.estimator import Estimator
from reports.estimates.experiments import experiments
from reports.estimates.findings import findings
from reports.estimates.format1.corrections import Corrections
from reports.estimates.frame import Frame
from reports.estimates.funnel import Funnel
from reports.estimates.ids import RIGHT_NOTE, decided_answers, variants
from reports.estimates.questions import further_estimates, further_passes
from reports.results import Results, Setting


def compute(data: Dataset, format: int = FORMAT) -> Results:
    """The results by the methods of that stored format. Format 1 gives exactly what version 1.0.0 computed."""
    frame = Frame(data)
    estimator = Estimator(frame)
    funnel, corrections = Funnel(frame, estimator), Corrections(frame, estimator)
    estimates = [
        *funnel.estimates(),
        *corrections.estimates,
        *further_estimates(frame, estimator, funnel.shares(frame.judgement)[RIGHT_NOTE]),
        *funnel.sensitivity(),
    ]
    differences = list(funnel.differences())
    left_unopened, named_wrongly = accounting.notes_to_mend(frame)
    results = Results(
        format=format,
        versions={"blind-census": VERSION} | {name: version(name) for name in ("numpy", "scipy", "scikit-learn")},
        head=data.entries[-1].hash,
        day=data.entries[-1].time[:10],
        setting=_setting(frame),
        estimates=estimates,
        agreement=[corrections.weighted(one) for one in agreements(frame)],
        raters=list(raters(frame)),
        correction=corrections.summary,
        differences=differences,
        weekly=list(funnel.weekly()),
        claims=list(findings(frame, estimator, [*estimates, *differences])),
        experiments=list(experiments(frame, estimator)),
        accounting=accounting.accounting(frame),
        reads=accounting.reads(frame),
        left_unopened=left_unopened,
        named_wrongly=named_wrongly,
        snapshots=history.snapshot_records(data),
        passes=[history.pass_record(frame, one) for one in data.passes],
        changes=list(history.changes(data)),
        caveats=[],
    )
    return replace(results, caveats=list(caveats(frame, results)))


def _setting(frame: Frame) -> Setting:
    design = frame.design
    seen = [name for name, rows in frame.windows.items() if name != ALL and (rows & frame.human & frame.known).any()]
    return Setting(
        title=design.title,
        authors=list(design.authors),
        synthetic=design.synthetic,
        seed=design.seed,
        timezone=design.timezone,
        windows={window.name: window.dates for window in design.windows},
        order=design.window_names,
        focus=seen[-1] if seen else ALL,
        markers=list(design.machine_markers),
        rebuilt=sum(row.rebuilt for row in frame.rows),
        horizon=horizon_name(design.horizon),
        credit=design.credit,
        variants=variants(design),
        answers={name: decided_answers(source.definition.question) for name, source in further_passes(frame).items()},
        samples=[(len(draw.sample), len(draw.pool)) for draw in frame.data.draws if draw.question == RELEVANCE],
    )
