import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/frame.css";
import "./styles/pages.css";
import "./styles/charts.css";
import { render } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { call } from "./api/client";
import { outages, usePoll } from "./api/live";
import { Page, TopBar } from "./pages";
import { route } from "./router";
import { restoreScroll } from "./scroll";
import { keepFresh } from "./session/refresh";
import { access, joinOtherTabs, session } from "./session/session";
import { returnFromProvider, SignIn } from "./session/sign_in";
import { Missing } from "./ui/states";
import { sentence } from "./words";

const ROLES_REFRESH_MS = 30_000;

function OutageBanner() {
  const [message] = outages.value.values();
  if (message === undefined) return null;
  return (
    <div class="outage wary" role="alert">
      <strong>Reconnecting…</strong> What you see may be out of date. {sentence(message)}
    </div>
  );
}

function Main() {
  const page = route.value.segments.slice(0, 2).join("/");
  const main = useRef<HTMLElement>(null);
  const shownPage = useRef(page);
  useLayoutEffect(() => {
    const isNewPage = page !== shownPage.current;
    shownPage.current = page;
    // As after a page load, the keyboard starts from the top of a new page.
    if (isNewPage) main.current?.focus({ preventScroll: true });
    restoreScroll(isNewPage);
  }, [route.value]);
  return (
    <main key={page} ref={main} class="page stack" tabIndex={-1}>
      <Page />
    </main>
  );
}

/** Asks who the caller is, and again now and then, since roles change and tokens are revoked. */
function SignedIn() {
  const { error } = usePoll(
    async (signal) => {
      await started;
      const before = session.peek()?.id;
      if (access.peek().state === "refused") return;
      const me = await call("GET /v1/me", {}, { signal });
      const now = access.peek();
      const isNews = now.state !== "granted" || JSON.stringify(now.me) !== JSON.stringify(me);
      if (isNews && now.state !== "refused" && session.peek()?.id === before) {
        access.value = { state: "granted", me };
      }
    },
    ROLES_REFRESH_MS,
    [],
  );
  const now = access.value;
  if (now.state !== "granted") return <Missing error={error} />;
  return (
    <>
      <TopBar me={now.me} />
      <Main />
    </>
  );
}

function Console() {
  const now = access.value;
  return (
    <>
      <OutageBanner />
      {now.state === "refused" ? <SignIn ending={now} /> : <SignedIn key={session.value?.id} />}
    </>
  );
}

const started = joinOtherTabs().then(returnFromProvider);
keepFresh();
render(<Console />, document.getElementById("console") as HTMLElement);
