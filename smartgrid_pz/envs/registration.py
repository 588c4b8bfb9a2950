"""Every preset in PettingZoo's registry, as `smartgrid/<name>-v<version>`."""

import pettingzoo

from smartgrid_pz.scenarios.catalogue import PRESETS


def register() -> None:
    for name, preset in PRESETS.items():
        env_id, scenario = f"smartgrid/{name}-v{preset.version}", {"scenario": name}
        pettingzoo.register("parallel", env_id, "smartgrid_pz:parallel_env", kwargs=scenario)
        pettingzoo.register("aec", env_id, "smartgrid_pz:env", kwargs=scenario)
