"""Whether a shell command has just committed, passed a full test run, or released something."""

import os
import re
from typing import Literal, NamedTuple

from kindex.policy.shell import Step, steps_of

# The weightiest first.
Kind = Literal["release", "commit", "tests"]
KINDS: tuple[Kind, ...] = ("release", "commit", "tests")

_MOST_WORDS = 100
# What stands before the program that does the work.
_LAUNCHER = (
    r"(?:(?:uv|poetry|pdm|pipenv|hatch) run|(?:bundle|pnpm|npm) exec|npx|bunx|uvx|python[\d.]*|bash|sh)"
    r"(?: --(?:with|extra|group|python) \S+| -(?!n )\S+)* (?=[^\s-])"
)
_SCRIPTS = r"(?:make|just|task|rake|mvnw?|gradlew?|(?:npm|pnpm|yarn|bun)(?: run)?)(?: clean)?"
_RELEASE = (
    rf"(?:{_SCRIPTS} )?(?:deploy|release|publish)(?:[:-](?:prod|production|staging))?(?:\.(?:sh|py))?(?: |$)"
    r"|(?:cargo|uv|poetry|hatch|flit|pdm) publish|twine upload|gem push|gh release create|goreleaser release"
    r"|(?:fly|flyctl|wrangler|firebase|netlify|vercel|serverless|sam|cdk|kamal|gcloud (?:app|run|functions)) deploy"
    r"|(?:terraform|tofu|kubectl) apply|pulumi up|helm (?:install|upgrade)"
)
_ONLY_ASKING = r" (?:status|list|ls|logs?|show|help|plan|diff|check)(?: |$)"
# Each is the whole command, less its options: any further word chooses some of the tests.
_FULL_RUN = (
    rf"(?:{_SCRIPTS} (?:tests?|check|verify|ci|test[:-](?:all|ci))|pytest|py\.test|tox|nox|jest|vitest(?: run)?|rspec"
    r"|phpunit|ctest|unittest(?: discover)?|(?:cargo|dotnet|mix|swift|deno|rails|manage\.py) test|cargo nextest run"
    r"|(?:go test \./|bazel test //)\.\.\.)(?: (?:\./)?(?:tests?|spec)/?| \.)?"
)
_TAKE_A_VALUE = {
    "-n", "-j", "-C", "-c", "-o", "-W", "--tb", "--cov", "--cov-report", "--maxfail", "--timeout", "-timeout",
    "-count", "--reporter", "--color", "--features", "-m", "-am",
    "--message",
}  # fmt: skip
_REHEARSING = {"--dry-run", "--dryrun", "--help", "-h", "--version", "--snapshot"}
_NOT_COMMITTING = {"--abort", "--quit", "--no-commit", "--squash", "--short", "--porcelain", "--long"}
_NOT_ALL_TESTS = {
    "-k", "-t", "-e", "-run", "--lf", "--last-failed", "--co", "--collect-only", "--no-run", "--list", "--listTests",
    "--filter", "--tests", "--test", "--lib", "--package", "--grep", "--testNamePattern", "--testPathPattern",
    "--changed", "--onlyChanged", "--watch", "-Dtest", "-DskipTests", "--fixtures",
}  # fmt: skip

# For a command whose exit status tells nothing, what its output has to say, and what it must not.
_SUCCESS: dict[Kind, str] = {
    "commit": r"(?m)^\[[^\]\n]{1,200} [0-9a-f]{7,64}\] |^Merge made by |^Fast-forward$",
    "tests": r"(?m)\b[1-9]\d* (?:passed|passing)\b|^ok\s|^OK\b|test result: ok|BUILD SUCCESS|\b0 failures\b|^Passed!",
    "release": (
        r"(?i)\b(?:successfully|published|deployed|(?:apply|deploy|deployment) complete)\b|/releases/tag/|\[new tag\]"
    ),
}
_FAILURE = (
    r"(?m)\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|\b(?:FAIL|FAILED|FAILURE|ERROR)\b|\*\*\* "
    r"|^(?:fatal|[Ee]rror)\b|^npm (?:ERR|error)|\[rejected\]"
)
_NOTHING_NEW = r"(?m)^(?:Already up.to.date|Everything up-to-date)"


class Result(NamedTuple):
    # None where the host does not say.
    succeeded: bool | None
    output: str


def checkpoint_in(command: str, folder: str, result: Result) -> Kind | None:
    if result.succeeded is False:
        return None
    steps = list(steps_of(command.strip().rstrip(";"), folder))
    reached = set()
    # `pytest | tail` exits with 0 whatever the tests did. Only `&&` passes a step's failure on.
    is_vouched_for = bool(result.succeeded)
    for step, before in zip(reversed(steps), [*reversed(steps[:-1]), None], strict=True):
        is_vouched_for = is_vouched_for and step.then.replace("&&\n", "&&").strip("()") in ("", "&&")
        if kind := _kind_of(step):
            is_sure = is_vouched_for and not (before and "||" in before.then)
            says_so = re.search(_SUCCESS[kind], result.output)
            # A commit's own line is proof, and its message may well speak of errors.
            is_denied = not is_sure and kind != "commit" and re.search(_FAILURE, result.output)
            is_idle = step.name in ("git merge", "git push") and re.search(_NOTHING_NEW, result.output)
            if (is_sure or says_so) and not is_denied and not is_idle:
                reached.add(kind)
    return next((kind for kind in KINDS if kind in reached), None)


def _kind_of(step: Step) -> Kind | None:
    words = step.words
    if words[0] == "git":
        return _of_git(step, _flags(words))
    # A quoted script has been taken apart already, and is no program's name.
    words = [re.sub(r"\s", "_", word) for word in words[:_MOST_WORDS]]
    while launcher := re.match(_LAUNCHER, " ".join(words)):
        program, *arguments = words[launcher[0].count(" ") :]
        words = [os.path.basename(program), *arguments]
    flags, plain = _flags(words), " ".join(_without_options(words))
    if flags & _REHEARSING or (words[0] == "make" and "-n" in flags):
        return None
    if re.match(_RELEASE, plain):
        return None if re.search(_ONLY_ASKING, plain) else "release"
    is_partial = flags & _NOT_ALL_TESTS or "-m" in flags or (words[0] == "cargo" and "-p" in flags)
    return "tests" if re.fullmatch(_FULL_RUN, plain) and not is_partial else None


def _of_git(step: Step, flags: set[str]) -> Kind | None:
    if flags & _REHEARSING:
        return None
    if step.name in ("git commit", "git merge"):
        return None if flags & _NOT_COMMITTING else "commit"
    names_a_version = any(re.fullmatch(r"(?:refs/tags/)?v\d+\.\d+\S*", word) for word in step.words)
    is_of_tags = "--tags" in flags or names_a_version
    return "release" if step.name == "git push" and is_of_tags and not flags & {"-n", "-d", "--delete"} else None


def _own_words(words: list[str]) -> list[str]:
    """Less the values of options."""
    return [word for before, word in zip(["", *words], words, strict=False) if before not in _TAKE_A_VALUE]


def _flags(words: list[str]) -> set[str]:
    return {word.partition("=")[0] for word in _own_words(words) if word.startswith("-")}


def _without_options(words: list[str]) -> list[str]:
    return [word for word in _own_words(words) if not word.startswith("-")]
