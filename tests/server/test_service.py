"""`bow-fairseq serve`, through HTTP, a LibreTranslate client and a real browser."""

import asyncio
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import bow, refusal, saved
from conftest import TEST
from libretranslatepy import LibreTranslateAPI
from serving import serving

from bow_fairseq import Translator
from bow_fairseq.errors import UserError
from bow_fairseq.formats.pairs import read_pairs
from bow_fairseq.server import batching
from bow_fairseq.server.batching import Batcher, Busy, Manner
from bow_fairseq.server.corrections import Corrections

SOURCES = [source for source, _ in TEST]
CATALOGUE = f'msgid "{SOURCES[0]}"\nmsgstr ""\n\nmsgid "{SOURCES[1]}"\nmsgstr "Private."\n'


@pytest.fixture(scope="module")
def service(model, tmp_path_factory):
    with serving(model, tmp_path_factory.mktemp("service"), "--languages", "zh", "en") as running:
        yield running


@pytest.fixture(scope="module")
def expected(model):
    return Translator.load(model).translate(SOURCES)


def ask(service, path="/translate", **fields):
    return service.client.post(path, json=fields)


def test_a_libretranslate_client_works_unchanged(service, expected, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    client = LibreTranslateAPI(service.url)
    assert (
        client.translate(f"{SOURCES[0]}\r\n\n{SOURCES[1]}", "zh", "en")
        == f"{expected[0]}\r\n\n{expected[1]}"
    )
    assert [each[0]["language"] for each in map(client.detect, ("你好", "Hello"))] == ["zh", "en"]
    assert client.languages()[0] == {"code": "zh", "name": "Chinese", "targets": ["en"]}


def test_lists_alternatives_and_html(service, expected):
    answer = ask(service, q=SOURCES[:2], source="auto", target="en", alternatives=2).json()
    assert answer["translatedText"] == expected[:2] and len(answer["detectedLanguage"]) == 2
    assert all(len(set(each) - set(expected[:2])) == 2 for each in answer["alternatives"])
    page = f'<p class="a">{SOURCES[0]}</p><script>{SOURCES[1]}</script>'
    assert ask(service, q=page, format="html").json()["translatedText"] == page.replace(
        SOURCES[0], expected[0]
    )
    assert ask(service, q="".join(SOURCES)).json()["translatedText"] == " ".join(expected)


def test_clients_at_once_each_get_their_own(service, expected):
    with ThreadPoolExecutor(32) as threads:
        answers = threads.map(lambda source: ask(service, q=source).json(), SOURCES)
    assert [each["translatedText"] for each in answers] == expected


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"json": {}}, 400),
        ({"json": [1]}, 400),
        ({"json": {"q": [["a"]]}}, 400),
        ({"json": {"q": "a", "target": "fr"}}, 400),
        ({"json": {"q": "a", "alternatives": -1}}, 400),
        ({"content": b'{"q": "\\ud800"}', "headers": {"content-type": "application/json"}}, 400),
        ({"content": b"q=%FF"}, 400),
        ({"json": {"q": "a" * 100_001}}, 413),
        ({"content": iter([b"q=", b"a" * 2**20])}, 413),
        ({"json": {"q": "a"}, "headers": {"origin": "null"}}, 403),
        ({"json": {"q": "a"}, "headers": {"origin": "http://127.0.0.1:1"}}, 403),
        ({"json": {"q": "a"}, "headers": {"host": "rebound.example"}}, 403),
        ({"json": {"q": "a"}, "headers": {"sec-fetch-site": "cross-site"}}, 403),
    ],
)
def test_refusals_name_their_cause(service, options, status):
    answer = service.client.post("/translate", **options)
    assert answer.status_code == status and answer.json()["error"]


def test_a_file_comes_back_and_its_own_entries_stay_its_own(service, expected):
    answer = service.client.post(
        "/translate_file", files={"file": ("C:\\a\\界面.po", CATALOGUE.encode())}
    )
    file = service.client.get(answer.json()["translatedFileUrl"])
    assert (
        f'msgstr "{expected[0]}"' in file.text
        and "attachment" in file.headers["content-disposition"]
    )
    assert ask(service, q=SOURCES[1]).json()["translatedText"] == expected[1]
    broken = service.client.post("/translate_file", files={"file": ("a.po", b'\nmsgid "a')})
    assert broken.status_code == 400 and "a.po, line 2" in broken.json()["error"]


def test_corrections_survive_a_kill_behind_a_key_and_nothing_is_logged(model, tmp_path):
    flags, fields = ("--api-key=k", "--languages", "zh", "en"), {"q": SOURCES[0], "api_key": "k"}
    with serving(model, tmp_path, *flags) as first:
        assert ask(first, "/suggest", q=SOURCES[0], s="Wrong", api_key="x").status_code == 403
        assert ask(first, "/corrections.tmx").status_code == 403
        assert ask(first, "/suggest", s="<b> & right", **fields).json() == {"success": True}
        first.process.kill()
        assert first.process.stdout.read() == ""
    assert (tmp_path / "corrections.jsonl").stat().st_mode & 0o077 == 0
    with serving(model, tmp_path, *flags) as second:
        assert ask(second, **fields).json()["translatedText"] == "<b> & right"
        memory = saved(tmp_path, ask(second, "/corrections.tmx", **fields).content, "a.tmx")
    for path in (memory, tmp_path / "corrections.jsonl"):
        assert list(read_pairs([path])) == [(SOURCES[0], "<b> & right")]


def test_another_address_needs_a_key(model):
    assert "give a key" in refusal(
        bow("serve", model, "--host=0.0.0.0", "--languages", "?", "?", check=False)
    )


def test_a_torn_correction_is_dropped_and_another_file_is_left_alone(tmp_path):
    path = saved(tmp_path, '{"source": "a", "target": "b"}\n{"source": "c", "tar')
    Corrections(path).add("d", "e")
    assert Corrections(path).pairs == {"a": "b", "d": "e"}
    with pytest.raises(UserError, match="holds no corrections"):
        Corrections(saved(tmp_path, "a letter without a line end"))


class Recording:
    def __init__(self):
        self.batches, self.started, self.go = [], threading.Event(), threading.Event()

    def analyse(self, texts, **_):
        self.started.set()
        self.go.wait()
        self.batches.append(texts)
        if "bad" in texts:
            raise UserError("bad")
        return texts


def test_waiting_requests_share_a_batch_and_pass_a_long_document():
    async def scene(manner):
        batcher = Batcher()
        long = asyncio.ensure_future(batcher.translate(["x" * 2500] * 3, manner))
        await asyncio.to_thread(manner.translator.started.wait)
        short = [
            asyncio.ensure_future(batcher.translate([text], manner)) for text in ("a", "b", "bad")
        ]
        await asyncio.sleep(0)
        manner.translator.go.set()
        return await asyncio.gather(long, *short, return_exceptions=True)

    long, a, b, bad = asyncio.run(scene(Manner(recording := Recording())))
    assert recording.batches[1][:3] == ["a", "b", "bad"] and len(long) == 3
    assert (a, b, str(bad)) == (["a"], ["b"], "bad")


def test_clients_that_ask_again_are_gathered_into_one_batch(monkeypatch):
    monkeypatch.setattr(batching, "_GATHERING_SHARE", 1e9)
    monkeypatch.setattr(batching, "_LONGEST_GATHERING", 60)

    async def scene(manner):
        batcher = Batcher()

        async def client(*texts):
            for text in texts:
                await batcher.translate([text], manner)
                await asyncio.sleep(0.02 * (text == "b"))

        first = asyncio.ensure_future(client("first"))
        await asyncio.to_thread(manner.translator.started.wait)
        others = asyncio.gather(client("a", "c"), client("b", "d"))
        await asyncio.sleep(0)
        manner.translator.go.set()
        await asyncio.gather(first, others)

    asyncio.run(scene(Manner(recording := Recording())))
    assert recording.batches == [["first"], ["a", "b"], ["c", "d"]]


def test_a_document_takes_shorter_turns_once_another_request_has_come():
    batcher, manner = Batcher(), Manner(recording := Recording())
    recording.go.set()
    asyncio.run(batcher.translate(["x" * 499] * 5, manner))
    with batcher.admitting(1), batcher.admitting(1):
        asyncio.run(batcher.translate(["x" * 499] * 2, manner))
    assert list(map(len, recording.batches)) == [5, 1, 1]


def test_a_full_queue_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(batching, "MOST_REQUESTS", 1)
    batcher = Batcher()
    with batcher.admitting(1), pytest.raises(Busy), batcher.admitting(1):
        pass
    with batcher.admitting(1):
        pass


def test_page_by_keyboard_on_a_narrow_screen(service, expected, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    browser = shutil.which("chromium") or pytest.skip("needs chromium")
    hostile, wanted = "<img src=x onerror=alert(1)> שלום עולם", []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page(
            viewport={"width": 340, "height": 700}
        )
        page.on("request", lambda request: wanted.append(request.url))
        page.goto(service.url)
        expect(page).to_have_title("Chinese to English")
        page.focus("#text")
        page.keyboard.insert_text(f"我们后天想去北京，真的。{SOURCES[9]}")
        page.keyboard.press("Control+Enter")
        fields = page.locator("#sentences textarea")
        expect(fields.nth(1)).to_have_value(expected[9], timeout=60_000)
        for key in ("Tab", "Tab", "Tab", "Tab", "Control+A"):
            page.keyboard.press(key)
        page.keyboard.insert_text(hostile)
        page.keyboard.press("Enter")
        expect(page.locator("#status")).to_contain_text("Saved")
        page.fill("#text", "我们后天想去北京，真的。\n我们后天想去北京，真的吗。")
        page.keyboard.press("Control+Enter")
        expect(page.locator(".notes").nth(1)).to_contain_text("% match in the memory")
        expect(fields.first).to_have_value(hostile)
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        page.set_input_files("#file", saved(tmp_path, CATALOGUE, "a.po"))
        with page.expect_download() as download:
            page.click("#download")
        assert expected[0] in download.value.path().read_text()
    assert all(url.startswith(service.url) for url in wanted)
    assert (
        json.loads(ask(service, "/review", q="鱼鱼 %s 猫").text)["sentences"][0][
            "translation"
        ].count("%s")
        == 1
    )
