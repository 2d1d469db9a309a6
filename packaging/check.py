"""Smoke-test a Linux build as installed: copied to another directory, offline, and with no Python on PATH.

It needs Xvfb, xdotool and pdftotext, and a model that is already downloaded.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from huggingface_hub import constants

ROOT = Path(__file__).resolve().parents[1]
AUTHOR = "Thomas Hardy"
VERSE = ["The lamps are lit along the way", "At Quillowmere, at close of day"]
SERVER_MODEL = "mock-model"
TIMEOUT_SECONDS = 600
# With recent keymaps, xdotool adds modifiers to the keysym "F5".
F5_KEYCODE = "71"


def check_condition(condition: object, description: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {description}")
    print(f"ok: {description}", flush=True)


@contextmanager
def run_process(command: list[str | Path], **options) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class ModelListHandler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": [{"id": SERVER_MODEL}]}).encode())

    def log_message(self, *_arguments: object) -> None:
        """Suppress the request log."""


class AppSmokeTest:
    def __init__(self, app: Path, home: Path, display: str, model: str) -> None:
        self.home, self.model, self.poem = home, model, home / "poem.bard"
        # `shutil.copy` does not preserve modification times, like a user's copy.
        self.app = shutil.copytree(app, home / "Poet’s apps" / "Bard", symlinks=True, copy_function=shutil.copy)
        self.environment = {
            "PATH": str(home / "nothing"),
            "HOME": str(home),
            "BARD_HOME": str(home),
            "LANG": "C.UTF-8",
            "DISPLAY": display,
            "HF_HUB_CACHE": constants.HF_HUB_CACHE,
            "HF_HUB_OFFLINE": "1",
        }
        (home / "window.ini").write_text(f"[General]\nmodel={model}\n", "utf-8")
        lines = [{"text": text} for text in VERSE]
        poem = {"bard": 1, "form": "aa, iambic tetrameter", "brief": {"author": AUTHOR}, "lines": lines}
        self.poem.write_text(json.dumps(poem), "utf-8")

    def run_bard(self, *arguments: str | Path) -> dict:
        """Run a command that prints one JSON record, and return that record."""
        command = [self.app / "bard", *arguments, "--json"]
        return json.loads(subprocess.check_output(command, env=self.environment, cwd=self.home))

    def run_xdotool(self, *arguments: str) -> str:
        environment = os.environ | {"DISPLAY": self.environment["DISPLAY"]}
        return subprocess.run(
            ["xdotool", *arguments], env=environment, stdout=subprocess.PIPE, text=True
        ).stdout.strip()

    def read_first_line(self) -> dict:
        return json.loads(self.poem.read_bytes())["lines"][0]

    def check_pronunciation(self) -> None:
        """Check that espeak-ng is bundled.

        The word is in no dictionary, and the fallback would count its silent "e".
        """
        word = self.run_bard("word", "Quillowmere")
        check_condition(
            word["guessed"] and len(word["readings"][0]) == 3, f"an unknown word is guessed: {word['readings']}"
        )

    def check_vectors(self) -> None:
        """Check that gensim is bundled. The default vectors would select "grief"."""
        (self.home / "own.vec").write_text("3 2\nsorrow 1 0\nbeef 1 0\ngrief 0 1\n", "utf-8")
        rhyme = self.run_bard("rhymes", "leaf", "--about", "sorrow", "--vectors", "own.vec")
        check_condition(rhyme["word"] == "beef", f"--vectors reads a .vec file: {rhyme['word']}")

    def check_import(self) -> None:
        """Check that chardet's models, PyYAML and markdown-it-py are bundled."""
        title = "Café in the rain"
        markdown = f"---\ntitle: {title}\n---\n\nThe *lamps* are lit, and it’s déjà vu\n"
        (self.home / "poem.md").write_text(markdown, "cp1252")
        poem = self.run_bard("scan", "poem.md")
        check_condition(
            (poem["title"], poem["lines"][0]["text"]) == (title, "The lamps are lit, and it’s déjà vu"),
            f"a cp1252 Markdown file with front matter is read: {poem['title']}",
        )

    def check_server_client(self) -> None:
        """Check that openai is bundled: the error for an unknown model names the model that a mock server lists."""
        with HTTPServer(("127.0.0.1", 0), ModelListHandler) as server:
            Thread(target=server.serve_forever, daemon=True).start()
            url = f"http://127.0.0.1:{server.server_port}/v1"
            command = [self.app / "bard", "write", "--server", url, "--model", "unknown"]
            stderr = subprocess.run(command, env=self.environment, cwd=self.home, capture_output=True, text=True).stderr
            server.shutdown()
        check_condition(SERVER_MODEL in stderr, f"--server reads the model list: {stderr.strip()}")

    def check_window(self) -> None:
        with run_process([self.app / "bard", self.poem], env=self.environment, cwd=self.home) as editor:

            def wait_until(predicate: Callable[[], object], *keys: str) -> object:
                deadline = time.monotonic() + TIMEOUT_SECONDS
                while not (result := predicate()) and editor.poll() is None and time.monotonic() < deadline:
                    if keys:
                        self.run_xdotool("key", *keys)
                    time.sleep(3)
                return result

            window = wait_until(lambda: self.run_xdotool("search", "--onlyvisible", "--name", " Bard$"))
            check_condition(window, "the window opens")
            # The panels and their shortcuts are installed before torch starts to load.
            maps = Path(f"/proc/{editor.pid}/maps")
            check_condition(wait_until(lambda: "libtorch" in maps.read_text()), "the model starts to load")
            self.run_xdotool("windowfocus", "--sync", str(window), "key", "ctrl+Home", "ctrl+g")
            # Ctrl+8 has no effect until a suggestion exists, and then it adds `starred` to the saved file.
            check_condition(
                wait_until(lambda: self.read_first_line().get("starred"), "ctrl+8", "ctrl+s"), "Ctrl+G suggests lines"
            )
            self.run_xdotool("key", "Return")
            model_spans = wait_until(lambda: self.read_first_line().get("model"), "ctrl+s")
            check_condition(model_spans, f"a line is written after {AUTHOR}: {self.read_first_line()['text']}")
            self.run_xdotool("key", F5_KEYCODE)
            check_condition(
                wait_until(lambda: "libqtexttospeech_speechd" in maps.read_text()), "F5 loads the speech plugin"
            )
            prefixes = (str(Path(prefix).resolve()) for prefix in (sys.prefix, sys.base_prefix))
            external_prefixes = [prefix for prefix in prefixes if f"{prefix}/lib/python" in maps.read_text()]
            check_condition(not external_prefixes, "nothing is loaded from this machine's Python")
            self.run_xdotool("key", "ctrl+q")
            check_condition(editor.wait(TIMEOUT_SECONDS) == 0, "the window closes")

    def check_export(self) -> None:
        self.run_bard("export", self.poem, "-o", "poem.pdf")
        pdf_text = subprocess.check_output(["pdftotext", self.home / "poem.pdf", "-"], text=True)
        check_condition(self.read_first_line()["text"] in pdf_text and VERSE[1] in pdf_text, "the PDF holds the poem")
        check_condition(b"Literata" in (self.home / "poem.pdf").read_bytes(), "it is set in Bard's own typeface")
        self.run_bard("export", self.poem, "-o", "poem.docx")
        check_condition(
            len(self.run_bard("scan", "poem.docx")["lines"]) == len(VERSE), "a Word file is written and read"
        )

    def check_training(self) -> None:
        """Train a voice with the arguments that the window passes to its training subprocess."""
        with (ROOT / "resources" / "verse" / "kin.jsonl").open(encoding="utf-8") as poems:
            (self.home / "own.jsonl").write_text("".join(islice(poems, 8)), "utf-8")
        self.run_bard("style", "train", "Own", "own.jsonl", "--examples-only")
        voice = self.run_bard("style", "train", "Own", "--background", f"--model={self.model}")
        check_condition(voice["trained"], "a voice is trained")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("app", nargs="?", type=Path, default=ROOT / "dist" / "Bard", help="default: dist/Bard")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M", help="default: %(default)s")
    parser.add_argument("--train", action="store_true", help="also train a voice, which takes minutes")
    args = parser.parse_args()
    if not (args.app / "bard").is_file():
        parser.error(f"{args.app} contains no app: run packaging/build.py first")
    xvfb_command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x800x24"]
    with TemporaryDirectory() as home, run_process(xvfb_command, stdout=subprocess.PIPE) as server:
        smoke_test = AppSmokeTest(args.app, Path(home), f":{server.stdout.readline().strip()}", args.model)
        check_condition(
            smoke_test.run_bard("models", "list", args.model)["downloaded"], f"{args.model} is already downloaded"
        )
        smoke_test.check_pronunciation()
        smoke_test.check_vectors()
        smoke_test.check_import()
        smoke_test.check_server_client()
        smoke_test.check_window()
        smoke_test.check_export()
        if args.train:
            smoke_test.check_training()


if __name__ == "__main__":
    main()
