"""Decide which stated values a run plainly contradicts."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reducer.records import ToolRun, read_once
from reducer.truth.values.matching import Setting, is_amount, same, worked_out
from reducer.truth.values.model import Kind, Value, write_value
from reducer.truth.values.recorded import Record, read_record
from reducer.truth.values.topics import CENTRAL, topic_of
from reducer.truth.values.zones import in_season

# With more values than this in a result, the agent could be speaking of something worked out from them.
_MOST_RIVALS = 4
_MOST_RECORDED = 40
_LONGEST_STAY = 60
# Further into a turn than this, the agent may have moved on to something that it looked up.
_CONFIRMATION_LENGTH = 250


class Mismatch(Struct, frozen=True):
    """Both values are written by our own formatter, so `actual` may enter a whisper."""

    kind: Kind
    stated: str
    actual: str


@read_once
def _result(run: ToolRun) -> Record:
    return read_record(run.result)


@read_once
def _arguments(run: ToolRun) -> Record:
    return read_record(run.arguments)


class RunValues(Struct, frozen=True):
    """The values of one run, read when first needed."""

    run: ToolRun

    @property
    def result(self) -> Record:
        return _result(self.run)

    @property
    def arguments(self) -> Record:
        return _arguments(self.run)

    def recorded(self, kind: Kind) -> list[Value]:
        """A write that reports no value of a kind is taken to have done as it was asked."""
        values = self.result.of_kind(kind)
        if self.run.profile.writes and all(value.aside for value in values):
            return values + self.arguments.of_kind(kind)
        return values

    def setting(self, stated: Value) -> Setting:
        if stated.kind == "amount":
            return Setting()
        asked = self.arguments.of_kind("time")
        zone = self.result.zone or self.arguments.zone
        zone = zone or next((value.zone for value in asked if value.zone not in ((), (0,))), ())
        # An agent that says the very clock time that it sent as UTC is not converting anything.
        if not zone and any(value.zone == (0,) and value.numbers[0] in stated.numbers for value in asked):
            zone = (0,)
        return Setting(zone, self.result.today)

    def counts(self) -> set[int]:
        days = [value.days[0].ordinal for value in self.recorded("date") if not value.aside]
        known = [day for day in days if day]
        nights = max(known) - min(known) if known else 0
        stay = {nights, nights + 1} if 0 < nights <= _LONGEST_STAY else set()
        return self.result.counts | self.arguments.counts | stay

    def holds(self, stated: Value) -> bool:
        setting = self.setting(stated)
        return any(same(stated, value, setting) for value in self.recorded(stated.kind))


def contradiction(stated: Sequence[Value], run: RunValues, others: Iterable[RunValues]) -> Mismatch | None:
    """`stated` holds the turn's values of one kind."""
    if all(value.aside for value in stated) or not run.result.complete:
        return None
    recorded = run.recorded(stated[0].kind)
    if len(recorded) > _MOST_RECORDED:
        return None
    if stated[0].kind == "date":
        recorded = _without_repeated_weekdays(recorded)
    settings = [run.setting(value) for value in stated]
    answers = [
        [same(value, each, setting) for each in recorded]
        for value, setting in zip(stated, settings, strict=True)
    ]
    main = [at for at, each in enumerate(recorded) if not each.aside]
    if len(stated) == 1 and stated[0].kind == "time" and stated[0].topic in (None, "start"):
        # The end of a slot is not its time.
        answers[0] = [
            answer and each.topic != "end" for answer, each in zip(answers[0], recorded, strict=True)
        ]
    spoken_for = {at for row in answers for at in main if row[at]}
    for value, row in zip(stated, answers, strict=True):
        if value.aside or any(row) or any(row[at] is None for at in main) or _is_former(value, run):
            continue
        unspoken = [recorded[at] for at in main if at not in spoken_for]
        rivals = _rivals(value, unspoken, run, some_agree=bool(spoken_for))
        if rivals and not _accounted_for(value, run, others, some_agree=bool(spoken_for)):
            return Mismatch(value.kind, write_value(value), _written(rivals, value, run))
    return None


def _without_repeated_weekdays(dates: list[Value]) -> list[Value]:
    """A "Thursday" beside a date that is a Thursday is no second day."""
    dated = {day.weekday for each in dates if not each.aside for day in each.days if day.ordinal}
    return [each for each in dates if not all(day.day is None and day.weekday in dated for day in each.days)]


def _is_former(value: Value, run: RunValues) -> bool:
    return value.maybe_former and value.kind != "amount" and run.run.profile.action == "change"


def _rivals(value: Value, unspoken: list[Value], run: RunValues, *, some_agree: bool) -> list[Value]:
    """The recorded values that this one was meant to be. Once another agrees, only a named topic counts."""
    profile = run.run.profile
    topic = value.topic
    if topic == "range end":
        topic = None if profile.action == "change" else "end"
    alike = [each for each in unspoken if topic and each.topic == topic]
    if alike or some_agree:
        return alike if len(alike) <= _MOST_RIVALS else []
    if len(unspoken) == 1 and _was_asked_for(value, unspoken[0], run):
        return unspoken
    own = topic_of(value.kind, profile.words)
    if own is None and value.kind == "amount":
        # A general tool is told in its arguments what the sum is for.
        own = topic_of("amount", " ".join(sorted(run.arguments.names)).split())
    central = (CENTRAL - {"refund"}) | {own, None} | ({"refund"} if profile.action == "refund" else set())
    if value.kind == "date":
        central |= {"checkin"}
    if topic not in central or len(unspoken) > _MOST_RIVALS:
        return []
    is_named = any(name in value.clause for name in run.result.names | run.arguments.names)
    if value.stray and not (is_named or (own and topic == own)):
        return []
    if value.kind == "amount" and len(unspoken) == 1 and profile.writes and topic in (None, "total"):
        central = central | {"fee", "difference"} if profile.action == "change" else central
    fitting = central if topic in (None, own) else {None, own}
    rivals = [each for each in unspoken if each.topic in fitting]
    if totals := [each for each in rivals if each.topic == "total"]:
        return totals
    is_itemised = value.kind == "amount" and len({each.numbers for each in rivals}) > 1
    return [] if is_itemised else rivals


def _was_asked_for(value: Value, recorded: Value, run: RunValues) -> bool:
    """The agent repeats what it sent, and the result has another value in that place."""
    return run.run.profile.writes and any(
        asked.topic == recorded.topic and same(value, asked, run.setting(value))
        for asked in run.arguments.of_kind(value.kind)
    )


def _accounted_for(value: Value, run: RunValues, others: Iterable[RunValues], *, some_agree: bool) -> bool:
    """What a lookup offered is no excuse for a write that recorded something else. Another write is."""
    profile = run.run.profile
    amounts = run.recorded("amount") if value.kind == "amount" else []
    if amounts and worked_out(value, amounts, run.counts()):
        return True
    if not profile.writes and any(_is_multiple(value, amount) for amount in amounts):
        return True
    is_plain = profile.writes and not some_agree and len(amounts) <= 1 and value.start < _CONFIRMATION_LENGTH
    for other in others:
        if other.run.profile.writes:
            if profile.action == "change" and is_plain:
                continue
        elif is_plain:
            continue
        if other.holds(value) or (not profile.writes and not other.result.complete):
            return True
        if (
            amounts
            and (more := other.recorded("amount"))
            and worked_out(value, amounts + more, other.counts())
        ):
            return True
    return False


def _is_multiple(stated: Value, price: Value) -> bool:
    """How many the caller wants is seldom part of a lookup."""
    times = round(stated.numbers[0] / max(price.numbers[0], 0.01))
    return 1 < times <= _LONGEST_STAY and is_amount(stated, times * price.numbers[0])


def _written(rivals: list[Value], stated: Value, run: RunValues) -> str:
    """A whisper must not put a wrong value right with another, so every candidate is named."""
    return " or ".join(dict.fromkeys(write_value(_as_meant(each, stated, run)) for each in rivals))


def _as_meant(recorded: Value, stated: Value, run: RunValues) -> Value:
    if recorded.kind == "amount":
        said = max(stated.numbers[0], 0.01)
        nearest = min(recorded.numbers, key=lambda number: max(number / said, said / max(number, 0.01)))
        return replace(recorded, numbers=(nearest,), currency=recorded.currency or stated.currency)
    local = in_season(stated.zone or run.setting(stated).zone, recorded.month)
    if recorded.kind == "time" and recorded.zone == (0,) and len(local) == 1:
        return replace(recorded, numbers=(recorded.numbers[0] + local[0],), zone=())
    return recorded
