import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { parse } from "yaml";
import type { Spec } from "../src/api/types";
import { withoutCredentials } from "../src/draft/credentials";
import {
  type Draft,
  newDraft,
  overriddenBlanks,
  parameterValue,
  parameterValues,
  plainDraft,
  withChanges,
  withCommands,
  withParameter,
  withTarget,
} from "../src/draft/draft";
import { extrasOf } from "../src/draft/extras";
import type { Form } from "../src/draft/form";
import { toYaml } from "../src/draft/spec_text";
import { changed, lineOf, textAt, valuesOf } from "../src/draft/yaml_text";
import { builtInForm, CLOUD, customForm, LAB, LAPTOP, named } from "./forms";
import { type Random, randomOf, randomText } from "./random";

const SEEDS = Number(process.env.SLIPWAY_DRAFT_SEEDS ?? 40);
const STEPS = 25;

function set(draft: Draft, form: Form, name: string, value: string): Draft {
  return withParameter(draft, form, named(form, name), value);
}

/** What someone does in the YAML view: a comment above a line or after one, or a field. */
function editAsYaml(text: string, random: Random, mark: string): string {
  const lines = text.split("\n");
  const keys = lines.flatMap((line, at) =>
    /^\w+:$|^ {2,4}(replicas|name): \w+$/.test(line) ? [at] : [],
  );
  const at = random.pick(keys);
  const way = random.below(3);
  if (way === 0) lines[at] = `${lines[at]} # ${mark}`;
  if (way === 1) lines.splice(at, 0, `${lines[at]?.match(/^ */)?.[0]}# ${mark}`);
  if (way === 2 || at === undefined) lines.push(`x-${mark}: 0.10`, "");
  return lines.join("\n");
}

describe("seeded edits of a draft in both views", () => {
  for (const form of [builtInForm(LAB), customForm()]) {
    it(`lose no value and no comment in the form ${form.template.name}`, () => {
      for (let seed = 0; seed < SEEDS; seed++) {
        const random = randomOf(seed);
        let draft = newDraft(form);
        const expected = parameterValues(draft, form);
        const marks: string[] = [];
        for (let step = 0; step < STEPS; step++) {
          if (random.below(4)) {
            const { name, generated, type } = random.pick(form.template.parameters);
            // A CPU is one item of a list of resources, so it cannot hold just any text.
            const value =
              generated && type === "string"
                ? random.pick(["", "2", "0,5", "1 "])
                : randomText(random);
            draft = set(draft, form, name, value);
            expected[name] = value;
          } else {
            marks.push(`mark${step}z`);
            draft = { ...draft, text: editAsYaml(draft.text, random, `mark${step}z`) };
          }
          // As after a reload.
          draft = JSON.parse(JSON.stringify(draft));
          const context = `seed ${seed}, step ${step}:\n${draft.text}`;
          assert.deepEqual(parameterValues(draft, form), expected, context);
          for (const mark of marks) assert.ok(draft.text.includes(mark), `${mark} in ${context}`);
          assert.doesNotMatch(draft.text, /[\x7f\u0085\u2028\ufeff\r]/, context);
        }
      }
    });
  }

  it("show the values of the spec that a clone starts from", () => {
    const form = builtInForm(LAB);
    for (let seed = 0; seed < 5 * SEEDS; seed++) {
      const random = randomOf(seed);
      const [cmd, image, value] = [randomText(random), randomText(random), randomText(random)];
      const replicas = random.below(9);
      const spec = {
        meta: { name: "a", envVars: { A: value }, tags: [], priority: 0 },
        environment: { image },
        spec: { Worker: { cmd, replicas, resources: "cpu=3" } },
        storage: null,
      };
      const draft = plainDraft(toYaml(spec as unknown as Spec));
      const shown = parameterValues(draft, form);

      assert.deepEqual(
        [shown.Worker_command, shown.Worker_count, shown.Worker_size, shown.Ps_count, shown.image],
        [cmd, String(replicas), "cpu=3", "0", image],
        draft.text,
      );
      assert.equal(parse(draft.text).meta.envVars.A, value);
    }
  });
});

describe("a draft", () => {
  const form = builtInForm(LAB);

  it("starts from the defaults, with a preset's resources and no unused role", () => {
    assert.equal(
      newDraft(form).text,
      `meta:
  name: distributed
  framework: TensorFlow
spec:
  Worker:
    replicas: 2
    resources: cpu=1
  Ps:
    replicas: 1
    resources: cpu=1
runPolicy:
  backoffLimit: 3
storage:
  name: nfs
  work:
    mountPath: /work
`,
    );
  });

  it("keeps the command of a role with a count of 0, and starts no replica of it", () => {
    const { text } = set(newDraft(form), form, "Chief_command", "echo hi");

    assert.deepEqual(parse(text).spec.Chief, { replicas: 0, resources: "cpu=1", cmd: "echo hi" });
  });

  it("reads the other spellings of a field, and changes them where they are", () => {
    const draft = plainDraft(
      "spec:\n  worker: {resources: {cpu: 2}}\nrun_policy:\n  backoff_limit: 7\n",
    );

    assert.equal(parameterValue(draft, form, named(form, "Worker_size")), "cpu=2");
    assert.match(set(draft, form, "retries", "8").text, /run_policy:\n {2}backoff_limit: 8\n$/);
  });

  it("changes one role alone where they share an anchor", () => {
    for (const ps of ["*task", "{<<: *task}", "{cmd: *cmd, replicas: 2}"]) {
      const draft = plainDraft(`spec:\n  Worker: &task {cmd: &cmd a, replicas: 2}\n  Ps: ${ps}\n`);
      for (const [name, value] of [
        ["Ps_command", "b"],
        ["Worker_command", "b"],
        ["Ps_command", ""],
      ] as const) {
        const expected = { ...parameterValues(draft, form), [name]: value };
        assert.deepEqual(
          parameterValues(set(draft, form, name, value), form),
          expected,
          `${ps} ${name}`,
        );
      }
    }
  });

  it("lists what the form has no field for, and not the defaults", () => {
    const draft = withChanges(newDraft(form), [
      [["runPolicy", "retryDelay"], "1s"],
      [["runPolicy", "stallTimeoutSeconds"], "60"],
      [["spec", "Evaluator", "cmd"], "evaluate"],
      [["code", "git", "password"], "hunter2"],
    ]);

    assert.deepEqual(extrasOf(draft, form), [
      ["spec.Evaluator.cmd", "evaluate"],
      ["runPolicy.stallTimeoutSeconds", "60"],
      ["code.git.password", "(hidden)"],
    ]);
  });

  it("takes its directories and the names of its sizes to another target", () => {
    const [cloud, laptop] = [builtInForm(CLOUD), builtInForm(LAPTOP)];
    const start = set(
      set(newDraft(form), form, "work_path", "mine"),
      form,
      "Worker_size",
      "gpu=1,cpu=8",
    );

    const direct = parameterValues(withTarget(start, form, cloud), cloud);
    const away = withTarget(start, form, laptop);
    const back = parameterValues(withTarget(away, laptop, cloud), cloud);

    assert.deepEqual(
      [direct.work_path, direct.storage, direct.Worker_size, direct.Ps_size],
      ["mine", "bucket", "cpu=16,gpu=2", "cpu=500m"],
    );
    assert.equal(parse(away.text).storage, undefined);
    assert.deepEqual([back.work_path, back.storage], ["mine", "bucket"]);
  });

  it("leaves the quoting of a command to the server, and notices an edit of it", () => {
    const custom = customForm();
    const preview = "meta:\n  cmd: train --lr 0.5\n";
    const typed = set(newDraft(custom), custom, "lr", "0.5");
    assert.deepEqual(typed.unfilled, ["meta.cmd"]);

    const filled = withCommands(typed, custom, preview);
    const edited = { ...filled, text: filled.text.replace("0.5", "0.7") };

    assert.equal(parse(filled.text).meta.cmd, "train --lr 0.5");
    assert.deepEqual(overriddenBlanks(filled, custom, preview), []);
    assert.deepEqual(
      overriddenBlanks(edited, custom, preview).map(({ path }) => path),
      [["meta", "cmd"]],
    );
  });

  it("keeps a role's GPUs when its CPU is set", () => {
    const custom = customForm();

    const { text } = set(newDraft(custom), custom, "spec.Worker.resourceMap.cpu", "4");

    assert.deepEqual(parse(text).spec.Worker, { replicas: 2, resources: "cpu=4,gpu=1" });
  });
});

describe("a spec's text", () => {
  it("is not read unless it is one well-formed mapping", () => {
    for (const text of ["a: [", "- a", "a: 1\n---\nb: 2", "a: 1\na: 2", "a: *b", "a: &b {c: *b}"]) {
      assert.equal(valuesOf(text), undefined, text);
    }
  });

  it("can be JSON", () => {
    const text = changed('{"meta": {"name": "a"}}', [[["meta", "cmd"], "x, y\nz"]]);

    assert.equal(textAt(valuesOf(text), ["meta", "cmd"]), "x, y\nz");
  });

  it("keeps an empty message, which is a volume's source", () => {
    const spec = {
      meta: { labels: {} },
      kubernetes: { volumes: [{ name: "a", emptyDir: { medium: "" } }] },
    };

    assert.deepEqual(parse(toYaml(spec as unknown as Spec)).kubernetes.volumes, [
      { name: "a", emptyDir: {} },
    ]);
  });

  it("gives the line of a field, or of the nearest one around it", () => {
    const text = "# a\nspec:\n  Worker:\n    command:\n      - a\n      - b\n";

    assert.deepEqual(
      ["spec.Worker.command[1]", "spec.worker.cmd"].map((field) => lineOf(text, field)),
      [6, 3],
    );
  });

  it("is saved without its credentials, even while it is broken", () => {
    const texts = [
      "code:\n  git:\n    password: hunter2 # mine\n    url: u\n",
      "code:\n  git:\n    ssh_key: |\n      hunter2\n      hunter2\n    url: u\n",
      '{"code": {"git": {"password": "hunter2", "url": "u"}}}',
      "code:\n  git: {url: 'https://me:hunter2@host/u'}\n",
      'meta: "open\ncode:\n  git:\n    password: hunter2\n    url: u\n',
    ];
    for (const text of texts) {
      const saved = withoutCredentials(text);
      assert.doesNotMatch(saved, /hunter2/);
      if (valuesOf(text)) assert.match(textAt(valuesOf(saved), ["code", "git", "url"]), /u$/);
    }
    assert.equal(
      withoutCredentials(newDraft(builtInForm(LAB)).text),
      newDraft(builtInForm(LAB)).text,
    );
  });
});
