"""Judging a step by the arguments for and against it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Bools, Floats, ratio
from smartgrid_pz.rewards.reward import Reward, RewardFunction
from smartgrid_pz.rewards.situation import QUANTITIES, Condition
from smartgrid_pz.world.transition import Transition

# From the accepted pros and cons, and from all of them in the graph.
SCORINGS: dict[str, Callable[[Floats, Floats, int, int], Floats]] = {
    "share": lambda p, n, pros, cons: np.where(p + n > 0, ratio(p, p + n), 0.5),
    "difference": lambda p, n, pros, cons: ratio(p, pros) - ratio(n, cons),
    "centred": lambda p, n, pros, cons: 0.5 + ratio(p, 2 * pros) - ratio(n, 2 * cons),
    "odds": lambda p, n, pros, cons: np.minimum(1, (1 + p) / (1 + n)),
}


@dataclass(frozen=True)
class Argument:
    """A node of a graph.

    Args:
        name: Its name in the graph.
        when: When it is present: text such as "comfort >= 0.98", or
            `f(transition) -> (B, N)` booleans. None is always.
        side: "pro", "con", or None for an argument that only attacks.
        attacks: The names of the arguments that it defeats, as a list or separated by spaces.
    """

    name: str
    when: str | RewardFunction | None = None
    side: str | None = None
    attacks: str | Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.side is not None:
            checks.choice(f"side of argument {self.name!r}", self.side, ("pro", "con"))
        if not (self.when is None or callable(self.when)):
            Condition.parse(str(self.when))
        targets = self.attacks.split() if isinstance(self.attacks, str) else self.attacks
        checks.settle(self, attacks=tuple(targets))


@dataclass(frozen=True)
class Explanation:
    """Why an agent got its score. Arguments that were not present are left out."""

    score: float
    accepted: dict[str, str | None]  # each with its side
    defeated: dict[str, tuple[str, ...]]  # each with the accepted arguments that attack it
    undecided: tuple[str, ...]  # caught in a cycle, and so not counted

    def __str__(self) -> str:
        lines = [f"score {self.score:.3g}"]
        lines += [f"accepted: {name} ({side or 'no side'})" for name, side in self.accepted.items()]
        lines += [f"defeated: {name}, by {', '.join(by)}" for name, by in self.defeated.items()]
        lines += [f"undecided: {name}" for name in self.undecided]
        return "\n".join(lines)


class ArgumentGraph(Reward):
    """A reward that scores the grounded extension of the arguments that are present.

    `scoring` is "share", "difference", "centred" or "odds". The graph may have cycles.
    """

    def __init__(self, name: str, arguments: Sequence[Argument], scoring: str = "share") -> None:
        self.name = name
        self.arguments = tuple(arguments)
        self.scoring = checks.choice("scoring", scoring, SCORINGS)
        self.low, self.high = -1.0 if scoring == "difference" else 0.0, 1.0
        if not self.arguments or not all(isinstance(a, Argument) for a in self.arguments):
            raise ValueError(f"graph {name!r} needs a list of at least one Argument")
        names = [argument.name for argument in self.arguments]
        checks.distinct(f"argument of {name!r}", names)
        self._attacks = [
            (attacker, names.index(checks.choice(f"target of {argument.name!r}", target, names)))
            for attacker, argument in enumerate(self.arguments)
            for target in argument.attacks
        ]
        self._conditions = {
            a.name: Condition.parse(a.when) for a in self.arguments if isinstance(a.when, str)
        }

    def with_scoring(self, scoring: str) -> "ArgumentGraph":
        """The same graph, scored another way."""
        return ArgumentGraph(f"{self.name}/{scoring}", self.arguments, scoring)

    def __call__(self, t: Transition) -> Floats:
        return self._score(self._grounded(self._present(t)))

    def judge(self, **quantities: ArrayLike) -> Floats:
        """The score of situations given as numbers, such as `judge(comfort=0.9, use=1.2, ...)`."""
        for name in quantities:
            checks.choice("quantity", name, QUANTITIES)
        if missing := {c.quantity for c in self._conditions.values()} - set(quantities):
            raise ValueError(f"graph {self.name!r} also needs {checks.listing(sorted(missing))}")
        if any(callable(argument.when) for argument in self.arguments):
            raise ValueError(f"graph {self.name!r} has a function, so it needs a transition")
        arrays = {name: np.asarray(value, dtype=np.float64) for name, value in quantities.items()}
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        return self._score(self._grounded(self._holding(arrays, shape)))

    def explain(self, transition: Transition, agent: str, world: int = 0) -> Explanation:
        """Which arguments were accepted for an agent, and which were defeated by what."""
        (index,) = transition.grid.indices([agent], "explain")
        world = checks.count("world", world, 0, len(transition.pool) - 1)
        present = self._present(transition)[:, world, index]
        accepted = self._grounded(present)
        names = [argument.name for argument in self.arguments]
        victors = {
            names[loser]: tuple(names[a] for a, b in self._attacks if b == loser and accepted[a])
            for loser in np.flatnonzero(present & ~accepted)
        }
        return Explanation(
            score=float(self._score(accepted)),
            accepted={
                a.name: a.side for a, won in zip(self.arguments, accepted, strict=True) if won
            },
            defeated={name: by for name, by in victors.items() if by},
            undecided=tuple(name for name, by in victors.items() if not by),
        )

    def _present(self, t: Transition) -> Bools:
        needed = {condition.quantity for condition in self._conditions.values()}
        present = self._holding({name: QUANTITIES[name](t) for name in needed}, t.comfort.shape)
        for index, argument in enumerate(self.arguments):
            if callable(argument.when):
                source = f"argument {argument.name!r}"
                present[index] = checks.result(source, argument.when(t), [t.comfort.shape], 0, 1)
        return present

    def _holding(self, quantities: Mapping[str, Floats], shape: tuple[int, ...]) -> Bools:
        """(arguments, *shape): true but where a written condition fails."""
        present = np.ones((len(self.arguments), *shape), dtype=np.bool_)
        for index, argument in enumerate(self.arguments):
            if argument.name in self._conditions:
                present[index] = self._conditions[argument.name].holds(quantities)
        return present

    def _grounded(self, present: Bools) -> Bools:
        """Starting from nothing, accept whatever has all its attackers defeated, until it rests."""

        def unattacked(attackers: Bools) -> Bools:
            hit = np.zeros_like(present)
            for attacker, target in self._attacks:
                hit[target] |= attackers[attacker]
            return present & ~hit

        accepted = unattacked(present)
        while not np.array_equal(wider := unattacked(unattacked(accepted)), accepted):
            accepted = wider
        return accepted

    def _score(self, accepted: Bools) -> Floats:
        pro, con = (accepted[[a.side == side for a in self.arguments]] for side in ("pro", "con"))
        return SCORINGS[self.scoring](pro.sum(axis=0), con.sum(axis=0), len(pro), len(con))
