import json
import time

import pytest

from services import Chat

PROMPT = "please ship the billing service, it is friday evening"


@pytest.fixture
def shop(repo):
    repo.add("Nothing risky goes out on a Friday", "--type", "constraint")
    repo.add("Billing amounts are whole cents, and are never rounded twice", "--type", "decision")
    return repo


@pytest.fixture
def judge(home, monkeypatch):
    with Chat() as service:
        service.connect(home, monkeypatch, provider="openai", model="gpt-5-mini")
        service.says = (
            'Here: [{"note": 1, "confidence": 0.9, "reason": "It is\\nFriday"}, {"note": 2, "confidence": 0.2}]'
        )
        yield service


def told(place, prompt=PROMPT, **payload):
    return json.dumps(place.hook("prompt-check", "claude", prompt=prompt, **payload))


def test_it_is_off_until_asked_for_and_then_looks_every_few_prompts(shop):
    assert told(shop) == "{}" and "is off" in shop.kin("attention", "check", "--text", PROMPT).out
    shop.kin("attention", "on")
    shop.kin("attention", "off", "--conversation-id", "2")
    assert told(shop, session_id="2") == told(shop, "hello") == told(shop) == told(shop) == "{}"
    assert "Friday" in told(shop)
    assert shop.json("attention", "--conversation-id", "1")["ticks"] == 4
    assert shop.json("attention", "inherit", "--conversation-id", "2")["enabled"]
    assert not shop.json("attention", "inherit")["enabled"]


def test_the_judge_chooses_within_its_caps(shop, judge, home):
    check = ("attention", "check", "--force", "--text", PROMPT, "--conversation-id")
    assert [node["reason"] for node in shop.json(*check, "1")["raised"]] == ["It is\nFriday"]
    spent = shop.json("attention", "budget", "--conversation-id", "1")
    assert "attention" in json.dumps(spent)
    home.kin("config", "set", "--global", "attention.max_conversation_cost", "0.0000001")
    assert "max_conversation_cost" in shop.kin(*check, "2", status=1).err
    home.kin("config", "set", "--global", "attention.max_check_cost", "0.0000001")
    assert "max_check_cost" in shop.kin(*check, "2", status=1).err
    assert len(judge.requests) == 1
    estimate = shop.json("attention", "estimate", "--messages", "10")
    assert estimate["window_estimate"] == pytest.approx(4 * estimate["per_check_estimate"]["amount"], abs=1e-6) != 0


def test_a_hook_leaves_the_judge_to_work_in_the_background(shop, judge):
    assert told(shop) == "{}" and not judge.requests
    shop.kin("attention", "on")
    shop.write("kindex/__main__.py", "raise SystemExit('The project was imported')")
    later = told(shop)
    for _ in range(600):
        if (later := told(shop, "")) != "{}":
            break
        time.sleep(0.1)
    assert "It is Friday" in later and told(shop, "") == "{}"


def test_a_judge_that_fails_takes_nothing_else_from_the_hook(shop, judge):
    judge.says = "I cannot say."
    outcome = shop.kin(
        "prompt-check", "--force-attention", "--deadline-ms", "60000", "--text", "nothing risky goes out on a Friday?"
    )
    assert "Nothing risky" in outcome.out and "Attention was skipped" in outcome.err


def test_agent_config_layers_and_keeps_to_its_keys(repo, home):
    home.write(".config/kindex/kin.yaml", "# Mine\nattention:\n  tick_interval: 5\n")
    repo.kin("agent-config", "set", "attention.tick_interval", "2", "--client", "claude")
    repo.kin(
        "agent-config",
        "set",
        "attention.tick_interval",
        "1",
        "--client",
        "claude",
        "--scope",
        "instance",
        "--instance",
        "a.b",
    )

    def interval(*flags):
        return repo.json("agent-config", *flags)["effective"]["attention.tick_interval"]

    claude = ("--client", "claude")
    assert [interval("--client", "codex"), interval(*claude), interval(*claude, "--instance", "a.b")] == [5, 2, 1]
    repo.kin("agent-config", "set", "attention.tick_interval", "inherit", *claude)
    assert interval(*claude) == 5 and (home.root / ".config/kindex/kin.yaml").read_text().startswith("# Mine")
    assert "cannot be set" in repo.kin("agent-config", "set", "data_dir", "/tmp", *claude, status=1).err
    assert "whole number" in repo.kin("agent-config", "set", "hooks.prime_tokens", "many", *claude, status=1).err
    repo.kin("agent-config", "set", "hooks.prime_tokens", "100", *claude)
    repo.add("A long decision. " + "Words. " * 200, "--type", "decision")
    assert len(str(repo.hook("prime", "claude"))) < len(str(repo.hook("prime", "codex"))) - 200
