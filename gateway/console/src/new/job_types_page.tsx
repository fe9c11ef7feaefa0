import { call } from "../api/client";
import { useLoad } from "../api/live";
import type { Template } from "../api/types";
import { link } from "../router";
import { Icon, type IconName } from "../ui/icons";
import { Missing, Title } from "../ui/states";

async function listTemplates(signal: AbortSignal): Promise<Template[]> {
  const all: Template[] = [];
  let pageToken = "";
  do {
    type Page = { templates: Template[]; nextPageToken: string };
    const page = await call<Page>("templates", { query: { pageToken }, signal });
    all.push(...page.templates);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return all;
}

interface CardProps {
  href: string;
  icon: IconName;
  title: string;
  description: string;
  owner?: string;
}

function Card({ href, icon, title, description, owner }: CardProps) {
  return (
    <a class="card job-type" href={href}>
      <span class="emblem">
        <Icon name={icon} />
      </span>
      <div>
        <h3>{title}</h3>
        <p class="muted">{description}</p>
        {owner && <p class="help">Added by {owner}</p>}
      </div>
    </a>
  );
}

const GROUPS = [
  { group: "single-node", title: "Single node", icon: "single" },
  { group: "distributed", title: "Distributed", icon: "distributed" },
] as const;

export function JobTypesPage() {
  const { value: templates, error } = useLoad(listTemplates, []);
  if (!templates) return <Missing error={error} />;
  return (
    <>
      <div>
        <Title text="New experiment" />
        <p class="muted">What kind of job do you want to run?</p>
      </div>
      {GROUPS.map(({ group, title, icon }) => (
        <section key={group} class="stack tight">
          <h2>{title}</h2>
          <div class="job-types">
            {templates
              .filter((each) => each.group === group)
              .map((each) => (
                <Card
                  key={each.name}
                  href={link(`new/${each.name}`)}
                  icon={icon}
                  title={each.title || each.name}
                  description={each.description}
                  owner={each.builtIn ? undefined : each.owner}
                />
              ))}
          </div>
        </section>
      ))}
      <section class="stack tight">
        <h2>Advanced</h2>
        <div class="job-types">
          <Card
            href={link("spec")}
            icon="file"
            title="From a spec"
            description="Paste or drop a YAML or JSON file."
          />
        </div>
      </section>
    </>
  );
}
