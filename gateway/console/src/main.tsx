import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/pages.css";
import { render } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { outages, useLoad } from "./api/live";
import { access, signOut, token } from "./api/session";
import { ComparePage } from "./curves/compare_page";
import { DetailPage } from "./detail/detail_page";
import { ListPage } from "./list/list_page";
import { ClonePage, NewPage } from "./new/editor_pages";
import { JobTypesPage } from "./new/job_types_page";
import { link, route } from "./router";
import { probe, SignIn } from "./sign_in";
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

function TopBar() {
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
      <button type="button" class="quiet" onClick={signOut}>
        {token.value ? "Sign out" : "Sign in"}
      </button>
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

function SignedIn() {
  const page = route.value.segments.slice(0, 2).join("/");
  const main = useRef<HTMLElement>(null);
  // As after a page load, the keyboard starts from the top of a new page.
  useEffect(() => {
    if (page) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);
  return (
    <>
      <TopBar />
      <main key={page} ref={main} class="page stack" tabIndex={-1}>
        <Page />
      </main>
    </>
  );
}

function Probe() {
  const { error } = useLoad(async (signal) => {
    await probe({ signal });
    access.value = "granted";
  }, []);
  return <Missing error={error} />;
}

function Console() {
  const View = { unknown: Probe, refused: SignIn, granted: SignedIn }[access.value];
  return (
    <>
      <OutageBanner />
      <View />
    </>
  );
}

render(<Console />, document.getElementById("console") as HTMLElement);
