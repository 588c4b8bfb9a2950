"""The public API is kept for good: a line of api.txt may gain optional arguments, and no more."""

import dataclasses
import inspect
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest
import typer.main

import building_env
import building_env.cli
import smartgrid_pz as sg
import smartgrid_pz.cli.app
from tests.examples import ROOT

# The engine's own use of public classes; docs/api.md says that these may change.
INTERNAL = {"enact", "check", "active", "battery_mode", "stores_production"}
INTERNAL |= {"grid", "outcome", "ranked_comfort", "remainder"}


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def described(name, thing):
    """A line for the thing, and for each public member that this project gives it."""
    is_class = inspect.isclass(thing)
    called = (is_class and thing.__name__ != "Transition") or inspect.isfunction(thing)
    yield name + (signature(thing) if called else "")
    if is_class:
        yield from members(name, thing)


def members(name, kind):
    ours = [c for c in kind.__mro__ if c.__module__.startswith(("smartgrid_pz", "building_env"))]
    fields = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    for member in sorted({n for c in ours for n in [*vars(c), *fields] if n[0] != "_"} - INTERNAL):
        found = getattr(kind, member, None)
        yield f"{name}.{member}" + (
            signature(found) if inspect.isroutine(found) and callable(found) else ""
        )


def public_api():
    modules = {
        "sg": sg,
        "sg.comfort": sg.comfort,
        "sg.rewards": sg.rewards,
        "building_env": building_env,
    }
    for prefix, module in modules.items():
        for name in module.__all__:
            yield from described(f"{prefix}.{name}", getattr(module, name))
    returned = {
        "parallel_env()": sg.parallel_env(),
        "batched_env()": sg.batched_env(),
        "evaluate()": sg.evaluate("commons", "idle", [0], max_cycles=1),
        "make_vec()": gymnasium.make_vec("BuildingBattery-v0"),
    }
    for name, thing in returned.items():
        yield from members(name, type(thing))
    for program, cli in {
        "smartgrid-pz": smartgrid_pz.cli.app,
        "building-env": building_env.cli,
    }.items():
        for name, command in typer.main.get_command(cli.app).commands.items():
            yield " ".join([program, name, *(p.opts[0] for p in command.params)])


def test_the_public_names_and_signatures_are_those_that_were_released():
    assert list(public_api()) == Path(__file__).with_name("api.txt").read_text().splitlines()


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    names = [name for module in (sg, sg.rewards, building_env) for name in module.__all__]
    assert [name for name in names if f"`{name}" not in page and f".{name}" not in page] == []


def test_importing_reads_no_data_and_loads_no_heavy_library():
    code = """
import sys
opened = []
sys.addaudithook(lambda event, arguments: event == "open" and opened.append(str(arguments[0])))
import smartgrid_pz, building_env
print(*{"pandas", "matplotlib", "highspy", "scipy", "torch"} & set(sys.modules), end="")
print(*[path for path in opened if path.endswith((".npz", ".csv"))], end="")
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == ""


@pytest.mark.parametrize("extra", ["sb3", "torchrl", "benchmarl", "rllib"])
def test_a_missing_extra_gives_the_install_command(extra, monkeypatch):
    for library in ("stable_baselines3", "torch", "benchmarl", "ray"):
        monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=rf'pip install "\.\[{extra}\]"'):
        __import__(f"smartgrid_pz.integrations.{extra}")
