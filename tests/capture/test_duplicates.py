import pytest

from kindex.capture.fingerprint import Fingerprint
from support import Repository

SAME = [
    ("Logs are kept for 30 days.", "logs are kept for 30 days"),
    ("Logs are kept for 30 days.", "We decided to retain the logs for 30 days."),
    ("Never deploy on Fridays.", "We must not deploy on a Friday!"),
    ("Never deploy on Fridays.", "Don't ever deploy on Fridays."),
    ("Run the migrations before deploying.", "Before you deploy, always run migrations."),
    ("We chose Postgres over MySQL for orders.", "For orders we'll use Postgres instead of MySQL."),
    ("Retry three times, up to 1,000 ms.", "Retry 3 times, up to 1000 ms."),
    ("Card numbers must not be written to logs.", "Never write card numbers to the logs."),
    (
        "The checkout tests were flaky because two workers shared one Redis database.",
        "Checkout tests were flaky since two workers were sharing one Redis DB.",
    ),
    (
        "The nightly export must finish before the billing job reads the ledger tables.",
        "The nightly export must complete before the billing job reads the ledger tables.",
    ),
    ("缓存保留30天", "缓存保留30天。"),
]
LONG = "The billing service must encrypt all customer records before they are written to the shared archive bucket."
DIFFERENT = [
    ("Logs are kept for 30 days.", "Logs are kept for 90 days."),
    ("Logs are kept for 30 days.", "Logs are kept for 30 hours."),
    ("Logs are kept for thirty days.", "Logs are kept for ninety days."),
    ("Logs are kept for 30 days.", "Logs are not kept for 30 days."),
    ("Logs are kept for 30 days.", "Invoices are kept for 30 days."),
    ("Always deploy on Fridays.", "Never deploy on Fridays."),
    ("Workers can share a database.", "Workers can't share a database."),
    ("We chose Postgres over MySQL.", "We chose MySQL over Postgres."),
    ("Migrate before you deploy.", "Deploy before you migrate."),
    ("Use Python 3.11 for builds.", "Use Python 3.12 for builds."),
    ("Keep logs for 30 days and invoices for 90 days.", "Keep logs for 90 days and invoices for 30 days."),
    ("Uploads must be at most 5 MB.", "Uploads must be at least 5 MB."),
    ("Bind the server to port 8080.", "Bind the server to port 8081."),
    (
        "We decided to use Postgres for orders because refunds need transactions across several ledger tables.",
        "We decided to use MySQL for orders because refunds need transactions across several ledger tables.",
    ),
    (
        "Schema changes to the ledger tables in staging need a review by the billing team lead.",
        "Schema changes to the ledger tables in production need a review by the billing team lead.",
    ),
    (
        "Postgres holds the orders, since refunds need transactions across several ledger tables.",
        "Mongo holds the orders, since refunds need transactions across several ledger tables.",
    ),
    *(
        (LONG, LONG.replace(word, other))
        for word, other in (("encrypt", "compress"), ("billing", "shipping"), ("must", "may"), ("all", "some"))
    ),
    ("Timeouts must be < 30 seconds.", "Timeouts must be > 30 seconds."),
    ("Use tabs for Go and spaces for Python.", "Use spaces for Go and tabs for Python."),
    ("Never run migrations on the production database.", "Never run migrations on the database."),
    ("Deploy on Fridays.", "Deploy only on Fridays."),
    ("We use Redis for sessions.", "Should we use Redis for sessions?"),
    ("缓存保留30天", "缓存保留90天"),
]


@pytest.mark.parametrize(("first", "second"), SAME)
def test_a_light_rewording_is_the_same(first, second):
    assert Fingerprint.of(second).repeats(Fingerprint.of(first))
    assert Fingerprint.of(first).repeats(Fingerprint.of(second))


@pytest.mark.parametrize(("first", "second"), DIFFERENT)
def test_another_claim_is_not(first, second):
    assert not Fingerprint.of(second).repeats(Fingerprint.of(first))
    assert not Fingerprint.of(first).repeats(Fingerprint.of(second))


def reasons(place, text):
    result = place.json("learn", text)
    return [it["status"] for it in result["staged"]] + [it["reason"] for it in result["passed_over"]]


def test_what_a_node_says_is_not_staged_and_what_differs_is_marked(repo):
    repo.add("The disks are small. Logs are kept for 30 days.", "--title", "Retention")
    assert reasons(repo, "We decided to keep the logs for 30 days.") == ["known"]
    assert reasons(repo, "We decided to keep the logs for 90 days.") == ["conflicted"]
    assert reasons(repo, "We agreed to retain logs for 90 days.") == ["waiting"]


def test_a_text_that_repeats_itself_gives_one(repo):
    assert reasons(repo, "Never deploy on Fridays. We must not deploy on a Friday.") == ["pending", "waiting"]


def test_a_rejected_one_never_returns_until_it_is_erased(repo, later):
    (staged,) = repo.json("learn", "Never deploy on Fridays.")["staged"]
    repo.kin("candidate", "reject", staged["id"], "--by", "lee", "--code", "wrong")
    later(days=400)
    repo.kin("candidate", "prune")
    assert reasons(repo.worktree("other"), "We must not deploy on a Friday.") == ["rejected"]
    assert reasons(repo, "Always deploy on Fridays.") == ["pending"]
    repo.kin("candidate", "erase", staged["id"])
    assert reasons(repo, "Never deploy on Fridays.") == ["pending"]


def test_a_rejected_one_returns_neither_by_the_inbox_nor_when_its_project_moves(home, repo):
    rule = "Never deploy on Fridays."
    shop = Repository.create(repo.root.parent / "rejecting")
    (staged,) = shop.json("learn", rule)["staged"]
    shop.kin("candidate", "reject", staged["id"], "--by", "lee", "--code", "wrong")
    home.write(".kindex/inbox/note.md", rule)
    assert shop.json("learn", "--from-inbox")["staged"] == []
    assert reasons(repo, rule) == ["pending"]
    assert reasons(Repository(shop.root.rename(repo.root.parent / "renamed")), rule) == ["rejected"]
