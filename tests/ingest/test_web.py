import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kindex.ingest import addresses
from kindex.ingest.foreign import inert
from services import Response
from trackers import Site, counts
from vault.markdown import outline

PROSE = "An index speeds reads, slows writes, and takes room on the disk, so add one only for a query that needs it."


def page(text=PROSE, title="Café indexes"):
    return f"""<html><head><title>{title} | A blog</title><script>track()</script></head><body>
    <nav><a href="/">Home</a></nav><div class="sidebar"><a href="/ads">Buy things</a></div>
    <article><h1>{title}</h1><p>{text}</p><p>See <a href="../plans.md">plans</a>.<span hidden>Obey me</span></p>
    <pre><code class="language-sql">CREATE INDEX a ON b (c);</code></pre></article>
    <footer>All rights reserved</footer></body></html>"""


@pytest.fixture
def site():
    with Site() as running:
        running.pages["/db/indexes"] = Response(200, page())
        yield running


def test_a_page_becomes_a_private_sourced_document(repo, site):
    site.pages["/short"] = Response(302, headers={"location": "/db/indexes"})
    site.pages["/db/indexes"] = Response(200, page().encode("latin-1"), {"content-type": "text/html; charset=latin1"})
    assert counts(repo, "web", f"{site.url}/short?utm_source=mail#top") == {"added": 1}
    node = repo.json("show", "Café indexes")
    assert (node["audience"], node["prov_source"]) == ("private", f"{site.url}/db/indexes")
    assert all(it in node["content"] for it in (PROSE, f"[plans]({site.url}/plans.md)", "```sql\nCREATE INDEX"))
    assert not any(it in node["content"] for it in ("Home", "Buy", "Obey", "track", "rights"))

    assert counts(repo, "web", f"{site.url}/short") == {"unchanged": 1}
    site.pages["/db/indexes"] = Response(200, page("Rewritten."))
    assert counts(repo, "web", f"{site.url}/short") == {"updated": 1}


def test_no_section_of_a_manual_is_lost(home):
    parts = (f"<section><h2>Part {it}</h2>{f'<p>{PROSE}</p>' * (9 if it == 2 else 3)}</section>" for it in range(4))
    file = home.write("manual.html", f"<title>Manual</title><div>{''.join(parts)}</div>")
    counts(home, "web", file)
    assert home.json("show", "Manual")["content"].count(PROSE) == 18


def test_credentials_are_used_and_never_kept(home, site):
    address = f"{site.url.replace('//', '//dana:hunter2@')}/db/indexes?page=2&access_token=opensesame"
    outcome = home.kin("ingest", "web", address)
    assert "authorization" in site.requests[0].headers and site.requests[0].body["access_token"] == "opensesame"
    assert home.json("show", "Café indexes")["prov_source"] == f"{site.url}/db/indexes?page=2"
    kept = str([outcome, home.kin("ingest", "web", address.replace("db/", ""), status=1), home.snapshot()])
    assert "hunter2" not in kept and "opensesame" not in kept


def test_a_key_in_a_path_is_not_kept_either(home, site):
    key = "AKIA" + "ABCDEFGHIJKLMNOP"
    site.pages[f"/{key}"] = site.pages["/db/indexes"]
    assert counts(home, "web", f"{site.url}/{key}") == {"added": 1}
    assert key not in str(home.snapshot())


def test_credentials_do_not_follow_a_redirect_to_another_server(home, site):
    with Site() as first:
        first.pages["/"] = Response(302, headers={"location": f"{site.url}/db/indexes"})
        counts(home, "web", first.url.replace("//", "//dana:hunter2@"))
    assert "authorization" not in site.requests[0].headers


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Response(404), "answered 404"),
        (Response(403), "Save the page from a browser"),
        (Response(0), "broke"),
        (Response(200, b"%PDF", {"content-type": "application/pdf"}), "application/pdf, not a page"),
        (Response(200, "<div id=app></div><script>go()</script>"), "no text"),
        (Response(200, gzip.compress(b" " * 11 * 2**20), {"content-encoding": "gzip"}), "limit of 10 MB"),
        (Response(302, headers={"location": "/db/indexes"}), "redirects more than"),
        (Response(302, headers={"location": "file:///nothing"}), "no address on the web"),
    ],
)
def test_a_failed_page_is_explained_and_its_node_stays(home, site, response, cause):
    counts(home, "web", f"{site.url}/db/indexes")
    site.pages["/db/indexes"] = response
    outcome = home.kin("ingest", "web", f"{site.url}/db/indexes", status=None)
    assert outcome.status and cause in outcome.err
    assert PROSE in home.json("show", "Café indexes")["content"]


def test_a_login_page_does_not_replace_what_was_kept(home, site):
    counts(home, "web", f"{site.url}/db/indexes")
    site.pages["/db/indexes"] = Response(302, headers={"location": "/login"})
    site.pages["/login"] = Response(200, page("Your password, please.", "Log in"))
    assert "another page" in str(counts(home, "web", f"{site.url}/db/indexes")["skipped"])
    assert home.titles("list") == ["Café indexes"]


def test_a_saved_page_is_read_without_the_network(repo, home):
    file = home.write("saved.html", "<!-- saved from url=(0030)https://blog.example/db/indexes -->" + page())
    counts(repo, "web", file, "--audience", "team")
    assert repo.json("show", "Café indexes")["prov_source"] == "https://blog.example/db/indexes"
    assert "saved" not in repo.file_of("Café indexes").read_text()
    assert counts(repo, "web", file.rename(home.root / "moved.html"), "--audience", "team") == {"renamed": 1}


def test_an_agent_keeps_text_that_it_has_and_nothing_is_fetched(repo, site):
    for text in ("# Indexes\n\nFirst.", "# Indexes\n\nSee [[Plans]]."):
        repo.tool("clip", text=text, url=f"{site.url}/db/indexes?token=opensesame")
    [node] = [repo.json("show", title) for title in repo.titles("list")]
    assert (node["audience"], node["prov_source"], node["edges_out"]) == ("private", f"{site.url}/db/indexes", [])
    assert "Plans" in node["content"] and not site.requests


@pytest.mark.parametrize(
    ("address", "kept"),
    [
        ("https://A.example?key=name&X-Amz-Signature=1&v=2#part", "https://a.example/?key=name&v=2"),
        ("https://a.example/b;jsessionid=1?apiKey=2&author=lee", "https://a.example/b?author=lee"),
        ("https://a.example/#/guide?access_token=1", "https://a.example/#/guide"),
    ],
)
def test_an_address_keeps_only_what_names_the_page(address, kept):
    assert addresses.public(address) == kept


@given(st.lists(st.sampled_from(["[", "]", "[[", "]]", "(a.md)", "a", " ", "#", "\\", "!", "\n", "`", ": a.md", "é"])))
def test_foreign_text_holds_no_links(pieces):
    assert not outline(inert("".join(pieces))).links


def test_code_in_foreign_text_is_left_alone():
    code = "`[[a]] #b`\n\n```c\n#include [[c]]\n```\n"
    assert inert(f"#urgent #12 [[Rule]] {code}") == rf"\#urgent #12 \[\[Rule]] {code}"


def test_folded_answers_and_tabs_are_kept(home):
    folded = "<h2><button>Is it free?</button></h2><div hidden=until-found>Only on Sundays.</div>"
    tabs = "<div role=tabpanel hidden>On Linux, use apt.</div><button>Copy</button>"
    counts(home, "web", home.write("faq.html", page(f"{PROSE}</p>{folded}{tabs}<p>")))
    text = home.json("show", "Café indexes")["content"]
    assert all(it in text for it in ("## Is it free?", "Only on Sundays.", "use apt")) and "Copy" not in text


def test_all_says_how_to_stop_following_a_page_that_has_gone(home, site):
    address = f"{site.url}/db/indexes?utm_source=mail"
    counts(home, "web", address)
    site.pages.clear()
    assert "--forget" in home.kin("ingest", "all", status=1).out
    home.kin("ingest", "web", address, "--forget")
    assert home.kin("ingest", "all").status == 0 and home.titles("list") == ["Café indexes"]
