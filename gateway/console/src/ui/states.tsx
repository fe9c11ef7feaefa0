// The small pieces that say where something stands.
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Code, hasCode } from "../api/errors";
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
  Failing: ["bad", "cross"],
  Paused: ["wary", "pause"],
  Active: ["good", "check"],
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

/** Each leads to the experiments that have exactly that tag or label. */
export function Tags({ tags, labels }: { tags: string[]; labels: Record<string, string> }) {
  return (
    <>
      {tags.map((tag) => (
        <a key={tag} class="tag" href={link("", { tag: `"${tag}"` })}>
          {tag}
        </a>
      ))}
      {Object.entries(labels)
        .filter(([key]) => !key.startsWith("slipway.io/"))
        .sort()
        .map(([key, value]) => (
          <a key={`${key}=`} class="tag" href={link("", { label: `${key}="${value}"` })}>
            {key}=<strong>{value}</strong>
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

interface FindingsProps {
  tone: Tone;
  findings: Violation[];
  /** With it, each finding names its line, and a click goes there. */
  onLine?: (line: number) => void;
}

export function Findings({ tone, findings, onLine }: FindingsProps) {
  if (!findings.length) return null;
  return (
    <Notice tone={tone}>
      {findings.map(({ field, line, description }) => (
        <p key={field + description}>
          {onLine && line ? (
            <button type="button" class="link" onClick={() => onLine(line)}>
              Line {line}:
            </button>
          ) : null}{" "}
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

function useTabTitle(text: string): void {
  useLayoutEffect(() => {
    document.title = `${text} · Slipway`;
    return () => {
      document.title = "Slipway";
    };
  }, [text]);
}

/** The page's heading, which is also the tab's title. */
export function Title({ text }: { text: string }) {
  useTabTitle(text);
  return <h1>{text}</h1>;
}

/** A whole page that has nothing to show. */
export function DeadEnd({ title, children }: { title: string; children?: ComponentChildren }) {
  useTabTitle(title);
  return (
    <Empty icon="file" title={title}>
      {children && <p>{children}</p>}
      <a href={link("")}>All experiments</a>
    </Empty>
  );
}

/** What stands in for a page whose subject, such as an "experiment", has not come. */
export function MissingPage({ subject, error }: { subject: string; error?: Error }) {
  if (!hasCode(error, Code.notFound)) return <Missing error={error} />;
  return (
    <DeadEnd title={`There is no such ${subject}`}>
      It may have been deleted, or be in a namespace that you cannot see.
    </DeadEnd>
  );
}

/** Leaves out the facts that are empty. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
