"""Drive headless Chromium through the DevTools protocol, on a pair of pipes."""
import base64
import contextlib
import fcntl
import itertools
import json
import os
import subprocess
from pathlib import Path

from .checks import expect
from .commands import start

FLAGS = ("--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync")
COMMANDS, ANSWERS = 3, 4  # the descriptors that Chromium uses
KEY_TEXTS = {"Enter": "\r"}
KEY_CODES = {"Tab": 9, "Enter": 13}


class Page:
    def __init__(self, commands, answers):
        self.commands, self.answers, self.unread = commands, answers, b""
        self.ids, self.events, self.session = itertools.count(1), [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def receive(self):
        while b"\0" not in self.unread:
            more = os.read(self.answers, 1 << 20)
            expect(more, "Chromium has ended")
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **parameters):
        request = {"id": next(self.ids), "method": method, "params": parameters} | self.session
        os.write(self.commands, json.dumps(request).encode() + b"\0")
        while (answer := self.receive()).get("id") != request["id"]:
            pass
        expect("error" not in answer, f"{method}: {answer.get('error')}")
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def set_screen(self, width, height=900, scheme="light"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=Path(path).absolute().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression):
        """Its value, once the page has dealt with earlier input."""
        settled = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
        answer = self.call("Runtime.evaluate", expression=f"{settled}.then(() => {expression})", returnByValue=True,
                           awaitPromise=True)
        expect("exceptionDetails" not in answer, f"{expression}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def each(self, selector, expression):
        """The value of an expression in `node`, for each node that matches."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(node => {expression})")

    def texts(self, selector):
        return self.each(selector, "node.textContent")

    def click(self, selector):
        self.evaluate(f"document.querySelector({json.dumps(selector)}).click()")

    def press(self, *keys):
        for key in keys:
            text = key if len(key) == 1 else KEY_TEXTS.get(key, "")
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def requests(self):
        return [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]

    def complaints(self):
        """Uncaught errors, and what the browser logged, such as breaches of the content security policy."""
        return self.seen("Runtime.exceptionThrown") + self.seen("Log.entryAdded")


@contextlib.contextmanager
def new_page():
    (their_commands, commands), (answers, their_answers) = os.pipe(), os.pipe()

    def connect():
        spares = [fcntl.fcntl(end, fcntl.F_DUPFD, ANSWERS + 1) for end in (their_commands, their_answers)]
        for spare, number in zip(spares, (COMMANDS, ANSWERS)):
            os.dup2(spare, number)

    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    browser = start("chromium", *FLAGS, *as_root, f"--user-data-dir={Path('chromium').absolute()}", preexec_fn=connect,
                    close_fds=False, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    os.close(their_commands)
    os.close(their_answers)
    try:
        yield Page(commands, answers)
    finally:
        os.close(commands)  # which ends it
        browser.wait()
        os.close(answers)
