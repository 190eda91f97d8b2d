"""A tab the size of a phone, in the system's own Chromium or Firefox."""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import contextmanager
from typing import NamedTuple

import pytest
from websockets.sync.client import connect

PHONE = {"width": 390, "height": 800}


class Tab(NamedTuple):
    visit: Callable
    evaluate: Callable
    go_back: Callable


def _program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if not found and not os.environ.get("CI"):
        pytest.skip(f"needs {names[0]} on the PATH")
    return found or names[0]


def chromium(playwright):
    quiet = ["background-networking", "component-update", "sync", "quic"]
    arguments = [f"--disable-{each}" for each in quiet]
    return playwright.chromium.launch(executable_path=_program("chromium"), args=arguments)


@contextmanager
def chromium_tab(browser):
    with browser.new_context(viewport=PHONE) as context:
        page = context.new_page()
        yield Tab(page.goto, page.evaluate, page.go_back)


@contextmanager
def firefox_tab(folder):
    """Over WebDriver BiDi, since Playwright drives only its own build of Firefox."""
    profile = folder / "profile"
    profile.mkdir()
    line = [_program("firefox-esr", "firefox"), "--headless", "--offline", "--profile", profile]
    with subprocess.Popen(
        [*line, "--remote-debugging-port=0"], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            address = next(
                found[0] for text in process.stderr if (found := re.search(r"ws://\S+", text))
            )
            with connect(f"{address}/session", proxy=None) as socket:
                yield _bidi_tab(socket)
        finally:
            process.terminate()


def _bidi_tab(socket):
    def call(method, **params):
        socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(socket.recv(timeout=60))
        assert reply["type"] == "success", reply
        return reply["result"]

    call("session.new", capabilities={})
    tab = call("browsingContext.create", type="tab")["context"]
    call("browsingContext.setViewport", context=tab, viewport=PHONE)

    def visit(url):
        call("browsingContext.navigate", context=tab, url=url, wait="complete")

    def evaluate(script):
        outcome = call(
            "script.evaluate", expression=script, target={"context": tab}, awaitPromise=True
        )
        assert outcome["type"] == "success", outcome
        return outcome["result"]["value"]

    def go_back():
        left = evaluate("location.href")
        call("browsingContext.traverseHistory", context=tab, delta=-1)
        for _ in range(100):
            time.sleep(0.1)
            if evaluate(f"location.href != {left!r} && document.readyState == 'complete'"):
                return
        raise TimeoutError("the earlier page did not come back")

    return Tab(visit, evaluate, go_back)
