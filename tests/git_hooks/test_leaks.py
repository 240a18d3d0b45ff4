import pytest

from git_hooks.leaks import find_leak


# Put together here, so that no scanner takes this file for a leak.
@pytest.mark.parametrize(
    "text",
    [
        "key AKIA" + "ABCDEFGH12345678",
        "ghp_" + "a1" * 18,
        "sk-ant-" + "api03-" + "Ab1" * 10,
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
        "postgres://app:" + "hunter2x@db.example.com/app",
        "DB_PASSWORD=" + "correct4horse9",
        "see /home/pat/clients/db.py",
        "(/Users/pat/x)",
        "file:///home/pat/a",
        "report at /tmp/scan.json",
        r"C:\Users\pat\db.py",
        "in /srv/work/shop/src",
    ],
)
def test_leaks_are_found(text):
    assert find_leak(text, ["/srv/work/shop"])


@pytest.mark.parametrize(
    "text",
    [
        "The token: expires after 3600 seconds",
        "password = os.environ['DB_PASSWORD1']",
        "api_key: ${STRIPE_KEY_2}",
        "postgres://user:password@localhost/app",
        "task-management-and-risk-assessment-for-the-year",
        "https://example.com/home/pat/page and src/home/index/view.py",
        "Config is in ~/.config/app and /etc/app.conf. GET /users/42, never write to /tmp",
        "Use /srv/work/shopping",
        "Build in /tmp/build, with /tmp/mysql.sock, /home/node/app, /home/runner/work and /root/.cache",
        "The route /Users/123/orders, postgres://postgres:postgres@db/test and secret: my-app-tls-v2",
        "Such files start with -----BEGIN RSA " + "PRIVATE KEY----- so look for that",
    ],
)
def test_ordinary_text_is_no_leak(text):
    assert find_leak(text, ["/srv/work/shop"]) is None
