import pytest

import smartgrid_pz as sg
from smartgrid_pz.integrations import benchmarl


@pytest.mark.parametrize(("algorithm", "scenario"), [("mappo", "commons"), ("ippo", "community")])
def test_an_experiment_trains_and_becomes_a_policy(script, tmp_path, algorithm, scenario):
    experiment = script("train_benchmarl").train(algorithm, scenario, 2, 0, tmp_path)
    assert experiment.total_frames == 2 * 1680
    result = sg.evaluate(scenario, benchmarl.policy(experiment), [0], max_cycles=24)
    assert result.episodes["battery_cycles"][0] > 0
