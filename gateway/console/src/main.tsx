import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/pages.css";
import { render } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { call } from "./api/client";
import { outages, useLoad } from "./api/live";
import { keepFresh } from "./api/refresh";
import { access, session, signOut } from "./api/session";
import type { Me } from "./api/types";
import { ComparePage } from "./curves/compare_page";
import { DetailPage } from "./detail/detail_page";
import { ListPage } from "./list/list_page";
import { ClonePage, NewPage } from "./new/editor_pages";
import { JobTypesPage } from "./new/job_types_page";
import { link, route } from "./router";
import { returnFromProvider, SignIn } from "./sign_in";
import { switchTheme, theme } from "./theme";
import { Icon } from "./ui/icons";
import { Empty, Missing } from "./ui/states";
import { sentence } from "./words";

function Page() {
  const [section, name = "", tab = ""] = route.value.segments;
  if (!section) return <ListPage />;
  if (section === "experiments" && name) return <DetailPage id={name} tab={tab} />;
  if (section === "new") return name ? <NewPage template={name} /> : <JobTypesPage />;
  if (section === "spec") return <NewPage />;
  if (section === "clone" && name) return <ClonePage id={name} />;
  if (section === "compare") return <ComparePage />;
  return <Empty icon="file" title="There is no such page" />;
}

function Account({ me }: { me: Me }) {
  const roles = Object.entries(me.roles)
    .map(([namespace, role]) => `${role} in ${namespace === "*" ? "every namespace" : namespace}`)
    .sort();
  return (
    <>
      <span id="user" class="muted" title={`${me.user}: ${roles.join(", ") || "no role"}`}>
        {me.user}
      </span>
      <button type="button" class="quiet" onClick={() => signOut()}>
        {session.value ? "Sign out" : "Sign in"}
      </button>
    </>
  );
}

function TopBar({ me }: { me: Me }) {
  const creating = ["new", "spec", "clone"].includes(route.value.segments[0] ?? "");
  const otherTheme = `Switch to the ${theme.value === "dark" ? "light" : "dark"} theme`;
  return (
    <header class="top-bar">
      <a class="brand" href={link("")} aria-label="Slipway">
        <img src="console/icon.svg" alt="" width="26" height="26" />
        <span class="wide-only">Slipway</span>
      </a>
      <nav class="tabs" aria-label="Main">
        <a href={link("")} aria-current={!creating}>
          Experiments
        </a>
        <a href={link("new")} aria-current={creating}>
          New
        </a>
      </nav>
      <button
        type="button"
        class="quiet"
        title={otherTheme}
        aria-label={otherTheme}
        onClick={switchTheme}
      >
        <Icon name="theme" />
      </button>
      <Account me={me} />
    </header>
  );
}

function OutageBanner() {
  const [message] = outages.value.values();
  if (message === undefined) return null;
  return (
    <div class="outage wary" role="alert">
      <strong>Reconnecting…</strong> What you see may be out of date. {sentence(message)}
    </div>
  );
}

function SignedIn({ me }: { me: Me }) {
  const page = route.value.segments.slice(0, 2).join("/");
  const main = useRef<HTMLElement>(null);
  // As after a page load, the keyboard starts from the top of a new page.
  useEffect(() => {
    if (page) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);
  return (
    <>
      <TopBar me={me} />
      <main key={page} ref={main} class="page stack" tabIndex={-1}>
        <Page />
      </main>
    </>
  );
}

function Probe() {
  const { error } = useLoad(async (signal) => {
    await returned;
    if (access.peek().state !== "unknown") return;
    access.value = { state: "granted", me: await call<Me>("me", { signal }) };
  }, []);
  return <Missing error={error} />;
}

function Console() {
  const now = access.value;
  return (
    <>
      <OutageBanner />
      {now.state === "unknown" && <Probe />}
      {now.state === "refused" && <SignIn cause={now.cause} />}
      {now.state === "granted" && <SignedIn me={now.me} />}
    </>
  );
}

const returned = returnFromProvider();
keepFresh();
render(<Console />, document.getElementById("console") as HTMLElement);
