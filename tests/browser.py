"""Just enough of the DevTools protocol to open a page in headless Chromium and watch it."""

import json
import os
import select
import signal
from base64 import b64decode
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

PATIENCE = 120  # seconds to wait for the browser before calling it hung
FLAGS = [
    "--headless",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    # Containers seldom allow Chromium's sandbox, and it opens only pages that the tests wrote.
    "--no-sandbox",
    "--remote-debugging-pipe",
]


class Browser:
    def __init__(self, executable, profile):
        # Chromium reads commands from descriptor 3 and answers on 4.
        script = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'
        command = ["sh", "-c", script, "sh", executable, *FLAGS, f"--user-data-dir={profile}"]
        self._process = Popen(
            command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, bufsize=0, start_new_session=True
        )
        self._unread = b""
        self._last_id = 0
        self._session = {}
        self.events = []

    def __enter__(self):
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        return self

    def __exit__(self, *exception):
        self._process.stdin.close()
        with suppress(TimeoutExpired):
            self._process.wait(5)
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.stdout.close()
        self._process.wait()

    def _receive(self):
        while b"\0" not in self._unread:
            ready, _, _ = select.select([self._process.stdout], [], [], PATIENCE)
            chunk = self._process.stdout.read(1 << 20) if ready else b""
            if not chunk:
                raise RuntimeError("Chromium stopped answering.")
            self._unread += chunk
        raw, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(raw)
        if "method" in message:
            self.events.append(message)
        # A page with corrections that were not downloaded asks before it is left.
        if message.get("params", {}).get("type") == "beforeunload":
            self._send("Page.handleJavaScriptDialog", id=0, params={"accept": True})
        return message

    def _send(self, method, **request):
        request |= {"method": method, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")

    def call(self, method, **params):
        self._last_id += 1
        self._send(method, id=self._last_id, params=params)
        while (message := self._receive()).get("id") != self._last_id:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, path, width=1280, height=900):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self._seen("Page.loadEventFired"):
            self._receive()
        self.events = [e for e in self.events if e["params"].get("type") != "beforeunload"]

    def evaluate(self, expression):
        options = {"returnByValue": True, "awaitPromise": True, "userGesture": True}
        answer = self.call("Runtime.evaluate", expression=expression, **options)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, value="e.innerText"):
        """A value of each element `e` that matches."""
        return self.evaluate(f"[...document.querySelectorAll({selector!r})].map(e => {value})")

    def text(self, selector):
        return self.evaluate(f"document.querySelector({selector!r}).innerText")

    def click(self, selector):
        self.evaluate(f"document.querySelector({selector!r}).click()")

    def type(self, selector, text):
        self.evaluate(f"document.querySelector({selector!r}).focus()")
        self.evaluate("document.activeElement.select()")
        self.call("Input.insertText", text=text)

    def choose(self, selector, text):
        """Pick the first option whose text has `text`."""
        self.evaluate(f"""{{
            const select = document.querySelector({selector!r});
            select.value = [...select.options].find(o => o.text.includes({json.dumps(text)})).value;
            select.dispatchEvent(new Event("input", {{bubbles: true}}));
        }}""")

    def press(self, key):
        code = {"Tab": 9, "Enter": 13, "Escape": 27}[key]
        event = {"key": key, "windowsVirtualKeyCode": code, "text": "\r" * (key == "Enter")}
        for kind in "keyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, **event)

    def download(self, selector, folder):
        """Click, and wait until the file is in the folder."""
        self.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
        first = len(self.events)
        self.click(selector)
        while not any(e["params"].get("state") == "completed" for e in self.events[first:]):
            self._receive()

    def screenshot(self):
        return b64decode(self.call("Page.captureScreenshot")["data"])

    def _seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    @property
    def complaints(self):
        """Console messages, exceptions, dialogs and blocked loads since the page was opened."""
        return self._seen(
            "Runtime.consoleAPICalled",
            "Runtime.exceptionThrown",
            "Log.entryAdded",
            "Page.javascriptDialogOpening",
        )

    @property
    def requests(self):
        urls = [event["request"]["url"] for event in self._seen("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith("data:")]
