"""How `trained` holds up on the test cases of `streets`, where things are not as in its training.

python benchmarks/robustness.py

It reports savings and not scores, since those would need a new optimum for each size.
"""

import pandas as pd

import smartgrid_pz as sg

CHANGES = {
    "none": {},
    "network one hour late": {"observations": ["streets", sg.delayed("grid", 1)]},
    "all features noisy": {"observations": sg.noisy("streets", 0.1)},
    "8 agents": {"num_agents": 8},
    "64 agents": {"num_agents": 64},
    "four weeks": {"weeks": 4},
}
POLICIES = {name: name for name in ("uncontrolled", "tuned-rule", "trained")}


def against_no_control(policies, **options):
    """The money saved per agent and week, and the overload as a share of the reference's."""
    result = sg.benchmark("streets", policies, score=False, **options)
    means = result.summary()[["cost", "overload"]]
    reference = means.loc["uncontrolled"]
    agent_weeks = result.agents["agent"].nunique() * options.get("weeks", 1)
    figures = {
        "saving": (reference["cost"] - means["cost"]) / agent_weeks,
        "overload": means["overload"] / reference["overload"],
    }
    return pd.DataFrame(figures).drop("uncontrolled").stack()


def among_selfish_homes(policy):
    """Every fourth home follows its own cheapest plan."""
    return sg.mix({f"home_{k}": "selfish" for k in range(0, 32, 4)} | {"*": policy})


if __name__ == "__main__":
    rows = {label: against_no_control(POLICIES, **options) for label, options in CHANGES.items()}
    mixed = {name: among_selfish_homes(name) for name in POLICIES}
    rows["a quarter selfish"] = against_no_control(mixed)
    print(pd.DataFrame(rows).T.round(2).to_string())
