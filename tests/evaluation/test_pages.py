"""The HTML pages, as a real browser builds them."""

import os
import shutil
import subprocess

import lxml.html
import pytest
from commands import bow, write_lines

HOSTILE = "<script>document.title='owned'</script> <img src=x> \"'&amp; 你好"


def in_browser(page):
    browser = shutil.which("chromium") or pytest.skip("needs chromium")
    flags = [
        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
        "--disable-background-networking", "--disable-component-update",
        f"--user-data-dir={page.parent / 'profile'}", "--dump-dom", page.as_uri(),
    ]  # fmt: skip
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    built = subprocess.run([browser, *flags], capture_output=True, check=True, timeout=120)
    document = lxml.html.fromstring(built.stdout.decode())
    assert not document.xpath("//script | //img | //link | //*[@src] | //*[@href]")
    assert HOSTILE in document.text_content()
    return document


def test_score_page_marks_words_and_keeps_text_as_text(tmp_path):
    write_lines(tmp_path / "ref", ["same here", "the red cat"])
    write_lines(tmp_path / "<img src=y>", ["same here", "the cat cat"])
    write_lines(tmp_path / "b", ["same here", "the red cat <script>"])
    write_lines(tmp_path / "src", ["一", HOSTILE])
    bow("score", "<img src=y>", "b", "--ref=ref", "--source=src", "--html=page.html", cwd=tmp_path)
    page = in_browser(tmp_path / "page.html")
    assert page.findtext(".//title") == "Translation scores"
    assert page.xpath("//section[1]//mark[@class='omitted']/text()") == ["red"]
    assert page.xpath("//section[1]//mark[@class='redundant']/text()") == ["cat", "script"]
    assert len(page.xpath("//table[@id='scores']//tr")) == 3


def test_translation_page_pictures_attention_and_bag(model, tmp_path):
    bow(
        "translate",
        model,
        "--no-memory",
        "--html",
        tmp_path / "page.html",
        stdin=f"银行今天开门吗？\n\n{HOSTILE}\n",
    )
    page = in_browser(tmp_path / "page.html")
    assert page.findtext(".//title") == "Attention and bags"
    assert len(page.xpath("//section")) == 3
    assert "".join(page.xpath("//section[1]//th[@scope='col']//text()")).startswith("银行今天")
    assert "bank" in page.xpath("//section[1]//table[@class='bag']//th/text()")
