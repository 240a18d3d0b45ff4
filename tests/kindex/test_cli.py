import contextlib
import io
import json
import os
import pty
import subprocess
import sys
import termios

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kindex.cli import binding, typer_app
from kindex.operations.catalog import ENTRIES
from support import KIN
from vault.errors import UsageError

WORDS = st.sampled_from(
    ["a", "a b", "", "3", "0.5", "-1", "-", "a,b", "team", "add", "--", "--nope", "--x y", "a=b", "é", "~", "*"]
)


@st.composite
def command_lines(draw):
    entry = draw(st.sampled_from(ENTRIES))
    options = [f"--{known.cli_name}" for known in binding.parameters(entry) if known.spec.place == "option"]
    flags = st.sampled_from(options)
    pieces = WORDS.map(lambda word: [word]) | flags.map(lambda flag: [flag]) | st.tuples(flags, WORDS).map(list)
    pieces |= st.tuples(flags, WORDS).map(lambda pair: ["=".join(pair)])
    return entry.command.split() + [word for piece in draw(st.lists(pieces, max_size=4)) for word in piece]


def outcome_of(parse, *arguments):
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            return parse(*arguments)
    except UsageError as error:
        return str(error)


@given(command_lines())
@settings(max_examples=250)
def test_the_fast_binder_and_typer_agree(argv):
    entry, line = binding.normalised(argv)
    fast = outcome_of(binding.bind, entry, line) if entry else None
    assert outcome_of(typer_app.parse, line) == (2 if fast is None else fast)


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.command)
def test_every_command_has_help_and_json(home, entry):
    assert all(known.spec.help for known in binding.parameters(entry))
    assert "--json" in home.kin(*entry.command.split(), "--help").out


@pytest.mark.parametrize("command", ["search x", "list", "recent", "orphans", "lint"])
def test_an_empty_result_is_an_empty_list(home, command):
    assert home.kin(*command.split(), "--json").out == "[]\n"


def test_json_has_the_keys_of_kindex_0_49(repo):
    node = repo.add("Alpha")
    repo.kin("link", node, repo.add("Beta"))
    hit, shown = repo.json("search", "alpha")[0], repo.json("show", node)
    expected = {
        "id type title weight rrf_score standing kinbase kinbase_unknowns content_preview edges": hit,
        "to type weight": hit["edges"][0],
        "id type title content aka intent prov_who prov_when prov_activity prov_why prov_source verified_at": shown,
        "verified_by prov_method valid_at invalid_at referent asserted_at true_of standing weight domains": shown,
        "status audience created_at updated_at last_accessed extra tags edges_out edges_in": shown,
        "id from_id to_id type weight provenance created_at updated_at to_title": shown["edges_out"][0],
        "id type title weight status": repo.json("list")[0],
        "nodes semantic_nodes stored_nodes edges stored_edges ignored_domain_edges ignored_session_edges": repo.json(
            "status"
        ),
        "ignored_other_edges metrics_schema orphans types profile profile_source": repo.json("status"),
    }
    assert [key for keys, result in expected.items() for key in keys.split() if key not in result] == []


def test_exit_codes_of_the_real_command(home):
    assert home.process(KIN, "--version").out.startswith("kin ")
    assert "No node is called 'x'" in home.process(KIN, "show", "x", status=1).err
    assert "search" in home.process(KIN, "serch", status=2).err


def test_a_search_loads_no_heavy_library(repo):
    repo.add("Alpha")
    repo.kin("list")
    imports = repo.process(sys.executable, "-X", "importtime", KIN, "search", "alpha").err
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "apsw" in loaded
    assert not loaded & {"typer", "yaml", "pyromark", "inspect", "subprocess", "mcp"}


def test_output_is_utf_8_whatever_the_locale(repo):
    repo.add("naïve ⇒ 完了")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C"}
    done = subprocess.run([KIN, "list", "--json"], cwd=repo.root, env=environment, capture_output=True, check=True)
    assert json.loads(done.stdout)[0]["title"] == "naïve ⇒ 完了"


def test_a_closed_pipe_ends_quietly(repo):
    repo.node("a.md", "word " * 100_000)
    assert repo.process("sh", "-c", '"$0" show a | head -c 1', KIN).err == ""


@pytest.mark.parametrize(
    ("line", "offered"), [("kin sup", "supersede"), ("kin add --type dec", "decision"), ("kin show ab", "abcd")]
)
def test_shell_completion(repo, line, offered):
    repo.node("a.md", "---\nid: abcd\n---\n")
    asked = {"_KIN_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
    assert repo.process(KIN, env=os.environ | asked).out.split() == [offered]


def test_long_indexing_shows_progress_only_on_a_terminal(repo):
    for number in range(600):
        repo.node(f"n{number}.md", "text")
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run([KIN, "status"], cwd=repo.root, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.set_blocking(reader, False)
    assert b"Indexing" in os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)
    assert repo.process(KIN, "status", "--data-dir", "../other").err == ""
