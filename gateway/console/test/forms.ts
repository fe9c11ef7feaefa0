// Templates as the server gives them.
import type { Parameter, Target, Template } from "../src/api/types";
import { type Form, formOf } from "../src/draft/form";

function parameter(name: string, own: Partial<Parameter> = {}): Parameter {
  return { name, type: "string", default: "", section: "", choices: [], ...own } as Parameter;
}

function targetOf(name: string, presets: Record<string, string>, storage?: string): Target {
  return {
    name,
    presets: Object.entries(presets).map(([name, resources]) => ({ name, title: name, resources })),
    storages: storage ? [{ name: storage }] : [],
  } as Target;
}

export const LAB = targetOf("lab", { small: "cpu=1", large: "cpu=8,gpu=1" }, "nfs");
export const CLOUD = targetOf("cloud", { tiny: "cpu=500m", large: "cpu=16,gpu=2" }, "bucket");
export const LAPTOP = targetOf("laptop", {});

function size(name: string, { presets }: Target): Parameter {
  const choices = presets.map((each) => ({ value: each.name, title: each.title }));
  return parameter(name, { type: "preset", default: presets[0]?.name ?? "", choices });
}

/** Like the built-in Distributed TensorFlow: each parameter is a whole field. */
export function builtInForm(target: Target): Form {
  const roles = Object.entries({ Worker: "2", Ps: "1", Chief: "0" });
  const [storage] = target.storages;
  const template = {
    name: "distributed",
    builtIn: true,
    parameters: [
      ...roles.flatMap(([role, count]) => [
        parameter(`${role}_command`, { type: "command" }),
        parameter(`${role}_count`, { type: "integer", default: count }),
        size(`${role}_size`, target),
      ]),
      parameter("image"),
      parameter("retries", { type: "integer", default: "3" }),
      ...(storage
        ? [
            parameter("work_path"),
            parameter("work_mount", { default: "/work" }),
            parameter("storage", {
              type: "choice",
              default: storage.name,
              choices: [{ value: storage.name, title: "" }],
            }),
          ]
        : []),
    ],
    spec: {
      meta: { framework: "TensorFlow" },
      environment: { image: "{{image}}" },
      runPolicy: { backoffLimit: "{{retries}}" },
      spec: Object.fromEntries(
        roles.map(([role]) => [
          role,
          {
            cmd: `{{${role}_command}}`,
            replicas: `{{${role}_count}}`,
            resources: `{{${role}_size}}`,
          },
        ]),
      ),
      ...(storage && {
        storage: {
          name: "{{storage}}",
          work: { subPath: "{{work_path}}", mountPath: "{{work_mount}}" },
        },
      }),
    },
  };
  return formOf(template as Template, target);
}

/** A user's template: values within a command, a variable and a list, and a role's own. */
export function customForm(): Form {
  const generated = { generated: true, section: "Worker" };
  const template = {
    name: "finetune",
    builtIn: false,
    parameters: [
      parameter("lr", { type: "number", default: "0.001" }),
      parameter("note"),
      parameter("seed"),
      parameter("tag", { default: "1" }),
      parameter("password"),
      parameter("spec.Worker.replicas", { ...generated, type: "integer", default: "2" }),
      parameter("spec.Worker.resourceMap.cpu", { ...generated, default: "1" }),
    ],
    spec: {
      meta: { framework: "PyTorch", cmd: "train --lr {{lr}}", envVars: { SEED: "{{seed}}" } },
      environment: { image: "train:{{ tag }}" },
      code: { git: { url: "https://git.example/a", password: "{{password}}" } },
      kubernetes: { imagePullSecrets: ["first", "{{note}}", "last"] },
      spec: { Worker: { replicas: 2, resourceMap: { cpu: "1", gpu: "1" } } },
    },
  };
  return formOf(template as Template, LAB);
}

export function named(form: Form, name: string): Parameter {
  const found = form.template.parameters.find((each) => each.name === name);
  if (!found) throw new Error(`there is no parameter ${name}`);
  return found;
}
