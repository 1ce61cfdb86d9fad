"""A call's toolbox, with all that it does put before the truth engine."""

from datetime import UTC, datetime
from itertools import count
from uuid import UUID, uuid4

from agent_factory.tools import ToolSettings, declarations
from control_plane.factory_tools.toolbox import CallContext, Toolbox
from reducer.timeline import timeline
from reducer.truth.review import review
from tests.support.calls import agent_says, called, caller, delivery, returned
from tests.support.offline import OfflineCall

NOW = datetime(2030, 3, 4, 15, 10, tzinfo=UTC)  # A Monday.
THURSDAY = "2030-03-07"
NUMBER = "+14155550123"
SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
DIARY = {
    "timezone": "America/New_York",
    "hours": dict.fromkeys(("mon", "tue", "wed", "thu", "fri"), "09:00-12:00"),
    "services": [{"name": "cleaning", "minutes": 60}],
}


class ToolCall:
    @classmethod
    async def begin(cls, node, agent, number=NUMBER, channel="phone", **settings):
        held = await node.directory.get(UUID(agent.id))
        return cls(node, CallContext(held, held.call(uuid4().hex), channel, number), ToolSettings(**settings))

    def __init__(self, node, context, settings):
        self.ref = context.call
        self._counter = count()
        self._toolbox = Toolbox(node, settings, context, lambda: NOW)
        self._declared = [
            {name: getattr(each, name) for name in each.__struct_fields__} for each in declarations(settings)
        ]
        self.events = [caller("Hello, I need some help.")]

    async def run(self, tool, arguments=None, /, **named):
        tool_call_id, arguments = f"t{next(self._counter)}", named if arguments is None else arguments
        outcome = await self._toolbox.run(tool_call_id, tool, arguments)
        self.events += [
            called(tool_call_id, tool, arguments),
            returned(outcome.result, tool_call_id, status=outcome.status),
        ]
        return outcome

    async def book(self, time="10:00", date=THURSDAY, name="Ana Ruiz", **more):
        return (await self.run("book_appointment", date=date, time=time, name=name, **more)).result

    @property
    def evidence(self):
        return self._folded().runs[self.events[-1]["tool_call_id"]].evidence

    def findings(self, speech):
        """The reason for each finding, were the agent to say this now."""
        found = review(timeline(self._folded(agent_says(speech))), seen="all", ended=False)
        return [each.reason or each.kind for each in found]

    def _folded(self, *more):
        call = OfflineCall(tools=self._declared, tools_report_results=True)
        return call.receive(delivery(*self.events, *more, call_id="call-1")).state
