// The console's pages by address, and the bar that leads to them.
import type { Me } from "./api/types";
import { ComparePage } from "./curves/compare_page";
import { DetailPage } from "./detail/detail_page";
import { ListPage } from "./list/list_page";
import { EditorPage } from "./new/editor_page";
import { JobTypesPage } from "./new/job_types_page";
import { QueuePage } from "./queue/queue_page";
import { link, route } from "./router";
import { SecretsPage } from "./secrets/secrets_page";
import { Account } from "./session/account";
import { hasRole } from "./session/roles";
import { SweepPage } from "./sweeps/sweep_page";
import { SweepsPage } from "./sweeps/sweeps_page";
import { switchTheme, theme } from "./theme";
import { Icon } from "./ui/icons";
import { DeadEnd } from "./ui/states";
import { UsagePage } from "./usage/usage_page";
import { WebhooksPage } from "./webhooks/webhooks_page";

const SECTIONS = {
  "": "Experiments",
  sweeps: "Sweeps",
  queue: "Queue",
  usage: "Usage",
  secrets: "Secrets",
  webhooks: "Webhooks",
  new: "New",
};

/** The entry of the top bar that an address belongs to. */
function sectionOf([first = ""]: string[]): string {
  if (first === "spec" || first === "clone") return "new";
  return first === "experiments" || first === "compare" ? "" : first;
}

export function Page() {
  const { segments } = route.value;
  const [first = "", name = "", tab = ""] = segments;
  if (!hasRole("viewer")) {
    return <DeadEnd title="You have no role yet">Ask an admin for one in a namespace.</DeadEnd>;
  }
  if (sectionOf(segments) === "new" && !hasRole("submitter")) {
    return <DeadEnd title="You cannot submit jobs">That takes the role submitter.</DeadEnd>;
  }
  if (!first) return <ListPage />;
  if (first === "experiments" && name) return <DetailPage id={name} tab={tab} />;
  if (first === "new") return name ? <EditorPage source={{ template: name }} /> : <JobTypesPage />;
  if (first === "spec") return <EditorPage source={{}} />;
  if (first === "clone" && name) return <EditorPage source={{ original: name }} />;
  if (first === "compare") return <ComparePage />;
  if (first === "sweeps") return name ? <SweepPage id={name} /> : <SweepsPage />;
  if (first === "queue") return <QueuePage />;
  if (first === "usage") return <UsagePage />;
  if (first === "secrets") return <SecretsPage />;
  if (first === "webhooks") return <WebhooksPage />;
  return <DeadEnd title="There is no such page" />;
}

export function TopBar({ me }: { me: Me }) {
  const otherTheme = `Switch to the ${theme.value === "dark" ? "light" : "dark"} theme`;
  const present = sectionOf(route.value.segments);
  return (
    <header class="top-bar">
      <a class="brand" href={link("")}>
        <img src="console/icon.svg" alt="" width="26" height="26" />
        Slipway
      </a>
      <nav class="tabs" aria-label="Main">
        {Object.entries(SECTIONS)
          .filter(([section]) => hasRole(section === "new" ? "submitter" : "viewer"))
          .map(([section, label]) => (
            <a key={section} href={link(section)} aria-current={section === present}>
              {label}
            </a>
          ))}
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
