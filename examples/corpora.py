"""Put a corpus's train, valid and test text in a folder: from its origin, or from a local copy."""

import argparse
import gzip
import hashlib
import io
import sys
import urllib.request
import zipfile
from functools import partial
from pathlib import Path

from bow_fairseq.errors import UserError
from bow_fairseq.files.reading import read_lines

from . import tatoeba_split

SPLITS = ("train", "valid", "test")
LANGUAGES = {"tatoeba": ("zh", "en"), "multi30k": ("de", "en"), "chren": ("chr", "en")}
AMERICAN = {"aym": "aymara", "bzd": "bribri", "hch": "wixarika"}
LANGUAGES |= {code: ("es", code) for code in AMERICAN}
ORIGINS = {
    "tatoeba": "https://object.pouta.csc.fi/OPUS-Tatoeba/v2023-04-12/moses",
    "multi30k": "https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw",
    "chren": "https://raw.githubusercontent.com/ZhangShiyue/ChrEn/fc13eff/data/parallel",
    **{
        code: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/"
        f"{name}-spanish"
        for code, name in AMERICAN.items()
    },
}
MULTI30K_NAMES = {"train": "train", "valid": "val", "test": "test_2016_flickr"}
MULTI30K_SHA256 = {
    "train.de": "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
    "train.en": "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
    "valid.de": "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
    "valid.en": "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
    "test.de": "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8",
    "test.en": "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
}
# The edition of ManyThings.org's cmn-eng.zip with 29,155 pairs, which that site has since replaced.
MANY_THINGS = (
    "https://raw.githubusercontent.com/13luoyu/Transformer-machine-translation/aa43963/cmn.txt"
)


def download(url: str, sha256: str | None = None) -> bytes:
    with urllib.request.urlopen(url, timeout=60) as response:
        content = response.read()
    if sha256 and hashlib.sha256(content).hexdigest() != sha256:
        raise UserError(f"{url} does not have the expected checksum")
    return content


def multi30k(origin: str) -> dict[str, str]:
    texts = {}
    for name, sha256 in MULTI30K_SHA256.items():
        split, language = name.split(".")
        packed = download(f"{origin}/{MULTI30K_NAMES[split]}.{language}.gz", sha256)
        texts[name] = gzip.decompress(packed).decode()
    return texts


def tatoeba(origin: str, many_things: str = MANY_THINGS) -> dict[str, str]:
    """Neither origin publishes a split, so ours is rebuilt and checked."""
    archive = zipfile.ZipFile(io.BytesIO(download(f"{origin}/cmn-en.txt.zip")))
    sides = [archive.read(f"Tatoeba.cmn-en.{code}").decode().split("\n") for code in ("cmn", "en")]
    rows = [line.split("\t") for line in download(many_things).decode().split("\n") if line]
    found = [*zip(*sides, strict=True), *((zh, en) for en, zh, *_ in rows)]
    pairs = [(" ".join(zh.split()), " ".join(en.split())) for zh, en in found]
    splits = tatoeba_split.split(filter(all, pairs))
    return {
        f"{split}.{language}": "".join(pair[side] + "\n" for pair in chosen)
        for split, chosen in splits.items()
        for side, language in enumerate(LANGUAGES["tatoeba"])
    }


def plain_files(corpus: str, origin: str) -> dict[str, str]:
    """AmericasNLP's published figures are on its validation split, so its test is not fetched."""
    names = {"train": "train", "valid": "dev"} | ({} if corpus in AMERICAN else {"test": "test"})
    return {
        f"{split}.{language}": download(f"{origin}/{name}.{language}").decode()
        for split, name in names.items()
        for language in LANGUAGES[corpus]
    }


def local(folder: Path, corpus: str) -> dict[str, str]:
    names = [f"{split}.{language}" for split in SPLITS for language in LANGUAGES[corpus]]
    return {
        name: "".join(line + "\n" for line in read_lines(folder / corpus / f"{name}.gz"))
        for name in names
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=LANGUAGES)
    parser.add_argument("out", type=Path)
    parser.add_argument("--data", help="a folder that holds CORPUS/SPLIT.LANGUAGE.gz")
    args = parser.parse_args()
    fetch = {"tatoeba": tatoeba, "multi30k": multi30k}.get(
        args.corpus, partial(plain_files, args.corpus)
    )
    try:
        texts = local(Path(args.data), args.corpus) if args.data else fetch(ORIGINS[args.corpus])
    except (UserError, OSError) as error:
        sys.exit(f"cannot get {args.corpus}: {error}; set DATA to a folder that holds it")
    args.out.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (args.out / name).write_text(text, "utf-8", newline="\n")


if __name__ == "__main__":
    main()
