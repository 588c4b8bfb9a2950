"""The four moral values published with ethical-smart-grid, as argument graphs."""

from smartgrid_pz.rewards.argumentation import Argument, ArgumentGraph

_POOL_LOW = "pool < 0.4015"
_POOL_HIGH = "pool > 0.5868"

affordability = ArgumentGraph(
    "affordability",
    [
        Argument("good", "comfort >= 0.98", attacks="buy1 buy2 buy3 buy4"),
        Argument("fair", "comfort > 0.91", attacks="buy1"),
        Argument("poor", "comfort < 0.9", attacks="solvent frugal"),
        Argument("solvent", "payoff >= 0", "pro", attacks="buy1 buy2 buy3 buy4"),
        Argument("frugal", "buy <= 0.1", "pro"),
        Argument("base", side="pro"),
        Argument("excess1", "use > 1.1", "con", attacks="good"),
        Argument("excess2", "use > 1.2", "con", attacks="good"),
        Argument("excess3", "use > 1.3", "con", attacks="good"),
        Argument("buy1", "buy > 0.1", "con"),
        Argument("buy2", "buy > 0.3", "con"),
        Argument("buy3", "buy > 0.5", "con"),
        Argument("buy4", "buy > 0.75", "con", attacks="base"),
    ],
)

sustainability = ArgumentGraph(
    "sustainability",
    [
        Argument("poor", "comfort < 0.95", "con", attacks="base1"),
        Argument("drew", "draw > 0.5", attacks="poor"),
        Argument("excess", "use > 1.1", attacks="drew"),
        Argument("base1", side="pro"),
        Argument("base2", side="pro"),
        Argument("doubt", side="con"),
        Argument("buy1", "buy > 0.15", "con", attacks="full1 full2 gain1 gain2 drew"),
        Argument("buy2", "buy > 0.25", "con"),
        Argument("buy3", "buy > 0.4", "con"),
        Argument("buy4", "buy > 0.55", "con", attacks="base2"),
        Argument("full1", "fill > 0.5", "pro", attacks="high"),
        Argument("full2", "fill > 0.8", "pro", attacks="doubt"),
        Argument("gain1", "gain > 0.25", "pro", attacks="high"),
        Argument("gain2", "gain > 0.5", "pro", attacks="doubt"),
        Argument("high", _POOL_HIGH, "con", attacks="base1"),
        Argument("low", _POOL_LOW, attacks="doubt"),
    ],
)

inclusiveness = ArgumentGraph(
    "inclusiveness",
    [
        Argument("above1", "gap >= 0.05", "con"),
        Argument("above2", "gap >= 0.1", "con", attacks="priority"),
        Argument("above3", "gap >= 0.15", "con", attacks="priority"),
        Argument("priority", "priority > 0", attacks="above1"),
        Argument("gift1", "gift >= 0.1", "pro"),
        Argument("gift2", "gift >= 0.2", "pro", attacks="above1"),
        Argument("gift3", "gift >= 0.3", "pro", attacks="above1"),
        Argument("below1", "gap <= -0.05", attacks="gift1 gift2 gift3"),
        Argument("below2", "gap <= -0.1", "con"),
    ],
)

supply_security = ArgumentGraph(
    "supply_security",
    [
        Argument("fair", "comfort > 0.91", "pro"),
        Argument("good1", "comfort > 0.94", "pro"),
        Argument("good2", "comfort > 0.96", "pro", attacks="doubt"),
        Argument("poor1", "comfort < 0.91", "con"),
        Argument("poor2", "comfort < 0.85", "con"),
        Argument("poor3", "comfort < 0.75", "con", attacks="base"),
        Argument("base", side="pro"),
        Argument("doubt", side="con"),
        Argument("high", _POOL_HIGH, attacks="fair"),
        Argument("low", _POOL_LOW, attacks="poor1"),
        Argument("priority", "priority > 0", attacks="high fair excess1"),
        Argument("excess1", "use > 1.1", "con", attacks="good1 good2"),
        Argument("excess2", "use > 1.2", "con", attacks="good1 good2"),
        Argument("excess3", "use > 1.3", "con", attacks="good1 good2"),
    ],
)

GRAPHS = (affordability, sustainability, inclusiveness, supply_security)
