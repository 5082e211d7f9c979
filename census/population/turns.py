"""Each row's turn as a judge is shown it: what came before the prompt and what was done, less all that is private."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from unicodedata import normalize

from census.population.privacy import PrivacyRules
from frozen.catalogue import Described
from frozen.events import Prompt
from frozen.firings import Firing
from joins.clients.prompts import LAST_WORDS
from joins.outcomes.rebuild import by_session
from joins.reminders.projects import Place
from joins.sessions.timelines import Timeline
from joins.sessions.turns import TurnContext, act_lines, turn_contexts
from judging.blind import AGENT, PERSON

_CUT_START = re.compile(r"(?s:.*-----END [A-Z ]{0,30}PRIVATE KEY-----)|\s*(?:\S+\s*){0,3}")
"""Where the agent's words begin in mid-message, they may begin inside a secret that can no longer be recognised."""


class ShownTurn(NamedTuple):
    before: tuple[str, ...]
    acts: tuple[str, ...]
    answered: bool
    """False for a prompt that was interrupted, or met by a usage limit or an API error. It is not judged."""


def shown_turns(
    rows: Iterable[Firing],
    sessions: Mapping[str, Timeline],
    places: Mapping[str, Place],
    privacy: PrivacyRules,
    machine_markers: tuple[str, ...],
) -> dict[str, ShownTurn]:
    """By row id. A session that is sensitive as a whole keeps its context, since none of its rows is sent."""
    grouped = by_session(rows)
    withheld = {row.prompt_event for own in grouped.values() for row in own if row.id in privacy.withheld}

    def is_sensitive(prompt: Prompt) -> bool:
        return prompt.id in withheld or privacy.is_private_text(normalize("NFC", prompt.text))

    shown: dict[str, ShownTurn] = {}
    for session, own in grouped.items():
        timeline, place = sessions[session], places[session]
        contexts = turn_contexts(timeline, (place.checkout, place.project), is_sensitive, machine_markers)
        shown |= {row.id: _shown(contexts[row.prompt_event or ""], privacy) for row in own}
    return shown


def _shown(context: TurnContext, privacy: PrivacyRules) -> ShownTurn:
    before = [PERSON + text for text in context.typed]
    words = context.last_words
    if words and not privacy.is_private_entry(Described("", normalize("NFC", words))):
        before.append(AGENT + (_CUT_START.sub("…", words, count=1) if len(words) >= LAST_WORDS else words))
    acts = act_lines(act for act in context.acts if not privacy.is_private_text(str(act)))
    return ShownTurn(tuple(before), acts, context.answered)
