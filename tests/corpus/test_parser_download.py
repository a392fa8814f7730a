"""The stock model's path, against a local server that stands in for Stanza's."""

import hashlib
import json
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from stanza.resources.common import DEFAULT_RESOURCES_VERSION

from typolearn.corpus import parser_training
from typolearn.corpus.parser_config import TINY

LOAD = """
from typolearn.corpus.parser import Parser, ParserConfig
from typolearn.errors import InputError
for language in ("en", "en", "fr"):
    try:
        print(sorted(Parser(ParserConfig(language=language)).pipeline.processors))
    except InputError as error:
        print(error)
"""


@pytest.mark.slow
def test_a_stock_model_is_downloaded_once_or_is_an_error(data, tmp_path):
    served, requests = tmp_path / "served", []
    size = replace(TINY, sentences=50, tokenizer_steps=1, tagger_steps=1, parser_steps=1)
    parser_training.train([data("ud") / "UD_English-PUD"], served, size)
    names = ("tokenize", "pos", "depparse")
    resources = {
        name: {name: {"md5": hashlib.md5((served / f"{name}.pt").read_bytes()).hexdigest()}}
        for name in names
    }
    resources["packages"] = {"default": {name: name for name in names} | {"lemma": "identity"}}
    listing = served / f"resources_{DEFAULT_RESOURCES_VERSION}.json"
    listing.write_text(json.dumps({"en": resources, "url": ""}))

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            requests.append(path)
            return str(served / path.rsplit("/", 1)[1])

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        environment = os.environ | {
            "STANZA_RESOURCES_DIR": str(tmp_path / "cache"),
            "STANZA_RESOURCES_URL": url,
            "STANZA_MODEL_URL": url + "/{filename}",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        done = subprocess.run(
            [sys.executable, "-c", LOAD], env=environment, capture_output=True, text=True
        )
        server.shutdown()
    first, second, missing, *_ = done.stdout.splitlines() or [done.stderr]
    assert first == second == "['depparse', 'lemma', 'pos', 'tokenize']"
    assert "model for 'fr' could not be downloaded" in missing
    assert len(requests) == 4
