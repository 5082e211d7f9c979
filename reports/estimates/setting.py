"""What a reader needs of the protocol, and the shape of the study."""

from zoneinfo import ZoneInfo

from msgspec.structs import replace

from frozen.design import ALL
from frozen.outcomes import horizon_name
from frozen.passes import RELEVANCE
from frozen.times import from_millis
from reports.estimates.frame import Frame
from reports.estimates.ids import decided_answers, variants
from reports.estimates.questions import further_passes
from reports.estimates.ranking import focus
from reports.results import Setting


def of_the_protocol(frame: Frame) -> Setting:
    design = frame.design
    return Setting(
        title=design.title,
        authors=list(design.authors),
        synthetic=design.synthetic,
        seed=design.seed,
        timezone=design.timezone,
        windows={window.name: window.dates for window in design.windows},
        order=design.window_names,
        focus=ALL,
        markers=list(design.machine_markers),
        rebuilt=sum(row.rebuilt for row in frame.rows),
        horizon=horizon_name("turn" if frame.catalogue else design.horizon),
        credit=design.credit,
        variants=[] if frame.catalogue else variants(design),
        answers={name: decided_answers(source.definition.question) for name, source in further_passes(frame).items()},
        samples=[(len(draw.sample), len(draw.pool)) for draw in frame.data.draws if draw.question == RELEVANCE],
    )


def with_periods(frame: Frame, setting: Setting) -> Setting:
    (mondays, week), zone = frame.weeks, ZoneInfo(frame.design.timezone)
    weeks = {name: week[rows] for name, rows in frame.windows.items() if rows.any()}
    observed = {name: rows & frame.human & frame.known for name, rows in frame.windows.items()}
    return replace(
        setting,
        focus=focus(frame),
        catalogue=frame.catalogue,
        starts={
            window.name: from_millis(window.start).astimezone(zone).date().isoformat()
            for window in frame.design.windows
            if window.start is not None
        },
        weeks={name: (mondays[places.min()], mondays[places.max()]) for name, places in weeks.items()},
        session_lengths={
            name: int(rows.sum()) / frame.sessions_in(rows) for name, rows in observed.items() if rows.any()
        },
    )
