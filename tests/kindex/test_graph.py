"""kin graph's measures, tunnels and skills."""

import json
import math
import shutil
import time

import networkx
import pytest

from kindex.analytics import paths


def node(repo, name, *links, text="", **header):
    fields = "".join(f"{key}: {json.dumps(value)}\n" for key, value in {"id": name, "title": name, **header}.items())
    repo.node(f"{name}.md", f"---\n{fields}---\n{text} {' '.join(f'[[{link}]]' for link in links)}\n")


def write_graph(repo, graph):
    for one in graph:
        node(repo, f"n{one}", *(f"n{other}" for other in graph[one] if other > one))
    return networkx.relabel_nodes(graph, lambda number: f"n{number}")


def scores(repo, *command):
    return {row["id"]: row["score"] for row in repo.json("graph", *command, "--top-k", 1000)}


@pytest.fixture
def two_triangles(repo):
    for name, links in {"a": "bc", "b": "c", "c": "d", "d": "ef", "e": "f", "f": "", "g": ""}.items():
        node(repo, name, *links)
    return repo


def test_the_measures_are_those_of_networkx(repo):
    pieces = [networkx.gnm_random_graph(40, 60, seed=1), networkx.path_graph(9), networkx.grid_2d_graph(3, 4)]
    graph = write_graph(repo, networkx.disjoint_union_all(pieces))
    for method in ("betweenness", "degree", "closeness"):
        expected = getattr(networkx, f"{method}_centrality")(graph)
        assert scores(repo, "centrality", "--method", method) == pytest.approx(expected, abs=1e-6)
    bridges = repo.json("graph", "bridges", "--top-k", 1000)
    expected = {frozenset(ends): share for ends, share in networkx.edge_betweenness_centrality(graph).items()}
    found = {frozenset((row["from_id"], row["to_id"])): row["betweenness"] for row in bridges}
    assert found == pytest.approx(expected, abs=1e-6)
    assert {row["sample"] for row in bridges} == {None}
    assert repo.json("graph")["components"] == networkx.number_connected_components(graph)


def test_a_sample_is_declared_and_finds_the_centre(repo, monkeypatch):
    monkeypatch.setattr(paths, "WORK", 40_000)
    graph = write_graph(
        repo, networkx.disjoint_union(networkx.barabasi_albert_graph(200, 2, 1), networkx.path_graph(3))
    )
    for method in ("betweenness", "closeness"):
        exact = getattr(networkx, f"{method}_centrality")(graph)
        sampled = scores(repo, "centrality", "--method", method)
        best = sorted(exact, key=exact.get, reverse=True)[:3]
        assert set(best) <= set(list(sampled)[:5])
        assert sampled[best[0]] == pytest.approx(exact[best[0]], rel=0.25 if method == "betweenness" else 1e-5)
        assert sampled["n201"] == pytest.approx(exact["n201"], abs=1e-6), "a small component is never sampled"
        assert scores(repo, "centrality", "--method", method, "--exact") == pytest.approx(exact, abs=1e-6)
    assert "estimated from the paths of 40 nodes" in repo.kin("graph", "bridges").out


def test_a_sample_that_cannot_rank_says_so(repo, monkeypatch):
    monkeypatch.setattr(paths, "WORK", 0)
    write_graph(repo, networkx.random_regular_graph(4, 300, seed=1))
    assert "uncertain by" in repo.kin("graph", "bridges").err
    assert repo.kin("graph", "bridges", "--exact").err == ""


def test_json_has_the_keys_of_kindex_0_49(two_triangles):
    stats, bridges, trailheads, groups = (
        two_triangles.json("graph", "--method", "degree", "--top-k", 2, action)
        for action in ("stats", "bridges", "trailheads", "communities")
    )
    assert stats.items() >= two_triangles.json("status").items()
    expected = {"components": 2, "avg_degree": 2, "max_degree_node": "c", "max_degree": 3, "truncated": False}
    assert stats.items() >= {**expected, "density": round(7 / 42, 6)}.items()
    assert bridges[0].items() >= {"from_id": "c", "from_title": "c", "to_id": "d", "to_title": "d"}.items()
    assert [(row["id"], row["out_degree"]) for row in trailheads] == [("d", 2), ("c", 1)]
    assert trailheads[0]["score"] == pytest.approx(trailheads[0]["betweenness"] * (1 + math.log(3)), abs=1e-5)
    assert [[member["id"] for member in group] for group in groups] == [list("abc"), list("def")]


def test_sessions_and_retired_nodes_connect_nothing(two_triangles):
    node(two_triangles, "work", "a", "g", type="session")
    node(two_triangles, "old", "a", "g", status="archived")
    node(two_triangles, "past", "a", "g", expires="2001-01-01")
    stats = two_triangles.json("graph")
    assert stats.items() >= two_triangles.json("status").items()
    assert (stats["components"], stats["live_nodes"], stats["live_edges"]) == (2, 7, 7)
    assert set(scores(two_triangles, "centrality")) == set("abcdefg")


def test_scope_leaves_out_the_other_store(two_triangles, notes):
    notes.write("Mine.md", "[[a]] [[g]]")
    assert [two_triangles.json("graph", "--graph", scope)["components"] for scope in ("auto", "project")] == [1, 2]
    assert "Nodes:      1\n" in two_triangles.tool("graph_stats", graph="global").text


def test_remembered_results_follow_the_files_and_outlive_a_rebuilt_cache(two_triangles, home):
    two_triangles.kin("list")
    node(two_triangles, "0", "g")
    time.sleep(0.05)  # Nothing is remembered of a file that is too young.
    before = two_triangles.json("graph", "bridges")
    for database in (home.root / ".kindex/cache").glob("*.db"):
        database.unlink()
    assert two_triangles.json("graph", "bridges") == before
    shutil.rmtree(home.root / ".kindex/cache")
    assert two_triangles.json("graph", "bridges") == before
    node(two_triangles, "g", "a")
    assert len(two_triangles.json("graph", "bridges")) == len(before) + 1


def test_an_index_page_does_not_make_one_community(repo):
    topics = ("billing", "search", "deploys")
    for topic in topics:
        node(repo, topic)
        for number in range(12):
            node(repo, f"{topic}{number}", topic, f"{topic}{(number + 1) % 12}", tags=[f"team-{topic}"])
    node(repo, "index", *(f"{topic}{number}" for topic in topics for number in range(12)))
    labels = {group[0]["community"] for group in repo.json("graph", "communities")}
    assert labels == {f"{topic} (#team-{topic})" for topic in topics}


@pytest.mark.parametrize("command", ["stats", "centrality", "communities", "bridges", "trailheads", "export"])
def test_a_graph_without_links(repo, command):
    assert repo.kin("graph", command).out
    node(repo, "alone", "alone", "nowhere")
    assert repo.kin("graph", command).out


def test_tunnels_from_one_tag(repo):
    for name, tags in enumerate(["k8s helm", "Kubernetes helm ops", "k8s/prod ops once", "ops", "ops", "ops", "misc"]):
        node(repo, f"n{name}", tags=tags)
    node(repo, "retired", tags="k8s once", status="archived")
    node(repo, "Kubernetes", aliases=["k8s"])
    found = repo.json("tunnels", "#KUBERNETES")
    assert found["nodes"] == 3
    assert [(it["tag"], it["shared"], it["lift"]) for it in found["tunnels"]] == [("helm", 2, 2.67), ("ops", 2, 1.07)]
    assert found["tunnels"][0]["score"] == round(8 / 3 * math.log2(3), 2)
    assert "Did you mean 'helm'?" in repo.kin("tunnels", "hlem", status=1).err
    assert "the same tag" in repo.kin("tunnels", "k8s", "kubernetes", status=2).err


def test_tunnels_between_two_tags_discount_common_names(repo):
    node(repo, "left", "Redis", "Everywhere", "Aside", tags="billing")
    node(repo, "right", "Redis", "Everywhere", tags="search")
    node(repo, "both", "Aside", tags="billing search")
    for name in ("Redis", "Everywhere", "Aside"):
        node(repo, name)
    for number in range(4):
        node(repo, f"n{number}", "Everywhere")
    found = repo.json("tunnels", "billing", "search")
    assert [it["id"] for it in found["notes"]] == ["both"]
    assert [it["id"] for it in found["entities"]] == ["Redis", "Everywhere"]
    assert "Redis (Redis): 1 of #billing, 1 of #search" in repo.kin("tunnels", "billing", "search").out


def test_skills_come_with_evidence(repo):
    node(repo, "scott", title="Dana Scott", type="person", aliases=["dana"])
    for name in ("Rust", "Postgres", "Cooking"):
        node(repo, name, type="skill")
    node(repo, "Orders")
    repo.kin("link", "scott", "Rust", "demonstrates", "--why", "Wrote the parser", "--weight", "0.9")
    node(repo, "vacuum", "Postgres", "Orders", author="Dana")
    node(repo, "indexes", "Orders", author=["[[scott]]", "lee"], tags=["postgres"])
    node(repo, "replica", author="lee", owner="dana", tags=["postgres"])
    node(repo, "soup", "Cooking", author="lee", tags=["postgres"])
    node(repo, "stew", "Cooking", author="dana", status="archived")

    profile = repo.json("skills")
    assert profile == repo.json("skills", "dana", "SCOTT")
    assert (profile["person"], profile["wrote"], profile["owns"]) == ("Dana Scott", 2, 1)
    rust, postgres = profile["skills"]
    assert (rust["title"], rust["edge_weight"], rust["provenance"]) == ("Rust", 0.9, "Wrote the parser")
    assert {it["id"] for it in postgres["evidence"]} == {"vacuum", "indexes", "replica"}
    assert [it["id"] for it in profile["subjects"]] == ["Orders"]
    assert "#postgres: 2 of 3 nodes" in repo.kin("skills").out
    assert [it["title"] for it in repo.json("skills", "lee")["skills"]] == ["Postgres", "Cooking"]
    assert "Did you mean 'lee'?" in repo.kin("skills", "leee", status=1).err
