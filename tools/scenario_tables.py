"""Write the manual's tables anew, from the scenarios and the published results.

python tools/scenario_tables.py

A page marks the place with `<!-- generated: TABLE SCENARIO... -->` and `<!-- end -->`.
"""

import re
from pathlib import Path

import numpy as np

import smartgrid_pz as sg
from smartgrid_pz.core.calendar import SPLITS
from smartgrid_pz.policies.baselines import HEURISTICS
from smartgrid_pz.scenarios.catalogue import PRESETS
from smartgrid_pz.scenarios.streets import SUMMER

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_MARKED = re.compile(r"(<!-- generated: (\w+) (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


def facts(name):
    scenario, env = sg.scenario(name), sg.parallel_env(name)
    resolved, network, version = scenario.resolved, scenario.network, PRESETS[name].version
    actions = env.action_space(env.possible_agents[0])
    start = "a random day" if scenario.random_start else "the first row"
    found = {
        "Version": f"{version}, registered as `smartgrid/{name}-v{version}`",
        "Agents": len(scenario.agents),
        "Rules": f"`{type(scenario.rules).__name__}`",
    }
    if network is not None:
        found["Network"] = (
            f"{len(network.buses)} buses, {len(network.lines)} lines, "
            f"a transformer of {network.transformer.kva:g} kVA"
        )
    found |= {
        "An agent's action": f"{actions.shape[0]} from {actions.low[0]:g} to "
        f"{actions.high[0]:g}, mode `{resolved.action_mode}`",
        "An agent's observation": f"{len(env.observation_names)} numbers",
        "Reward": f"`{resolved.rewards}`",
        "Episode": f"{env.max_cycles:,} steps of {resolved.step_hours:g} h, from {start}",
    }
    if scenario.random_start:
        found["Weeks"] = _weeks_by_split(resolved.weeks or range(52))
    return found


def _weeks_by_split(weeks):
    counts = []
    for split in ("fit", "validation", "test"):
        count = sum(week % 4 in SPLITS[split] for week in weeks)
        counts.append(f"{count} `{split}`")
    return ", ".join(counts)


def facts_table(*names):
    return _table({f"`{name}`": facts(name) for name in names})


def agents_table(name):
    scenario = sg.scenario(name)
    params, hours = scenario.params, scenario.resolved.step_hours
    profiles = list(scenario.agents.values())
    sizes = {
        "Mean need, kW": params.mean_need / hours,
        "Peak production, kW": params.peak_production / hours,
        "Battery, kWh": [p.battery.capacity for p in profiles],
        "Car charger, kW": [p.car.power if p.car else 0 for p in profiles],
        "Heat loss, kW/K": [p.heat_pump.loss if p.heat_pump else 0 for p in profiles],
    }
    if scenario.resolved.action_mode == "share":
        sizes["Action limit, kWh"] = params.action_limit

    columns = {}
    for kind in dict.fromkeys(profile.name for profile in profiles):
        is_of_kind = np.array([profile.name == kind for profile in profiles])
        column = {"Agents": is_of_kind.sum()}
        for label, values in sizes.items():
            if np.any(values):
                column[label] = _span(np.asarray(values)[is_of_kind])
        columns[f"`{kind}`"] = column
    return _table(columns)


def _span(values):
    """The range of those that are not 0, and how many agents that is if it is not all."""
    had = values[values != 0]
    lowest, highest = (f"{round(end, 2):.3g}" for end in (had.min(), had.max()))
    span = lowest if lowest == highest else f"{lowest} to {highest}"
    return span if len(had) == len(values) else f"{span} ({len(had)} of them)"


def features_list(name):
    return ", ".join(f"`{n}`" for n in sg.parallel_env(name).observation_names) + "\n"


def _table(columns):
    """Markdown, from each column's cells by their row's label. The first column has all rows."""
    lines = [_line(["", *columns]), "|---" * (len(columns) + 1) + "|"]
    for label in next(iter(columns.values())):
        lines.append(_line([label, *(column.get(label) for column in columns.values())]))
    return "\n".join(lines) + "\n"


def _line(cells):
    return f"| {' | '.join(map(str, cells))} |"


def results_table(name):
    result = sg.published(name)
    headers, *rows = result.table()
    shown = {"score": "Score", "overload": "Overload, kWh", "sees": "Sees"}
    cells = {f"`{row[0]}`": dict(zip(headers, row, strict=True)) for row in rows}
    columns = {
        title: {policy: row[header] for policy, row in cells.items()}
        for header, title in shown.items()
        if header in headers
    }
    if name == "streets":
        del columns["Sees"]
        first = {"Track": _tracks(result), "Score": columns["Score"]}
        columns = first | _seasons(result.episodes) | columns
    reference, optimal = result.episodes[["reference_cost", "optimal_cost"]].mean()
    scale = f"A score of 0 costs €{reference:,.0f}, and 1 costs €{optimal:,.0f}."
    return f"{result.caption} {scale}\n\n{_table(columns)}"


def _tracks(result):
    """A row that sees more than the homes could report is in none."""
    tracks = {}
    for policy, row in result.summary().iterrows():
        if row["sees"] not in ("own", "shared"):
            tracks[f"`{policy}`"] = "none"
        else:
            tracks[f"`{policy}`"] = row["sees"] if row["operator"] == "none" else row["operator"]
    return tracks


def _seasons(episodes):
    weeks = [int(re.search(r"week (\d+)", case.name)[1]) for case in sg.suite("streets", "test")]
    in_summer = np.isin(weeks, SUMMER)[episodes["case"]]
    columns = {}
    for season, rows in {"Winter": episodes[~in_summer], "Summer": episodes[in_summer]}.items():
        sums = rows.groupby("policy")[["cost", "reference_cost", "optimal_cost"]].sum()
        scores = sums.eval("(reference_cost - cost) / (reference_cost - optimal_cost)")
        columns[season] = {f"`{policy}`": f"{score:z.2f}" for policy, score in scores.items()}
    return columns


def headline_table(*names):
    rows = {"IPPO": "ippo", "MAPPO": "mappo", "Backpropagation through the env": "gradient"}
    columns = {}
    for name in names:
        scores = sg.published(name).summary()["score"]
        best = {"The best rule of thumb": scores.filter(HEURISTICS).max()}
        found = best | {label: scores[policy] for label, policy in rows.items()}
        columns[f"[`{name}`](docs/{name}.md)"] = {k: f"{score:.2f}" for k, score in found.items()}
    return _table(columns)


TABLES = {
    "facts": facts_table,
    "agents": agents_table,
    "features": features_list,
    "results": results_table,
    "headline": headline_table,
}


def updated(text):
    """A page with its tables made anew."""

    def anew(place):
        opening, table, names, closing = place.groups()
        return f"{opening}\n{TABLES[table](*names.split())}\n{closing}"

    return _MARKED.sub(anew, text)


def update_pages():
    for page in PAGES:
        page.write_text(updated(page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    update_pages()
