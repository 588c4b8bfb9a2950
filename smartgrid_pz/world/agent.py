"""One building of a world."""

from smartgrid_pz.core.profile import AgentProfile
from smartgrid_pz.world.engine import Engine
from smartgrid_pz.world.records import Action


class Agent:
    """A name and a profile and, once in a `World`, a view on that world's arrays."""

    __slots__ = ("_engine", "_index", "_name", "_profile", "_siblings")

    def __init__(self, name: str, profile: AgentProfile) -> None:
        if not isinstance(name, str) or not name:
            raise ValueError(f"an agent's name must be non-empty text, not {name!r}")
        if not isinstance(profile, AgentProfile):
            raise ValueError(f"the profile of {name!r} must be an AgentProfile, not {profile!r}")
        self._name = name
        self._profile = profile
        self._engine: Engine | None = None
        self._index = 0
        self._siblings: dict[str, Agent] = {}

    def __repr__(self) -> str:
        return f"Agent({self._name!r}, profile={self._profile.name!r})"

    def _join(self, engine: Engine, index: int, siblings: dict[str, "Agent"]) -> None:
        """Enter a world. An earlier world gets a view of its own, and goes on undisturbed."""
        if self._engine is not None:
            Agent(self._name, self._profile)._join(self._engine, self._index, self._siblings)
        self._engine, self._index, self._siblings = engine, index, siblings
        siblings[self._name] = self

    @property
    def _home(self) -> Engine:
        if self._engine is None:
            raise RuntimeError(f"agent {self._name!r} is not in a World yet")
        return self._engine

    @property
    def name(self) -> str:
        return self._name

    @property
    def profile(self) -> AgentProfile:
        return self._profile

    @property
    def intended_action(self) -> Action | float:
        """What the agent will do in the next step only: an `Action` in kWh, or under
        `EnergySharing` the battery's share of full power, from -1 to 1."""
        idle = 0.0 if self._home.rules.battery_mode else Action()
        intention: Action | float = self._home.intentions.get(self._index, idle)
        return intention

    @intended_action.setter
    def intended_action(self, action: Action | float) -> None:
        self._home.intentions[self._index] = action

    @property
    def enacted_action(self) -> Action:
        """The flows that really ran in the last step."""
        return Action(*(float(flow[0, self._index]) for flow in self._home.now.enacted))

    @property
    def comfort(self) -> float:
        """From 0 to 1, in the last step."""
        return float(self._home.now.comfort[0, self._index])

    @property
    def storage(self) -> float:
        """The battery's charge in kWh."""
        return float(self._home.now.storage[0, self._index])

    @property
    def payoff(self) -> float:
        """Money earned minus money spent since the reset."""
        return float(self._home.now.payoff[0, self._index])

    @property
    def need(self) -> float:
        """kWh in the coming step."""
        return float(self._home.now.after.need[0, self._index])

    @property
    def production(self) -> float:
        """kWh in the coming step."""
        return float(self._home.now.after.production[0, self._index])
