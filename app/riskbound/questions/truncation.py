"""Truncates a reply's lists to `first_candidates`, for platforms that limit response size.

The lists of names that hold the result, such as `best_set` and `certified`, are never truncated.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from riskbound.questions.caveats import build_note
from riskbound.schemas.replies import QuestionReply

_LIST_FIELDS = ("candidates", "groups", "families", "next")


def truncate_reply[ReplyT: QuestionReply](reply: ReplyT, max_count: int) -> ReplyT:
    """May be applied twice: a client repeats it after it replaces the service's `reading`."""
    omitted = Counter(reply.left_out)
    del omitted["reading.columns"]
    notes = [item for item in reply.notes if item.code != "shortened"]

    def truncate[Item](path: str, items: Sequence[Item], group_by: str | None = None) -> list[Item]:
        """Keep `max_count` items, or as many for each value of the attribute `group_by`."""
        seen: Counter[str | None] = Counter()
        kept = []
        for item in items:
            group = getattr(item, group_by) if group_by else None
            seen[group] += 1
            if seen[group] <= max_count:
                kept.append(item)
        omitted[path] += len(items) - len(kept)
        return kept

    changes: dict[str, Any] = {
        key: truncate(key, items) for key in _LIST_FIELDS if (items := getattr(reply, key, None))
    }
    kept_names = {candidate.name for candidate in changes.get("candidates", ())}
    for index, candidate in enumerate(changes.get("candidates", ())):
        if beats := getattr(candidate, "beats", None):
            kept_beats = [name for name in beats if name in kept_names]
            omitted["candidates.beats"] += len(beats) - len(kept_beats)
            changes["candidates"][index] = candidate.model_copy(update={"beats": kept_beats})
    changes["notes"] = [
        item.model_copy(update={"candidates": truncate("notes.candidates", item.candidates)})
        for item in truncate("notes", notes, "code")
    ]
    if reading := reply.reading:
        columns = truncate("reading.columns", reading.columns, "role")
        changes["reading"] = reading.model_copy(update={"columns": columns})
    if not (counts := dict(+omitted)):
        return reply.model_copy(update={"notes": notes, "left_out": {}})
    omissions = ", ".join(f"{count:,} of `{path}`" for path, count in counts.items())
    message = (
        f"As `first_candidates` asked, lists end after {max_count:,}, which leaves out "
        f"{omissions}. The answer still covers every candidate."
    )
    changes["notes"].insert(0, build_note("shortened", message))
    return reply.model_copy(update=changes | {"left_out": counts})
