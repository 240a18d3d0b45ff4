import pytest

from kindex.ingest.captions import as_prose
from trackers import counts

ROLLING = """WEBVTT
Kind: captions

00:00:00.160 --> 00:00:02.070 align:start position:0%
\x20
today<00:00:00.480><c> we</c><00:00:00.640><c> look</c>

00:00:02.070 --> 00:00:02.080 align:start position:0%
today we look
\x20

00:00:02.080 --> 00:00:04.000 align:start position:0%
today we look
at<00:00:02.480><c> R&amp;D</c>

NOTE not said

cue-4
01:02:03.000 --> 01:02:05.000
<v Lee>Thanks.
"""
SUBRIP = "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>No.</i>\n\n2\n00:00:05,000 --> 00:00:06,000\nNo.\n42\n"


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_rolling_lines_are_kept_once_with_times_that_lead_to_the_video(home, start, newline):
    file = home.write("Our plans [abcdefghijk].en-GB.vtt", start + ROLLING.replace("\n", newline))
    arguments = ("captions", file, "--url", "https://www.youtube.com/watch?v=abcdefghijk&si=tracked")
    assert counts(home, *arguments) == {"added": 1}
    node = home.json("show", "Our plans")
    assert node["prov_source"] == "https://www.youtube.com/watch?v=abcdefghijk"
    assert node["content"].strip().split("\n\n") == [
        "[0:00](https://youtu.be/abcdefghijk?t=0) today we look at R&D",
        "[1:02:03](https://youtu.be/abcdefghijk?t=3723) Lee: Thanks.",
    ]
    assert counts(home, *arguments) == {"unchanged": 1}


@pytest.mark.parametrize("text", [SUBRIP, SUBRIP.replace("\n\n", "\n"), SUBRIP.replace("\n\n", "\n \n")])
def test_what_is_really_said_twice_stays(text):
    assert as_prose(text, "") == "[0:01] No. No. 42"


def test_another_kind_of_file_is_refused(home):
    assert "holds no captions" in home.kin("ingest", "captions", home.write("a.srt", "Words."), status=1).err
    assert home.titles("list") == []


def test_an_agent_may_give_captions_as_text(home):
    home.tool("clip", text=SUBRIP, url="https://video.example/1", title="Refusals")
    assert home.json("show", "Refusals")["content"].strip() == "[0:01] No. No. 42"


def test_a_page_with_times_is_not_taken_for_captions(home):
    page = "# Programme\n\nDoors open early.\n\n09:00 -> 10:00 Keynote\n\nLunch is free."
    home.tool("clip", text=page, url="https://conference.example/")
    assert home.json("show", "Programme")["content"].strip() == page
