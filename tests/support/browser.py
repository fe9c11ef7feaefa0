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

from support.waiting import wait_until

# The page has not drawn the element yet, or has just drawn it anew.
_NOT_YET = (
    exceptions.ElementClickInterceptedException,
    exceptions.ElementNotInteractableException,
    exceptions.NoSuchElementException,
    exceptions.StaleElementReferenceException,
)


def console_url(deployment):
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

    def visit(self, deployment, route=""):
        self.driver.get(f"{console_url(deployment)}#/{route}")

    def sign_in(self, deployment, route="", token=None):
        self.visit(deployment, route)
        self.fill("token", (token or deployment.token) + Keys.ENTER)
        self.see("Sign out")

    def sign_out(self):
        self.all(".top-bar button")[-1].click()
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
        path = f"//main//*[self::a or self::button][{labelled}]"
        self.until(lambda: self.driver.find_element(By.XPATH, path).click() or True, label)

    def field(self, name):
        selector = f'[id="{name}"], [name="{name}"]'
        return self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector), name)

    def fill(self, name, text):
        self.field(name).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text)

    def pick(self, name, label):
        Select(self.field(name)).select_by_visible_text(label)

    def form(self):
        """The value of each control of the form, folded away or not."""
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
        self.until(lambda: "#/experiments/" in self.driver.current_url, "the experiment's page")
        return self.driver.current_url.rsplit("/", 1)[1]

    def downloaded(self, name):
        path = self.downloads / name
        wait_until(lambda: path.exists() and path.stat().st_size, f"{name} to be saved")
        return path.read_text()

    def faults(self):
        """Script errors and breaches of the content security policy, since the last call."""
        entries = self.driver.get_log("browser")
        return [
            e["message"] for e in entries if e["level"] == "SEVERE" and e["source"] != "network"
        ]
