// The fields that turn a job into a sweep.
import { type Change, isRecord, pathName, textAt, valueAt } from "../draft/yaml_text";
import { Chips } from "../ui/chips";
import { Select } from "../ui/select";
import { TextControl } from "./controls";
import { type Editing, pathEntries } from "./entries";
import type { Entry } from "./field";

const PARAMETERS = ["sweep", "parameters"];
const KINDS: [string, string][] = [
  ["list", "One of a list"],
  ["linear", "In a range"],
  ["log", "In a range, on a log scale"],
  ["linear integer", "Whole, in a range"],
  ["log integer", "Whole, on a log scale"],
];

/** The values that one variable takes. */
function variableEntry(editing: Editing, name: string): Entry {
  const { values, change, list } = pathEntries(editing);
  const at = (key: string) => [...PARAMETERS, name, key];
  const text = (key: string) => textAt(values, at(key));
  const scale = text("scale") || "linear";
  const isRange = text("min") || text("max") || text("scale");
  const kind = isRange ? scale + (text("integer") === "true" ? " integer" : "") : "list";
  const pick = (picked: string) => {
    const [scale, integer] = picked.split(" ");
    const dropped = picked === "list" ? ["min", "max", "scale", "integer"] : ["values", "integer"];
    const changes = dropped.map((key): Change => [at(key), undefined]);
    // Only a random search draws from a range.
    if (picked !== "list") changes.push([at("scale"), scale], [["sweep", "method"], "random"]);
    if (integer) changes.push([at("integer"), "true"]);
    change(changes);
  };
  const listed = list(at("values"), { title: name, example: "Enter adds a value" });
  return {
    id: pathName([...PARAMETERS, name]),
    title: name,
    subject: { field: pathName([...PARAMETERS, name]) },
    wide: true,
    blank: !isRange && !text("values"),
    control: (attributes) => (
      <div class="joined">
        <Select
          id={pathName(at("scale"))}
          aria-label={`Kind of ${name}`}
          value={kind}
          options={KINDS}
          onPick={pick}
        />
        {kind === "list"
          ? listed.control(attributes)
          : ["min", "max"].map((key) => (
              <TextControl
                {...attributes}
                key={key}
                id={key === "min" ? attributes.id : pathName(at(key))}
                aria-label={`${name}: ${key}`}
                placeholder={key === "min" ? "From" : "To"}
                value={text(key)}
                onEdit={(typed) =>
                  change([
                    [at("scale"), scale],
                    [at(key), typed || undefined],
                  ])
                }
              />
            ))}
      </div>
    ),
  };
}

export function sweepEntries(editing: Editing): Entry[] {
  const { values, change, text, choice } = pathEntries(editing);
  const parameters = valueAt(values, PARAMETERS);
  const names = Object.keys(isRecord(parameters) ? parameters : {});
  const rename = (next: string[]) => {
    const added = next.filter((name) => !names.includes(name));
    const removed = names.filter((name) => !next.includes(name));
    if (!next.length) return change([[["sweep"], undefined]]);
    change([
      ...added.map((name): Change => [[...PARAMETERS, name], {}]),
      ...removed.map((name): Change => [[...PARAMETERS, name], undefined]),
    ]);
  };
  const variables: Entry = {
    id: "sweep.parameters",
    title: "Sweep over",
    help: "Variables that each trial gets its own value of.",
    subject: { field: "sweep" },
    unusual: valueAt(values, ["sweep"]) !== undefined,
    advanced: true,
    control: (attributes) => (
      <Chips {...attributes} items={names} placeholder="LR" onEdit={rename} />
    ),
  };
  const metric = ["sweep", "goal", "metric"];
  const direction = ["sweep", "goal", "direction"];
  const goal: Entry = {
    ...text(metric, { title: "Goal", help: "The metric whose last value ranks the trials." }),
    subject: { field: "sweep.goal" },
    control: (attributes) => (
      <div class="joined">
        <Select
          aria-label="Direction"
          id="sweep.goal.direction"
          value={textAt(values, direction)}
          options={[
            ["", "None"],
            ["minimize", "Minimize"],
            ["maximize", "Maximize"],
          ]}
          onPick={(picked) =>
            change(picked ? [[direction, picked]] : [[["sweep", "goal"], undefined]])
          }
        />
        <TextControl
          {...attributes}
          value={textAt(values, metric)}
          placeholder="loss"
          onEdit={(typed) =>
            change([
              [direction, textAt(values, direction) || "minimize"],
              [metric, typed || undefined],
            ])
          }
        />
      </div>
    ),
  };
  const isRandom = textAt(values, ["sweep", "method"]) === "random";
  const trials = text(["sweep", "trials"], { title: "Trials", help: "How many to draw." });
  const settings = [
    ...names.map((name) => variableEntry(editing, name)),
    choice(["sweep", "method"], { title: "Method" }, [
      ["grid", "Grid: every combination"],
      ["random", "Random"],
    ]),
    ...(isRandom || trials.unusual ? [trials] : []),
    text(["sweep", "parallel"], { title: "At once", help: "The most trials that are unfinished." }),
    goal,
    {
      ...text(["sweep", "earlyStopping", "minStep"], {
        title: "Stop early from step",
        help: "Optional. From there on, trials that fall behind the goal are stopped.",
      }),
      subject: { field: "sweep.earlyStopping" },
    },
  ];
  return [
    variables,
    ...(variables.unusual ? settings : []).map((each) => ({ ...each, section: "Sweep" })),
  ];
}
