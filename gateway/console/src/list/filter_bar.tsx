import { useState } from "preact/hooks";
import { PHASES, type StoredExperiment } from "../api/types";
import { amend, parameter } from "../router";
import { me, namespacesWith } from "../session/roles";
import { pairTexts } from "../ui/chips";
import { Select } from "../ui/select";
import { stateName } from "../words";

const MAX_SUGGESTIONS = 200;

function TextFilter({ name, label, known }: { name: string; label: string; known?: string[] }) {
  const list = known && `known-${name}`;
  return (
    <>
      <input
        type="search"
        name={name}
        class={known ? undefined : "long"}
        aria-label={label}
        placeholder={label}
        autocomplete="off"
        list={list}
        value={parameter(name)}
        onInput={(event) => amend({ [name]: event.currentTarget.value, page: [] })}
      />
      {known && (
        <datalist id={list}>
          {known
            .slice(0, MAX_SUGGESTIONS)
            .sort()
            .map((value) => (
              <option key={value} value={value} />
            ))}
        </datalist>
      )}
    </>
  );
}

/** It suggests the values of every experiment that it has been given. */
export function FilterBar({ experiments }: { experiments: StoredExperiment[] }) {
  const [known] = useState(() => ({
    tag: new Set<string>(),
    label: new Set<string>(),
    namespace: new Set(namespacesWith("viewer")),
    owner: new Set([me().user]),
  }));
  for (const { owner, spec } of experiments) {
    known.owner.add(owner);
    known.namespace.add(spec.meta.namespace);
    for (const tag of spec.meta.tags) known.tag.add(tag);
    for (const label of pairTexts(spec.meta.labels)) known.label.add(label);
  }
  const phases = PHASES.map((phase): [string, string] => [phase, stateName(phase)]);
  return (
    <search class="filters">
      <TextFilter name="q" label="Search by name, tag or id" />
      <Select
        name="phase"
        aria-label="Phase"
        value={parameter("phase")}
        options={[["", "Any phase"], ...phases]}
        onPick={(phase) => amend({ phase, page: [] })}
      />
      <TextFilter name="tag" label="Tag" known={[...known.tag]} />
      <TextFilter name="label" label="Label" known={[...known.label]} />
      <TextFilter name="namespace" label="Namespace" known={[...known.namespace]} />
      <TextFilter name="owner" label="Owner" known={[...known.owner]} />
    </search>
  );
}
