"""Make rows of the published results anew, and then the manual's tables.

python tools/publish.py streets spread trained

Without rows, it makes all of that task's. Rows of another version of the task are dropped.
A row that is no baseline is named as ROW=FOLDER, and its runs are the policy files in there.
--result takes the rows from a pickle instead, as `benchmarks/train_sb3.py --out` writes it.
"""

import argparse
import json
import pickle
import sys
from pathlib import Path

import scenario_tables

import smartgrid_pz as sg
from smartgrid_pz.evaluation.fingerprints import recipe
from smartgrid_pz.evaluation.result import Result
from smartgrid_pz.evaluation.setting import with_row_names

RESULTS = Path(__file__).parents[1] / "smartgrid_pz" / "evaluation" / "results"
RULES = ["uncontrolled", "spread", "cheapest-hours", "tuned-rule"]
BASELINES = {
    "streets": [*RULES, "selfish", "capped", "trained", "optimum"],
    "feeder": [*RULES, "selfish", "trained", "local-mpc", "forecast-mpc", "optimum"],
    "community": [
        *("idle", "self-consumption", "community-rule", "trained"),
        *("forecast-mpc", "mpc", "optimum"),
    ],
}
LEARNERS = ["sb3-ppo", "ippo", "mappo", "gradient-blind", "gradient"]
OTHER_TRACKS = ["gradient-shared", "gradient-dimming"]
FACTS = ("operator", "options", "sees", "declared")  # the others are for pictures


def policies_of(rows):
    policies = {}
    for row in rows:
        name, _, folder = row.partition("=")
        files = sorted(Path(folder).glob("*.npz"))
        policies[name] = [sg.load_policy(file) for file in files] if folder else name
    return policies


def beside_earlier_rows(name, result):
    """The result, with the published rows of this version that it does not replace."""
    earlier = sg.published(name)
    is_kept = ~with_row_names(earlier.episodes)["policy"].isin(result.setting.policies)
    if earlier.versions["scenario"] != result.versions["scenario"] or not is_kept.any():
        return result
    return (
        Result.from_plain(**earlier.to_plain() | {"episodes": earlier.episodes[is_kept]}) + result
    )


def in_order(name, episodes):
    """Learners stand before the bundled policy, and the other tracks and any new rows last."""
    baselines = BASELINES[name]
    place = baselines.index("trained")
    rows = [*baselines[:place], *LEARNERS, *baselines[place:], *OTHER_TRACKS]
    places = {row: place for place, row in enumerate(rows)}
    return episodes.sort_values("policy", key=lambda column: column.map(places), kind="stable")


def publish(name, result):
    """Write the rows of a `benchmark` of a task, such as those of another library's learner."""
    is_late = any(facts.late for facts in result.setting.policies.values())
    if "finished" in result.summary() or result.setting.timed_out or is_late:
        sys.exit(f"Nothing is published. {result.caption}")
    plain = beside_earlier_rows(name, result).to_plain()

    episodes = in_order(name, plain["episodes"])
    episodes.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.8g")

    setting = plain["setting"]
    setting["recipe"] = setting["recipe"] or recipe(name)
    for field in ("network", "agents", "first_case", "fingerprint"):
        del setting[field]
    setting["policies"] = {
        row: {field: facts[field] for field in FACTS} for row, facts in plain["policies"].items()
    }
    (RESULTS / f"{name}.json").write_text(json.dumps(setting, indent=1) + "\n")
    scenario_tables.update_pages()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=BASELINES)
    parser.add_argument("rows", nargs="*")
    parser.add_argument("--operator")
    parser.add_argument("--result", type=Path)
    arguments = parser.parse_args()

    task = arguments.task
    if arguments.result and (arguments.rows or arguments.operator):
        parser.error("--result brings its own rows and operator")
    if arguments.result:
        result = pickle.loads(arguments.result.read_bytes())
    else:
        rows = arguments.rows or BASELINES[task]
        # Unless the optimum is among them, the rows take their scores from the published ones.
        result = sg.benchmark(
            task, policies_of(rows), score="optimum" in rows, operator=arguments.operator
        )

    published, version = sg.published(task), result.versions["scenario"]
    if (result.setting.scenario, result.split) != (task, "test"):
        sys.exit(f"The result is not of the test split of {task}.")
    if published.versions["scenario"] != version and "optimum" not in result.setting.policies:
        sys.exit("The task has a new version, so its rows must include the optimum.")
    publish(task, result)


if __name__ == "__main__":
    main()
