import os
import re
import sys
from pathlib import Path

from vault.schema import RESERVED_KEYS

PROJECT = Path(__file__).parent.parent


def test_the_reference_is_current(home):
    made = home.process(sys.executable, PROJECT / "docs/make_reference.py").out
    assert made == (PROJECT / "docs/reference.md").read_text(), "run `make docs`"


def test_every_reserved_key_is_documented():
    documented = set(re.findall(r"`(\w+)`", (PROJECT / "docs/format.md").read_text()))
    assert set(RESERVED_KEYS) - documented == set()


def test_the_formats_example_is_a_sound_node(repo):
    repo.node("example.md", re.search(r"```markdown\n(.*?)```", (PROJECT / "docs/format.md").read_text(), re.DOTALL)[1])
    assert {finding["code"] for finding in repo.json("lint")} == {"unresolved-link"}
    assert repo.json("list")[0]["type"] == "decision"


def test_the_python_example_runs(repo):
    example = re.search(r"```python\n(.*?)```", (PROJECT / "docs/architecture.md").read_text(), re.DOTALL)[1]
    assert "Use Postgres for orders" in repo.process(sys.executable, "-c", example).out


def test_the_demo_plays(home):
    assert "That was all real" in home.process(sys.executable, PROJECT / "examples/demo.py").out


def test_the_policy_examples_run(repo, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    set_up, tags, *_ = re.findall(r"```sh\n(.*?)```", (PROJECT / "docs/policy.md").read_text(), re.DOTALL)
    assert "forbid: \\bprint" in repo.process("sh", "-ec", set_up).out
    assert "auth (completed)" in repo.process("sh", "-ec", tags).out
