// The small pieces that say where something stands.
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Violation } from "../api/types";
import { link } from "../router";
import { sentence, stateName } from "../words";
import { Icon, type IconName } from "./icons";

type Tone = "good" | "bad" | "busy" | "wary" | "plain";

const LOOKS: Record<string, [Tone, IconName]> = {
  Pending: ["wary", "clock"],
  Waiting: ["wary", "clock"],
  Running: ["busy", "play"],
  Restarting: ["wary", "again"],
  Succeeded: ["good", "check"],
  Failed: ["bad", "cross"],
};

export function lookOf(state: string): [Tone, IconName] {
  return LOOKS[stateName(state)] ?? ["plain", "stop"];
}

/** A phase, or the state of a replica. */
export function Badge({ state }: { state: string }) {
  const [tone, icon] = lookOf(state);
  return (
    <span class={`badge ${tone}`}>
      <Icon name={icon} />
      {stateName(state)}
    </span>
  );
}

export function Tags({ tags }: { tags: string[] }) {
  return (
    <>
      {tags.map((tag) => (
        <a key={tag} class="tag" href={link("", { tag })}>
          {tag}
        </a>
      ))}
    </>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

export function Failure({ error }: { error?: Error }) {
  return error ? <Notice tone="bad">{sentence(error.message)}</Notice> : null;
}

/** What stands in for a value that has not come. */
export function Missing({ error }: { error?: Error }) {
  return error ? <Failure error={error} /> : <p class="loading">Loading…</p>;
}

export function Findings({ tone, findings }: { tone: Tone; findings: Violation[] }) {
  if (!findings.length) return null;
  return (
    <Notice tone={tone}>
      {findings.map(({ field, line, description }) => (
        <p key={field + description}>
          {line ? `Line ${line}: ` : ""}
          {field && <code>{field}</code>} {description}
        </p>
      ))}
    </Notice>
  );
}

export function Empty(props: { icon: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <span class="emblem">
        <Icon name={props.icon} />
      </span>
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

/** The page's heading, which is also the tab's title. */
export function Title({ text }: { text: string }) {
  useEffect(() => {
    document.title = `${text} · Slipway`;
  }, [text]);
  return <h1>{text}</h1>;
}
