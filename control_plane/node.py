"""One process's services, wired together. API nodes, workers and commands all hold one."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from control_plane.accounts.keys import Keys
from control_plane.admission.capacity import Capacity
from control_plane.admission.intake import Intake
from control_plane.admission.roster import Roster
from control_plane.agents.directory import REFRESH_SECONDS, Directory
from control_plane.agents.store import AgentStore
from control_plane.background import Background
from control_plane.delivery.courier import Courier
from control_plane.log.call_log import CallLog
from control_plane.outbound import Outbound
from control_plane.refusals.tally import FLUSH_SECONDS, Tally
from control_plane.settings import Settings
from control_plane.storage.database import Database, Unavailable
from control_plane.storage.vault import StoredVault, open_vault
from control_plane.supervision.supervisor import Supervisor
from control_plane.supervision.timers import POLL_SECONDS, Timers
from control_plane.work.broker import Broker
from inference.models import Models

_DRAIN_SECONDS = 4.0
_EVICT_SECONDS = 2.0


@dataclass(frozen=True)
class Node:
    settings: Settings
    database: Database
    vault: StoredVault
    outbound: Outbound
    models: Models
    broker: Broker
    background: Background
    keys: Keys
    agents: AgentStore
    directory: Directory
    log: CallLog
    courier: Courier
    supervisor: Supervisor
    refusals: Tally
    capacity: Capacity
    intake: Intake
    timers: Timers

    @property
    def public_url(self) -> str:
        return self.settings.public_url or ""

    def watch_live_calls(self) -> None:
        """Fire timers and deliver stray whispers from now on, as every API node does."""
        self.background.repeat(self.timers.fire_due, POLL_SECONDS)
        self.background.repeat(self.timers.record_gaps, POLL_SECONDS)
        self.background.repeat(self.courier.sweep, POLL_SECONDS)
        self.background.repeat(self.courier.listen, 1.0)
        self.background.repeat(self.directory.listen, 1.0)
        self.background.repeat(self.capacity.refresh, REFRESH_SECONDS)
        self.background.repeat(self.capacity.watch, 0)
        self.background.repeat(self.intake.losses.record, POLL_SECONDS)


@asynccontextmanager
async def open_node(
    settings: Settings, secrets: Sequence[str], retired: Sequence[str] = ()
) -> AsyncIterator[Node]:
    """`secrets` and `retired` are as for `open_vault`."""
    assert settings.database_url is not None
    async with AsyncExitStack() as stack:
        outbound = Outbound(settings.allowed_hosts)
        stack.push_async_callback(outbound.close)
        models = settings.models()
        stack.push_async_callback(models.close)
        database = Database(settings.database_url.get_secret_value())
        stack.push_async_callback(database.close)
        broker = Broker(settings.redis_url.get_secret_value() if settings.redis_url else None)
        stack.callback(broker.close)
        background = Background(expected=(Unavailable,))
        stack.push_async_callback(background.drain, _DRAIN_SECONDS)

        vault = await open_vault(database, secrets, retired)
        background.repeat(vault.refresh, REFRESH_SECONDS)
        agents = AgentStore(database, vault, models.roles)
        directory = Directory(agents, settings.config_max_age_seconds)
        await directory.refresh()
        log = CallLog(database, background, on_work=broker.wake)
        courier = Courier(database, log, directory, outbound, vault, background)
        background.repeat(directory.refresh, REFRESH_SECONDS)
        background.repeat(log.evict, _EVICT_SECONDS)
        refusals = Tally(database)
        background.repeat(refusals.flush, FLUSH_SECONDS)
        stack.push_async_callback(refusals.close)
        supervisor = Supervisor(log, courier, agents, vault)
        capacity = Capacity(settings, Roster(database))
        intake = Intake(capacity, database, log, supervisor.note_gap)
        yield Node(
            settings=settings,
            database=database,
            vault=vault,
            outbound=outbound,
            models=models,
            broker=broker,
            background=background,
            keys=Keys(database),
            agents=agents,
            directory=directory,
            log=log,
            courier=courier,
            supervisor=supervisor,
            refusals=refusals,
            capacity=capacity,
            intake=intake,
            timers=Timers(database, log, directory, supervisor, intake.is_behind),
        )
