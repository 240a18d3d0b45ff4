"""What a person wrote in a prompt, apart from what they pasted or their host added.

Compiling a pattern takes longer than reading most prompts, so each is used only where it could match.
"""

import re

# Of a longer prompt, the two ends are read: a request comes before or after what it is about.
_MOST_CHARACTERS = 4000
_MOST_LOOKED_THROUGH = 16_000
_MOST_TAGS = 200
_LONGEST_LINE_START = 200
# More words than this between quotation marks are someone else's.
_LONGEST_QUOTE = 6

_COMMENTS = (("<!--", "-->"), ("%%", "%%"))
_FENCES = ("```", "~~~")
_OPENS_OUTPUT = ("$ ", "diff --", "@@ ", ">>> ")
_OPENS_A_PASTED_LINE = (">", "|", "{", "}", "+++ ", "--- ", 'File "', "Traceback (", "npm ERR", "npm error", "thread '")
_LEVELS = ("TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL", "FAIL", "FAILED", "PASS", "PASSED")
# A stack frame, a time, a named error, or a file and line.
_MACHINE_LINE = (
    r"at \S+(?: ?\(|:\d)|Caused by|(?:\w{3} +\d+ |\S{8,12} |\S{0,12})\d?\d:\d\d:\d\d"
    r"|[\w.]*(?:[Ee]rror|Exception|[Ww]arning|fatal|panic)(?:\[\w+\])?:|[^\s:]+:\d+:"
)
_OPENING_TAG = r"<([A-Za-z][\w:-]{0,60})(?: [^<>]{0,300})?(?<!/)>"
_QUOTED = r"`[^`\n]+`|\"[^\"\n]+\"|\[\[[^\[\]\n]+\]\]|(?<!\w)'[^\n']+'(?!\w)"
_PLAIN_MARKS = str.maketrans(dict.fromkeys("“”„«»「」『』《》", '"') | dict.fromkeys("‘’", "'"))


def own_text(prompt: str) -> str:
    """Without code, block quotes, logs, stack traces and tagged blocks, and with plain quotation marks."""
    lines = _unfenced(_shortened(_untagged(_uncommented(prompt))).splitlines())
    kept, is_output = [], False
    for line in lines:
        bare = line.strip()
        # What a command printed runs on to a blank line, or to a question about it.
        is_output = bare.startswith(_OPENS_OUTPUT) or (is_output and bool(bare) and not bare.endswith("?"))
        is_indented = len(lines) > 1 and line.startswith(("    ", "\t")) and not bare.startswith(("- ", "* "))
        if bare and not (is_output or is_indented or _is_pasted(bare)):
            kept.append(bare)
    text = "\n".join(kept)
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS // 2]}\n{text[-_MOST_CHARACTERS // 2 :]}"
    # JSON can carry half of a surrogate pair, which UTF-8 cannot.
    return text.encode(errors="replace").decode().translate(_PLAIN_MARKS)


def _uncommented(text: str) -> str:
    for opening, closing in _COMMENTS:
        kept: list[str] = []
        start = 0
        while len(kept) < _MOST_TAGS and (first := text.find(opening, start)) >= 0:
            if (last := text.find(closing, first + len(opening))) < 0:
                break
            kept.append(text[start:first])
            start = last + len(closing)
        text = " ".join([*kept, text[start:]])
    return text


def _untagged(text: str) -> str:
    if "</" not in text:
        return text
    kept: list[str] = []
    start, unclosed = 0, set()
    while len(kept) < _MOST_TAGS and (tag := re.compile(_OPENING_TAG).search(text, start)):
        end = -1 if tag[1] in unclosed else text.find(closing := f"</{tag[1]}>", tag.end())
        if end < 0:  # Such as `Vec<String>`.
            unclosed.add(tag[1])
            kept.append(text[start : tag.end()])
            start = tag.end()
        else:
            kept.append(text[start : tag.start()] + "\n")
            start = end + len(closing)
    # So many tags are markup to the end.
    return "".join(kept) + text[start if len(kept) < _MOST_TAGS else max(start, text.rfind(">")) :]


def _shortened(text: str) -> str:
    """The end starts with a whole line, and inside a fence if it did before."""
    if len(text) <= _MOST_LOOKED_THROUGH:
        return text
    head, cut = _MOST_LOOKED_THROUGH // 2, len(text) - _MOST_LOOKED_THROUGH // 2
    tail = max(cut, text.find("\n", cut))
    fences = [mark for mark in _FENCES if text.count(mark, head, tail) % 2]
    return "\n".join([text[:head], *fences, text[tail:]])


def _unfenced(lines: list[str]) -> list[str]:
    """People also open a fence at the end of a sentence, and close it at the end of the code."""
    kept, fence = [], ""
    for line in lines:
        if fence:
            fence = "" if line.lstrip().startswith(fence) or line.rstrip().endswith(fence) else fence
        elif _FENCES[0] in line or _FENCES[1] in line:
            mark = re.findall("`{3,}|~{3,}", line)[0]
            parts = line.split(mark)
            kept.append(" ".join(parts[::2]))
            fence = "" if len(parts) % 2 else mark
        else:
            kept.append(line)
    return kept


def _is_pasted(line: str) -> bool:
    start = line[:_LONGEST_LINE_START]
    return (
        line.startswith(_OPENS_A_PASTED_LINE)
        or line.endswith((";", "{", "}"))
        or start.partition(" ")[0].strip("[]:") in _LEVELS
        or (":" in start and re.match(_MACHINE_LINE, start) is not None)
    )


def _has_quotes(text: str) -> bool:
    return any(mark in text for mark in ("`", '"', "[[", " '")) or text.startswith("'")


def quoted_in(text: str) -> list[str]:
    """What stands in quotation marks, backticks or a wiki link."""
    found = re.findall(_QUOTED, text) if _has_quotes(text) else []
    return [quote[2:-2].partition("|")[0] if quote[0] == "[" else quote[1:-1] for quote in found]


def sentences_in(text: str) -> list[str]:
    """Without addresses and long quotations."""
    if _has_quotes(text):
        text = re.sub(_QUOTED, lambda found: found[0] if found[0].count(" ") < _LONGEST_QUOTE else " ", text)
    if "://" in text:
        text = re.sub(r"https?://\S+", " ", text)
    for stop in (". ", "? ", "! ", "。", "？", "！"):
        text = text.replace(stop, "\n")
    return text.splitlines()
