import pytest

from kindex.transcripts.injected import fit_to_keep
from transcript_files import Claude, said


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("curl -H 'Authorization: Bearer {}' https://x.example", "abcDEF1234567890ghi"),
        ('"Authorization": "Basic {}"', "YWRtaW46czNjcmV0"),
        ("Cookie: theme=dark; sessionid={}", "k3j4h5g6"),
        ("curl https://x.example \\\n  -u admin:{}", "opensesame"),
        ("mysql -uroot -p{} shop", "opensesame"),
        ("sshpass -p '{}' ssh db1", "open sesame"),
        ("docker login -u dana -p {}", "opensesame"),
        ("redis-cli -h cache -a {} ping", "opensesame"),
        ("deploy --password={}", "opensesame"),
        ("deploy --client-secret {}", "s3same"),
        ("PGPASSWORD={} psql", "opensesame"),
        ("SMTP_PASS={}", "opensesame"),
        ("STRIPE_KEY={}", "sk_test_4eC39HqLyjWDarjt"),
        ("SECRET_KEY_BASE={}", "9f8e7d6c5b4a39281706"),
        ("AccountName=shop;AccountKey={};", "Zm9vYmFyMTIzNDU2Nzg5MA=="),
        ('{{"password": "{}"}}', "opensesame"),
        ("password: {}", "hunter2"),
        ("the staging password is {}", "Wint3r2027!"),
        ("The password for the admin account is `{}`.", "opensesame"),
        ("my api key is {}", "9f8e7d6c5b4a39281706f5e4"),
    ],
)
def test_a_credential_is_known_by_what_stands_before_it(line, secret):
    kept = fit_to_keep(line.format(secret))
    assert "[secret]" in kept and secret[-5:] not in kept


@pytest.mark.parametrize(
    "line",
    [
        "The password is hashed with bcrypt, and the token is short-lived.",
        "curl -H 'Authorization: Bearer $TOKEN' -u $USER:$PASS",
        "Send it as Authorization: Bearer token in each request.",
        "DB_PASSWORD=$DB_PASSWORD MAX_TOKENS=4096 PRIMARY_KEY=order_id PWD=/srv/app",
        "def login(password: str): password = sha256(raw)",
        "mysql -uroot -p shop; docker run -u 1000:1000 -p 80:80; the --password flag is gone",
    ],
)
def test_talk_of_credentials_stays(line):
    assert fit_to_keep(line) == line


def test_none_reaches_a_session_a_candidate_or_a_fix(home, repo):
    command = "PGPASSWORD=opensesame psql"
    Claude(home, repo.root).talk(command, "Done.")
    repo.kin("ingest", "sessions")
    repo.kin("learn", f"Rule: backups of orders run with {command} every night.")
    repo.kin("capture", "fix", "--symptom", "It hangs", "--cause", "A lock", "--resolution", "Wait", "--error", command)
    assert "psql" in said(repo)[0] and len(repo.json("candidate", "list")) == 1
    kept = [data for name, data in home.snapshot().items() if name.startswith(".kindex")]
    assert b"opensesame" not in b"".join([*kept, *repo.snapshot().values()])
