"""Results add up only if they are of the same episodes in the same world."""

import dataclasses
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import smartgrid_pz as sg
from smartgrid_pz.evaluation.fingerprints import fingerprint
from smartgrid_pz.evaluation.result import Result
from tests.evaluation.common import constant, small_street
from tests.streets import street


def played(scenario, name, **options):
    return sg.benchmark(scenario, {name: "idle"}, score=False, **options)


def without_fingerprint(result):
    """As earlier releases made them."""
    plain = result.to_plain()
    del plain["setting"]["fingerprint"]
    return Result.from_plain(**plain)


def with_profiles(**changes):
    agents = small_street().agents
    changed = {name: dataclasses.replace(own, **changes) for name, own in agents.items()}
    return small_street().replace(agents=changed)


@pytest.mark.parametrize("play", [sg.benchmark, sg.evaluate])
def test_results_add_up_to_what_one_call_gives(play):
    rule, mine = {"rule": "selfish"}, {"mine": [constant(0.2), "idle"]}
    first = play(small_street(), rule)
    second = play(small_street(), mine, score=False)
    both = play(small_street(), rule | mine)

    assert repr(first + second) == repr(both)
    score = both.summary().loc["mine", "score"]
    assert (second + first).summary().loc["mine", "score"] == pytest.approx(score, rel=1e-12)
    pd.testing.assert_frame_equal((first + second).agents, both.agents)


# None of these changes what `idle` costs, so the reference's costs cannot tell them apart.
@pytest.mark.parametrize(
    ("other", "part"),
    [
        (small_street(capacity=40), "agents"),
        (with_profiles(battery=sg.BatterySpec(4, 2, efficiency=0.9)), "agents"),
        (with_profiles(export_limit=1), "agents"),
        (with_profiles(comfort=lambda consumption, need: consumption / need), "agents"),
        (small_street(tariff=sg.Tariff([0.1] * 6 + [0.4] * 18, 0.01)), "tariff"),
        (small_street(rules=sg.EnergySharing()), "rules"),
        (small_street(network=sg.Network(transformer=sg.Transformer(1000))), "network"),
    ],
)
def test_results_of_another_world_are_refused(other, part):
    with pytest.raises(ValueError, match=f"differ in their scenario's {part}"):
        played(small_street(), "one") + played(other, "other")


def test_suites_that_differ_in_a_later_case_are_refused():
    one = sg.Suite([small_street(), small_street()])
    other = sg.Suite([small_street(), small_street(capacity=5)])
    with pytest.raises(ValueError, match="scenario's agents"):
        played(one, "one") + played(other, "other")


def on_streets(name, change=None, **options):
    suite = sg.suite("streets", "validation")
    suite = suite if change is None else suite.map(change)
    return sg.evaluate(suite, {name: "idle"}, [3], score=False, max_cycles=1, **options)


def test_a_bundled_suite_adds_up_with_a_mapped_one_only_if_the_world_is_the_same():
    def dearer_overload(case):
        return case.replace(network=dataclasses.replace(case.network, price=7))

    bundled = on_streets("bundled")
    mapped = on_streets("mapped", lambda case: case.replace(observations=["hour"]))
    assert list((bundled + mapped).summary().index) == ["bundled", "mapped"]
    with pytest.raises(ValueError, match="scenario's network"):
        bundled + on_streets("dearer", dearer_overload)
    with pytest.raises(ValueError, match="num_agents=8"):
        bundled + on_streets("smaller", num_agents=8)


@pytest.mark.parametrize("recipe", [None, {"name": "streets", "version": 0, "sizes": {}}])
def test_a_result_keeps_its_tasks_version_and_joins_no_other(recipe):
    plain = on_streets("old").to_plain()
    versions = {"package": "smartgrid-pz 0.3.0", "scenario": "streets-v0, max_cycles=1"}
    plain["setting"] |= {"versions": versions, "recipe": recipe}
    old = pickle.loads(pickle.dumps(Result.from_plain(**plain)))

    assert old.caption.startswith("streets-v0")
    for new in (on_streets("new"), on_streets("new", lambda case: case)):
        with pytest.raises(ValueError, match="their scenario: streets-v0"):
            old + new


def test_other_scripts_make_another_world():
    def beside(script):
        return played(small_street(), script, scripted={"b": sg.baseline(script)})

    with pytest.raises(ValueError, match="scripted agents"):
        beside("idle") + beside("self-consumption")


@pytest.mark.parametrize(
    "changes",
    [{"observations": ["hour"]}, {"rewards": "bill"}, {"action_mode": "devices"}, {"name": "x"}],
)
def test_another_task_in_the_same_world_adds_up(changes):
    first = sg.benchmark(small_street(), "selfish")
    as_fields = played(small_street(**changes), "as fields")
    stored = pickle.loads(pickle.dumps(played(small_street().replace(**changes), "stored")))

    scores = (first + as_fields + stored).summary()["score"]
    assert scores.tolist() == pytest.approx([1, 0, 0])


def test_unscored_results_with_other_rewards_keep_their_costs(tmp_path):
    both = played(small_street(), "one") + played(small_street(), "other", rewards="bill")
    assert both.table()[0] == ["policy", "runs", "cost", "sees"]
    assert "Cost" in both.report(tmp_path / "report.html").read_text("utf-8")


def test_a_changed_preset_adds_up_with_the_preset_if_its_world_is_the_same():
    options = {"max_cycles": 2}
    changed = sg.scenario("community").replace(observations=["hour"])
    both = played("community", "one", **options) + played(changed, "other", **options)
    assert list(both.summary().index) == ["one", "other"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"split": "validation"}, "split: test and validation"), ({"max_cycles": 3}, "steps")],
)
def test_other_episodes_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        played(small_street(), "one") + played(small_street(), "other", **options)


def test_other_seeds_and_a_name_that_stands_twice_are_refused():
    one = sg.evaluate(small_street(), {"one": "idle"}, [0, 1], score=False)
    other = sg.evaluate(small_street(), {"other": "idle"}, [0, 2], score=False)
    with pytest.raises(ValueError, match="episodes: seed 0, seed 1 and seed 0, seed 2"):
        one + other
    with pytest.raises(ValueError, match="duplicate policy"):
        one + one


def test_a_result_without_a_fingerprint_is_compared_by_its_version_and_costs():
    old = without_fingerprint(played(small_street(), "old"))
    both = old + played(small_street(), "new")
    with pytest.raises(ValueError, match="the cost of idle"):
        old + played(small_street(tariff=sg.Tariff(0.2)), "cheaper")
    with pytest.raises(ValueError, match="their scenario:"):
        old + played(small_street(name="renamed"), "renamed")
    with pytest.raises(ValueError, match="scenario's agents"):  # the sum keeps the new one's
        both + played(small_street(capacity=40), "larger")


def test_a_fingerprint_is_the_same_in_another_process_and_after_play():
    script = (
        "from smartgrid_pz.evaluation.fingerprints import fingerprint;"
        "from tests.streets import street; print(fingerprint(street(2), [0], {}))"
    )
    elsewhere = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    case = street(2)
    sg.evaluate(case, "spread", [0], score=False)
    assert elsewhere.stdout.strip() == str(fingerprint(case, [0], {}))


def test_a_fingerprint_ignores_the_last_bit_but_not_a_functions_constant():
    def of(need, factor):
        profile = sg.AgentProfile("home", need, comfort=lambda used, need: factor * used / need)
        return fingerprint(sg.Scenario({"home": profile}), [0], {})

    assert of([0.3, 1], 0.5) == of([np.nextafter(0.3, 1), 1], 0.5)
    assert of([0.3, 1], 0.5) != of([0.3, 1], 0.6)


def test_a_fingerprint_has_the_dates_of_a_series():
    def of(start):
        need = pd.Series(np.arange(48.0), pd.date_range(start, periods=48, freq="h"))
        return fingerprint(sg.Scenario({"home": sg.AgentProfile("home", need)}), [0], {})

    assert of("2024-01-01") == of("2024-01-01")
    assert of("2024-01-01") != of("2024-01-01 01:00")


@pytest.mark.parametrize("name", ["streets", "feeder", "community"])
def test_the_published_rows_are_what_is_played_today(name):
    table = sg.published(name) + sg.benchmark(name, {"again": "trained"}, score=False)
    scores = table.summary()["score"]
    assert scores["again"] == pytest.approx(scores["trained"], abs=1e-3)
    assert scores["optimum"] == pytest.approx(1)


def test_the_published_rows_of_streets_name_their_tracks():
    rows = sg.published("streets").summary().filter(regex="gradient|ppo", axis=0)
    tracks = {policy: (row["sees"], row["operator"]) for policy, row in rows.iterrows()}
    own = dict.fromkeys(["sb3-ppo", "ippo", "mappo", "gradient-blind", "gradient"], ("own", "none"))
    others = {"gradient-shared": ("shared", "none"), "gradient-dimming": ("own", "dimming")}
    assert tracks == own | others
