"""The words of `reports.selection` that follow from others, such as `needed` and a row's `seen`, as columns."""

from functools import reduce
from operator import or_

import polars as pl

from frozen.catalogue import NOTE_KINDS
from frozen.outcomes import SET_ASIDE_BECAUSE

_COUNTS = pl.col("chosen") & ~pl.any_horizontal("built_in", *SET_ASIDE_BECAUSE)
"""The judge chose the note, and the agent could have missed it."""


def with_needs_that_count(rows: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """A prompt that got no answer has no verdict, and one whose needs are all set aside needed nothing."""
    answered, has_need = ~pl.col("unanswered"), pl.col("row").is_in(pairs.filter(_COUNTS)["row"].implode())
    relevant = pl.when(answered).then(pl.col("relevant") & (has_need | ~pl.col("relevant_known")))
    known = (pl.col(word) & answered for word in ("judged", "relevant_known", "needed_known"))
    return rows.with_columns(*known, relevant=relevant, irrelevant=~relevant)


def with_pair_words(rows: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """A fact of a pair is null where its row does not show that kind of fact."""

    def known(word: str, fact: pl.Expr) -> pl.Expr:
        return pl.when(rows[f"{word}_known"].gather(pairs["row"])).then(fact)

    chosen, built_in = pl.col("chosen"), pl.col("built_in")
    reasons = {why: known("needed", chosen & pl.col(why) & ~built_in) for why in SET_ASIDE_BECAUSE}
    relevant, opened, seen = (
        known("relevant", _COUNTS),
        known("opened", pl.col("opened")),
        known("seen", pl.col("seen")),
    )
    return pairs.with_columns(
        relevant=relevant,
        irrelevant=~relevant,
        needed=known("needed", _COUNTS),
        unneeded=known("needed", ~chosen & ~pl.col("would_do")),
        built_in_needed=known("needed", chosen & built_in),
        set_aside=reduce(or_, reasons.values()),
        **reasons,
        opened=opened,
        seen=seen,
        named=known("named", pl.col("named")),
        typed=pl.col("typed") & seen.fill_null(False),
        relevant_opened=known("opened", known("relevant", _COUNTS & opened)),
        relevant_seen=known("seen", known("relevant", _COUNTS & seen)),
    ).drop("key", "chosen", "would_do")


def with_words_from_pairs(rows: pl.DataFrame, pairs: pl.DataFrame, *, of_needs: bool) -> pl.DataFrame:
    """With `of_needs`, `opened`, `seen` and `named` hold for a row if they hold for every note that it needed.

    In a row that needed none, and in a hook's firing, they hold if they do for any note.
    """

    def some(fact: pl.Expr | str, *known: str) -> pl.Expr:
        """Some pair of the row has this fact. It is null unless the row shows each kind of fact in `known`."""
        holds = pl.col("row").is_in(pairs.filter(fact)["row"].implode())
        return pl.when(*(f"{word}_known" for word in known)).then(holds) if known else holds

    relevant, needed = pl.col("relevant"), pl.col("needed")
    words = {
        "relevant_opened": some("relevant_opened", "relevant", "opened"),
        "relevant_seen": some("relevant_seen", "relevant", "seen"),
        "needed": some(needed, "needed"),
        "unneeded": ~some(relevant, "needed"),
        "typed": some("typed"),
        "shared": some("shared"),
        "edited": some("edited"),
        "built_in": some("built_in"),
        "departed": pl.when(some(pl.col("departed").is_not_null())).then(some("departed")),
    }
    words |= {word: some(word, "needed") for word in ("built_in_needed", "set_aside", *SET_ASIDE_BECAUSE)}
    words |= {kind: some(needed & pl.col(kind), "needed", kind) for kind in NOTE_KINDS}
    needs_any = some(relevant) & of_needs
    for word in ("opened", "seen", "named"):
        words[f"any_{word}"] = some(word, word)
        words[word] = pl.when(needs_any).then(~some(relevant & ~pl.col(word), word)).otherwise(words[f"any_{word}"])
    return rows.with_columns(**words)
