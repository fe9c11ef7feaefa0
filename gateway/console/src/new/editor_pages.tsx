// The ways into the editor.
import { Code, call, hasCode, path } from "../api/client";
import { useLoad } from "../api/live";
import type { Experiment, Template } from "../api/types";
import { toYaml } from "../spec_text";
import { Missing } from "../ui/states";
import { type Draft, freshName, match } from "./draft";
import { Editor } from "./editor";

/** With no template, it starts from an empty spec. */
export function NewPage({ template }: { template?: string }) {
  const blank = { params: {}, experimentName: "", namespace: "", tags: [], target: "" };
  return <Editor initial={template ? { form: { name: template, ...blank } } : { text: "" }} />;
}

/** Whether the experiment's template is still as it was, and so can draw its form. */
async function hasItsTemplate({ template }: Experiment, signal: AbortSignal): Promise<boolean> {
  try {
    const present = await call<Template>(path`templates/${template?.name ?? ""}`, { signal });
    return present.revision === template?.revision;
  } catch (error) {
    if (hasCode(error, Code.notFound)) return false;
    throw error;
  }
}

async function draftOfClone(original: Experiment, signal: AbortSignal): Promise<Draft> {
  const meta = { ...original.spec.meta, name: freshName(original.spec.meta.name) };
  const spec = { ...original.spec, meta };
  if (!original.template) {
    const found = await match({ spec }, signal);
    if (found) return { form: found.form };
  } else if (await hasItsTemplate(original, signal)) {
    const { name, params } = original.template;
    const { namespace, tags, target } = meta;
    return { form: { name, params, experimentName: meta.name, namespace, tags, target } };
  }
  return { text: toYaml(spec) };
}

export function ClonePage({ id }: { id: string }) {
  const { value, error } = useLoad(
    async (signal) => {
      const original = await call<Experiment>(path`experiments/${id}`, { signal });
      return { original, initial: await draftOfClone(original, signal) };
    },
    [id],
  );
  return value ? <Editor {...value} /> : <Missing error={error} />;
}
