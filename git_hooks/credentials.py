"""Credentials as they turn up in a chat or at a terminal, where only the words before one say what it is.

These patterns only mask, so they may be wider than those by which a shared file is refused.
"""

import re

# Not a variable, a placeholder, a path, an option or a mask.
_REAL = r"(?![$<{%\[(/~.*-])"
_WORD = rf"{_REAL}[^\s\"'`]++"
# A quoted value may hold spaces.
_VALUE = rf"(?:\"{_REAL}[^\"\n]{{1,200}}+\"|'{_REAL}[^'\n]{{1,200}}+'|{_WORD})"
_HAS_A_DIGIT = r"(?=[^\s\"'`]{0,200}\d)(?=[^\s\"'`]{0,200}[A-Za-z])"
_IS_NO_CODE = r"(?![\w.]{1,200}+[(\[])"
_PASSWORD = r"(?i:pass(?:word|wd|phrase))"
# Each has words of which one must occur. Its group is kept, and the rest of its match is masked.
_CREDENTIALS = (
    (("authorization",), rf"(?i)(authorization[\"']? ?[:=] ?[\"']?(?:basic|bearer|token|apikey) )(?=\S{{12}}){_WORD}"),
    (("cookie:",), r"(?i)(\bcookie: )[\w.-]{1,100}+=[^\n\"'`]++"),
    (("curl",), rf"((?<!\S)(?:-u ?|--user[ =])[\"']?[\w.@+-]{{1,100}}+:)(?!\d++\s){_WORD}"),
    (("mysql", "mariadb"), rf"(\b(?:mysql|mariadb)\w{{0,10}}+ [^\n|;&]{{0,200}}?(?<!\S)-p){_VALUE}"),
    (("sshpass", "login"), rf"(\b(?:sshpass|(?:docker|podman|az) login)\b[^\n|;&]{{0,200}}? -p ?){_VALUE}"),
    (("redis-cli",), rf"(\bredis-cli\b[^\n|;&]{{0,200}}? -a ){_VALUE}"),
    (("--",), rf"(--[a-z-]{{0,20}}?(?:password|secret|token|api-key)(?:=| (?=[\"']|{_HAS_A_DIGIT}))){_VALUE}"),
    (("pass", "_pwd", "secret"), rf"((?:PASS(?:WORD|WD|PHRASE)|_PASS|_PWD|SECRET(?:_KEY)?)=){_IS_NO_CODE}{_VALUE}"),
    (
        ("key", "token", "secret", "sig="),
        rf"((?:(?:KEY|TOKEN|SECRET)(?:_[A-Z]{{1,20}}+)?|Key|[?&](?:key|sig))=[\"']?){_HAS_A_DIGIT}[\w+/=%.-]{{16,}}+",
    ),
    (("pass",), rf"({_PASSWORD}[\"']? ?[:=] ?)(?=[\"']|{_HAS_A_DIGIT}){_IS_NO_CODE}{_VALUE}"),
    (
        ("pass",),
        rf"({_PASSWORD}(?: (?:for|of|to|on)(?: [\w.@-]{{1,50}}+){{1,3}})? (?:is|was)(?: now)?:? [\"'`]?)"
        rf"(?=\S{{6}})(?:{_HAS_A_DIGIT}|(?<=[\"'`])|(?=\w++[!@#$%&*]\w)){_WORD}",
    ),
    (("key is", "token is", "secret is"), rf"((?:key|token|secret) is:? [\"'`]?){_HAS_A_DIGIT}[\w+/=-]{{20,}}+"),
)


def without_credentials(text: str) -> str:
    lowered = text.lower()
    for signs, pattern in _CREDENTIALS:
        if any(sign in lowered for sign in signs):
            text = re.sub(pattern, r"\1[secret]", text)
    return text
