import re
import sys

import pytest

import smartgrid_pz as sg
from tests.examples import PAGES, ROOT, run_page

WITH_EXAMPLES = [
    p for p in PAGES if re.search(r"(?<!-->\n)```(python|console)", p.read_text("utf-8"))
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_every_example_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    assert run_page(page) > 0


def test_every_link_leads_to_a_file():
    links = [
        (p, link) for p in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", p.read_text("utf-8"))
    ]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_every_reward_feature_and_kpi_is_documented():
    def missing(names, page):
        text = (ROOT / "docs" / page).read_text("utf-8")
        return [name for name in names if f"`{name}`" not in text]

    features = {
        n for s in ("classic", "commons", "community") for n in sg.parallel_env(s).observation_names
    }
    assert missing([name for name in features if "_in_" not in name], "grid.md") == []
    assert missing(sg.rewards.NAMES, "rewards.md") == []
    assert (
        missing(sg.evaluate("community", "idle", [0], max_cycles=1).episodes, "evaluation.md") == []
    )
