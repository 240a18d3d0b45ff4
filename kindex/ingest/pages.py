"""The main text of an HTML page, as Markdown."""

import contextlib
import re
from typing import NamedTuple
from urllib.parse import urljoin

import turbohtml

from kindex.ingest import addresses
from vault.errors import KinError

# The closed parts of a list of questions, and the tabs that are not in front.
_FOLDED = "[hidden=until-found], [role=region], [role=tabpanel]"
_NO_TEXT = (
    "script, style, noscript, template, svg, iframe, select, dialog, nav,"
    f" button:not(:is(h2, h3, h4, dt) > *), [hidden]:not({_FOLDED}), [aria-hidden=true]:not({_FOLDED}),"
    " [role=navigation], [role=banner], [role=contentinfo], [role=search], body > header, body > footer,"
    " [style*='display:none'], [style*='display: none'], img[src^='data:'], a.headerlink, .mw-editsection"
)
# Scoring often picks one section of a manual. Some clutter does less harm than lost text.
_LEAST_SHARE = 0.9


class Page(NamedTuple):
    title: str
    text: str
    author: str = ""
    date: str = ""
    # Where the page says that it is.
    address: str = ""


def read_page(data: bytes, address: str, encoding: str | None = None) -> Page:
    """`address` is empty for a saved page whose origin is not known."""
    try:
        tree = turbohtml.parse(data, encoding=encoding, positions=False)
    except LookupError:
        tree = turbohtml.parse(data, positions=False)
    about = tree.article()
    saved_from = re.search(rb"<!-- saved from url=\(\d+\)(https?://[!-~]+)", data[:2000])
    with contextlib.suppress(KinError):
        address = address or addresses.checked(saved_from[1].decode() if saved_from else about.canonical or "")
    base = addresses.public(address) if address else ""
    tree.remove(_NO_TEXT)
    main = _main_part(tree)
    main.rewrite_links(lambda link: _absolute(link, base))
    try:
        text = main.to_markdown()
    except RecursionError:
        raise KinError("The page is nested too deeply to read.", "Copy its text into a file.") from None
    heading, named = main.select_one("h1"), tree.select_one("title")
    titles = [" ".join(element.text.split()) for element in (heading, named) if element]
    # A heading that the title repeats is the title without the site's name.
    title = next((it for it in titles if it and it in titles[-1]), "") or about.title or ""
    return Page(title, text, about.byline or "", about.date or "", base)


def _main_part(tree: turbohtml.Document) -> turbohtml.Node:
    marked = tree.select("main, [role=main]")
    whole: turbohtml.Node = marked[0] if marked and _prose(marked[0]) else tree.select_one("body") or tree
    part: turbohtml.Node | None = whole.main_content()
    least = _LEAST_SHARE * _prose(whole)
    articles = whole.select("article")
    if part and (holder := next((it for it in articles if it == part or it in part.ancestors), None)):
        return holder if len(articles) == 1 or _prose(holder) >= least / 2 else whole
    while part and part != whole and _prose(part) < least:
        part = part.parent
    return part or whole


def _prose(node: turbohtml.Node) -> int:
    """How many words it has outside links."""
    return len(node.text.split()) - sum(len(link.text.split()) for link in node.select("a[href]"))


def _absolute(link: str, base: str) -> str:
    try:
        address = urljoin(base, link)
        return (
            addresses.public(address) if re.search("[@?;]", address) and addresses.has_credentials(address) else address
        )
    except ValueError:
        return ""
