"""Headless Chromium, and the steps of someone who uses the console in it."""

import contextlib
import os
import shutil

from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from support.proxy import Proxy
from support.waiting import wait_until

# The page has not drawn the element yet, or has just drawn it anew.
_NOT_YET = (
    exceptions.ElementClickInterceptedException,
    exceptions.ElementNotInteractableException,
    exceptions.NoSuchElementException,
    exceptions.StaleElementReferenceException,
)


def console_url(deployment):
    """`deployment` may also be a Proxy in front of one."""
    if isinstance(deployment, Proxy):
        return f"http://{deployment.address}/"
    return f"http://{deployment.address('gateway', 'http')}/"


class Browser:
    """Each step waits until the page allows it. A field is named by its id or its name."""

    def __init__(self, downloads):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        flags = ["--headless", "--disable-dev-shm-usage", "--disable-gpu", "--no-proxy-server"]
        # Chromium's own calls home find no host.
        flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        flags += ["--disable-background-networking", "--disable-component-update"]
        for flag in [*flags, "--window-size=1280,900"]:
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        options.ignore_local_proxy_environment_variables()
        service = Service(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)
        self.downloads = downloads

    def close(self):
        self.driver.quit()

    def reset(self):
        """Leaves one blank window. A later server may get the same port, and so the storage."""
        for window in self.driver.window_handles[:0:-1]:
            self.driver.switch_to.window(window)
            self.driver.close()
        self.driver.switch_to.window(self.driver.window_handles[0])
        self.driver.execute_script("try { localStorage.clear(); sessionStorage.clear() } catch {}")
        self.driver.get("about:blank")
        self.driver.set_window_size(1280, 900)

    def visit(self, deployment, route=""):
        self.driver.get(f"{console_url(deployment)}#/{route}")

    def new_window(self, deployment, route=""):
        """Returns the handle of the window that it leaves."""
        left = self.driver.current_window_handle
        self.driver.switch_to.new_window("window")
        self.visit(deployment, route)
        return left

    def sign_in(self, deployment, route="", token=None):
        self.visit(deployment, route)
        self.fill("token", (token or deployment.token) + Keys.ENTER)
        self.until(lambda: self.all("#user"), "the user's name")

    def sign_out(self):
        self.field("user").click()
        self.until(lambda: self.all("#account button")[0].click() or True, "Sign out")
        self.see("Sign in", "h1")

    def text(self, selector="body"):
        return "\n".join(each.text for each in self.all(selector))

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def until(self, condition, what):
        def holds():
            with contextlib.suppress(*_NOT_YET):
                return condition()

        return wait_until(holds, lambda: f"{what}, on a page that says:\n{self.text()}")

    def see(self, text, selector="body"):
        self.until(lambda: text in self.text(selector), f"{text!r} in {selector}")

    def see_no(self, text, selector="body"):
        self.until(lambda: text not in self.text(selector), f"{text!r} to leave {selector}")

    def click(self, label):
        """Clicks the link or button in <main> that has this text, or a heading with it."""
        named = f'normalize-space()="{label}"'
        labelled = f'{named} or .//h3[{named}] or @aria-label="{label}"'
        # An open dialog covers the rest.
        scope = "(//dialog[@open] | //main[not(.//dialog[@open])])"
        path = f"{scope}//*[self::a or self::button][{labelled}]"
        self.until(lambda: self.driver.find_element(By.XPATH, path).click() or True, label)

    def field(self, name):
        selector = f'[id="{name}"], [name="{name}"]'
        return self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector), name)

    def fill(self, name, text):
        self.field(name).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text)

    def pick(self, name, label):
        Select(self.field(name)).select_by_visible_text(label)

    def unfold(self, summary):
        path = f'//details[not(@open)]/summary[normalize-space()="{summary}"]'
        self.until(lambda: self.driver.find_element(By.XPATH, path).click() or True, summary)

    def paste(self, element, text):
        self.driver.execute_script(
            """
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", arguments[1]);
            const options = { clipboardData, bubbles: true, cancelable: true };
            arguments[0].dispatchEvent(new ClipboardEvent("paste", options));
            """,
            element,
            text,
        )

    def within(self, host, selector):
        """The elements inside the code view `host`, which is the spec's editor or the log."""
        script = "return [...arguments[0].shadowRoot.querySelectorAll(arguments[1])]"
        view = self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, host), host)
        return self.driver.execute_script(script, view, selector)

    def lines(self, host=".log"):
        """The lines of a code view that are in or near sight."""
        script = (
            "const lines = document.querySelector(arguments[0])?.shadowRoot"
            "?.querySelectorAll('.cm-line'); return [...lines ?? []].map((e) => e.textContent)"
        )
        return self.driver.execute_script(script, host)

    def see_line(self, text, host=".log"):
        self.until(lambda: text in self.lines(host), f"the line {text!r}")

    def select_all(self, host):
        [content] = self.within(host, ".cm-content")
        content.send_keys(Keys.CONTROL, "a")
        return content

    def copy_all(self, host):
        """What Ctrl-A and Ctrl-C in a code view give."""
        return self.driver.execute_script(
            """
            const clipboardData = new DataTransfer();
            const options = { clipboardData, bubbles: true, cancelable: true };
            arguments[0].dispatchEvent(new ClipboardEvent("copy", options));
            return clipboardData.getData("text/plain");
            """,
            self.select_all(host),
        )

    def yaml(self):
        return self.copy_all("#spec")

    def paste_yaml(self, text):
        """Replaces the whole spec."""
        self.paste(self.select_all("#spec"), text)

    def edit_yaml(self, old, new):
        """Selects `old` with the keyboard, and pastes `new` over it."""
        text = self.yaml()
        *above, before = text[: text.index(old)].split("\n")
        [content] = self.within("#spec", ".cm-content")
        to_start = [
            Keys.CONTROL,
            Keys.HOME,
            Keys.NULL,
            Keys.DOWN * len(above),
            Keys.RIGHT * len(before),
        ]
        content.send_keys(*to_start, Keys.SHIFT, Keys.RIGHT * len(old))
        self.paste(content, new)

    def form(self):
        """The value of each control of the form, folded away or not."""
        self.field("meta.name")
        return self.driver.execute_script(
            "return Object.fromEntries([...document.querySelectorAll('.fields [id]')]"
            ".filter((each) => 'value' in each).map((each) => [each.id, each.value]))"
        )

    def columns_in_colour(self, selector, colour):
        """The share of a canvas's columns that have a pixel of this "rrggbb"."""
        return self.driver.execute_script(
            """
            const [canvas, colour] = [document.querySelector(arguments[0]), arguments[1]];
            const { width, height } = canvas;
            const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
            const columns = new Set();
            for (let at = 0; at < data.length; at += 4) {
              if (colour.every((part, n) => Math.abs(data[at + n] - part) < 8)) {
                columns.add((at / 4) % width);
              }
            }
            return columns.size / width;
            """,
            selector,
            list(bytes.fromhex(colour)),
        )

    def submit(self):
        """Submits the form, and returns the id of the experiment whose page opens."""
        self.click("Submit")
        return self.page_id("experiments")

    def page_id(self, section):
        self.until(lambda: f"#/{section}/" in self.driver.current_url, f"a page of {section}")
        return self.driver.current_url.rsplit("/", 1)[1]

    def downloaded(self, name):
        path = self.downloads / name
        wait_until(lambda: path.exists() and path.stat().st_size, f"{name} to be saved")
        text = path.read_text()
        path.unlink()
        return text

    def faults(self):
        """Script errors and breaches of the content security policy, since the last call."""
        entries = self.driver.get_log("browser")
        return [
            e["message"] for e in entries if e["level"] == "SEVERE" and e["source"] != "network"
        ]
