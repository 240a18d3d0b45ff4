import os
import subprocess
import sys
import time

import pytest

from kindex.models.caps import standing_caps
from kindex.models.chat import Prompt
from kindex.models.client import complete
from kindex.models.errors import CapReached
from kindex.models.prices import listed_price
from kindex.models.service import Purpose
from kindex.state.spend import Cap, Span
from kindex.workspace import Workspace
from services import KEY, KEY_VARIABLE, Chat, Response, configure
from vault.errors import KinError

PROMPT = Prompt("Be brief.", "Is it so?", 100)
SOON = {"retry-after": "0.01"}
PROVIDERS = [{"provider": "anthropic"}, {"provider": "openai", "model": "gpt-5-mini"}]
TEST = Purpose("test")


@pytest.fixture
def server(home, monkeypatch):
    with Chat() as running:
        running.connect(home, monkeypatch)
        yield running


@pytest.fixture(params=PROVIDERS, ids=lambda settings: settings["provider"])
def either(request, server, home):
    configure(home, "llm", **request.param)
    return server


def call(prompt=PROMPT, purpose=TEST, **options):
    workspace = Workspace(**options)
    with workspace.session():
        return complete(workspace, prompt, purpose)


def failure(**options):
    with pytest.raises(KinError) as caught:
        call(**options)
    return str(caught.value)


def use(home):
    (only,) = home.json("budget")["uses_this_month"]
    return only


def test_the_sdk_writes_and_reads_the_cache_at_their_prices(server, home):
    prompt = Prompt("", "abc" * 10, 100, ["abc" * 5000])
    assert call(prompt).cost == pytest.approx((5000 * 1.25 + 10 + 10 * 5) / 1e6)
    assert call(prompt).cost == pytest.approx((5000 * 0.1 + 10 + 10 * 5) / 1e6)
    assert use(home)["tokens"] == {"input": 20, "output": 20, "cache_write": 5000, "cache_read": 5000}
    assert "test, claude-haiku-4-5-20251001: $0.0069 in 2 calls" in home.kin("budget").out
    configure(home, "llm", cache_control="false")
    assert call(prompt).cost == pytest.approx((5010 + 10 * 5) / 1e6)


def test_openai_counts_cached_tokens_once(server, home):
    configure(home, "llm", **PROVIDERS[1])
    assert call(Prompt("", "abc" * 1000, 100)).cost == pytest.approx((500 * 0.25 + 500 * 0.025 + 10 * 2) / 1e6)


def test_passing_failures_are_retried_and_cost_nothing(either, home):
    either.planned += [Response(429, headers=SOON), Response(529, headers=SOON)]
    assert call().text == "Yes."
    assert (len(either.requests), use(home)["calls"]) == (3, 1)
    either.planned += [Response(500, headers=SOON)] * 4
    assert "answered 500" in failure()
    assert (len(either.requests), use(home)["calls"]) == (7, 1)


@pytest.mark.parametrize(
    ("response", "complaint"),
    [
        (Response(429, headers={"retry-after": "3600"}), "in 3,600 seconds"),
        (Response(429, headers={"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}), "seconds"),
        (Response(400, {"error": {"message": f"Bad model for {KEY}"}}), "400: Bad model for [key]."),
        (Response(307, headers={"location": "/elsewhere"}), "answered 307"),
        (Response(200, "<html>"), "cannot read"),
        (Response(200, {}), "cannot read"),
    ],
)
def test_other_failures_are_told_at_once(either, response, complaint):
    either.planned.append(response)
    assert complaint in failure()
    assert len(either.requests) == 1


def test_a_call_without_an_answer_counts_at_its_worst(either, home):
    configure(home, "llm", timeout_seconds=0.3, max_retries=0)
    either.planned += [Response(-1), Response(0)]
    assert "llm.timeout_seconds" in failure()
    assert "broke" in failure()
    assert use(home)["unsettled"] == 2 and use(home)["spent"] > 2 * 100 * 2e-6


def test_a_server_that_is_down_costs_nothing(either, home):
    with Chat() as gone:
        configure(home, "llm", base_url=gone.url)
    assert "cannot be reached" in failure()
    assert home.json("budget")["today"]["spent"] == 0


def test_keys_fall_back_and_are_never_shown(either, home, monkeypatch):
    configure(home, "llm", api_key_env=f"NOT_SET_ANYWHERE, {KEY_VARIABLE}")
    assert call().text == "Yes."
    for wrong in ("sk-wrong-key-123", "sk-wrong\nkey"):
        monkeypatch.setenv(KEY_VARIABLE, wrong)
        assert KEY_VARIABLE in failure() and "wrong" not in failure()
    configure(home, "llm", api_key_env=KEY)
    assert "llm.api_key_env" in failure() and KEY not in failure()
    configure(home, "llm", base_url=either.url.replace("//", f"//me:{KEY}@"))
    assert "plain address" in failure() and KEY not in failure()


@pytest.mark.parametrize("settings", PROVIDERS)
def test_a_providers_key_does_not_go_to_another_server(home, monkeypatch, settings):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, KEY)
    with Chat(key="") as server:
        configure(home, "llm", enabled="true", base_url=server.url, **settings)
        assert call().text == "Yes."
    assert KEY not in str(server.requests)


def test_only_the_users_own_config_turns_a_model_on(repo, home):
    with Chat(key="") as server:
        settings = f"llm: {{enabled: true, base_url: '{server.url}'}}\nbudget: {{daily: 99}}\n"
        repo.write(".kin/config", f"format: 1\n{settings}ranking: {{reranker: evil/model, hop_decay: 0.25}}\n")
        assert "No model is turned on" in failure(project_path=str(repo.root))
    config = Workspace(str(repo.root)).config
    assert (config["budget.daily"], config["ranking.reranker"], config["ranking.hop_decay"]) == (0.5, "", 0.25)
    assert not server.requests


def test_a_missing_sdk_names_its_extra(server, home, monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    assert "'llm' extra" in failure()
    assert home.json("budget")["today"]["spent"] == 0


@pytest.mark.parametrize(("period", "setting"), [("today", "daily"), ("week", "weekly"), ("month", "monthly")])
def test_each_cap_counts_its_own_period_and_the_worst_case(server, home, period, setting):
    configure(home, "budget", **{"daily": 99, "weekly": 99, "monthly": 99, setting: 1})
    workspace = Workspace()
    with workspace.session():
        start = standing_caps(workspace)[period].span.since
        workspace.state.rows("INSERT INTO spend(at, cost) VALUES(?, 5)", start - 1)
        assert call().text == "Yes."
        # What is left would pay for the real answer, but not for the longest.
        workspace.state.rows("INSERT INTO spend(at, cost, feature, conversation) VALUES(?, 0.9996, '', '')", start)
    assert f"budget.{setting} leaves $0.0003" in failure()
    assert len(server.requests) == 1
    then = time.localtime(start)
    assert (then.tm_hour, {"today": 0, "week": then.tm_wday, "month": then.tm_mday - 1}[period]) == (0, 0)


def test_a_conversation_can_have_a_cap_of_its_own(server, home):
    def judge(conversation):
        cap = Cap("attention.max_conversation_cost", 0.0006, Span(conversation=conversation))
        return call(purpose=Purpose("attention", conversation, [cap]))

    cost = judge("one").cost
    with pytest.raises(CapReached, match="max_conversation_cost"):
        judge("one")
    judge("two")
    told = home.json("budget", "--conversation-id", "one")["conversation"]
    assert told == {"id": "one", "spent": pytest.approx(cost), "spent_today": pytest.approx(cost)}


def test_processes_that_reserve_at_once_stay_under_the_cap(home):
    program = (
        "import contextlib; from kindex.workspace import Workspace; from kindex.models import caps, errors\n"
        "workspace = Workspace(); workspace.state; print(flush=True); input()\n"
        "for _ in range(40):\n"
        "  with contextlib.suppress(errors.CapReached): caps.reserve(workspace, 'test', '', 'm', 1 / 128, [])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", program], **pipes) for _ in range(4)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        os.write(process.stdin.fileno(), b"\n")
    for process in processes:
        process.communicate()
        assert process.returncode == 0
    assert (use(home)["calls"], home.json("budget")["can_spend"]) == (64, False)


def test_an_unknown_model_is_dear_until_its_price_is_stated(server, home):
    configure(home, "llm", provider="openai", model="new-model")
    prompt = Prompt("", "abc" * 1000, 100)
    assert call(prompt).cost == pytest.approx((1000 * 15 + 10 * 75) / 1e6)
    configure(home, "llm", input_price=1, output_price=2)
    assert call(prompt).cost == pytest.approx((1000 + 10 * 2) / 1e6)
    assert listed_price("openai/gpt-5-2025-08-07") == listed_price("gpt-5") != listed_price("gpt-5-pro")


def test_a_local_model_is_free_and_ollama_gets_a_wide_window(home):
    with Chat(key="") as server:
        configure(home, "llm", enabled="true", provider="openai", model="qwen3:8b", base_url=server.url)
        configure(home, "budget", daily=0)
        server.says = "<think>Hm.</think>\nYes."
        assert call()[::3] == ("Yes.", 0)
        server.ollama = {"details": {"family": "qwen3"}}
        assert call(Prompt("", "word " * 9000, 100)).text == "Yes."
    assert [request.path for request in server.requests] == ["/v1/chat/completions", "/api/chat"]


@pytest.mark.parametrize(
    ("model", "facts"), [("big:Cloud", {}), ("big:120b-cloud", {}), ("alias", {"remote_model": "big"})]
)
def test_a_cloud_model_behind_ollama_needs_consent_and_is_not_free(home, model, facts):
    with Chat(key="") as server:
        server.ollama = {"details": {}} | facts
        configure(home, "llm", enabled="true", provider="openai", model=model, base_url=server.url)
        assert "llm.allow_cloud" in failure() and not server.requests
        configure(home, "llm", allow_cloud="true")
        assert call().cost > 0


@pytest.mark.parametrize(
    ("section", "name", "value"),
    [
        ("llm", "provider", "ollama"),
        ("llm", "base_url", "localhost:11434"),
        ("llm", "timeout_seconds", "0"),
        ("budget", "daily", "nan"),
    ],
)
def test_a_bad_setting_is_named(server, home, section, name, value):
    configure(home, section, **{name: value})
    assert f"'{section}.{name}'" in failure()
    assert not server.requests
