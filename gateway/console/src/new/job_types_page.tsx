import { useLoad } from "../api/live";
import { savedDrafts } from "../draft/saved";
import { listTemplates } from "../draft/start";
import { textAt, valuesOf } from "../draft/yaml_text";
import { link } from "../router";
import { me } from "../session/roles";
import { Icon, type IconName } from "../ui/icons";
import { Missing, Title } from "../ui/states";
import { Moment } from "../ui/time";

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

function Drafts() {
  const drafts = savedDrafts(me().user);
  if (!drafts.length) return null;
  return (
    <section id="drafts" class="stack tight">
      <h2>Drafts that you have not submitted</h2>
      <div class="job-types">
        {drafts.map(({ page, draft, time }) => (
          <a key={page} class="card job-type" href={link(page)}>
            <span class="emblem">
              <Icon name="edit" />
            </span>
            <div>
              <h3>{textAt(valuesOf(draft.text), ["meta", "name"]) || "A spec"}</h3>
              <p class="muted">
                Changed <Moment time={time} />
              </p>
            </div>
          </a>
        ))}
      </div>
    </section>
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
      <Drafts />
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
            description="Paste or drop a spec in YAML or JSON, or a Kubeflow manifest."
          />
        </div>
      </section>
    </>
  );
}
