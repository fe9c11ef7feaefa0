import type { Experiment, Spec, Violation } from "../api/types";
import { toYaml } from "../draft/spec_text";
import { YamlEditor } from "../editor/yaml_editor";
import { save } from "../ui/actions";
import { Icon } from "../ui/icons";
import { Findings } from "../ui/states";

interface Props {
  id: string;
  spec: Spec;
  warnings: Violation[];
  template?: Experiment["template"];
}

export function SpecView({ id, spec, template, warnings }: Props) {
  const text = toYaml(spec);
  return (
    <>
      <Findings tone="wary" findings={warnings} />
      <div class="heading">
        <p class="muted">
          As it was accepted, with its defaults.
          {template && ` Made from the template ${template.name}, revision ${template.revision}.`}
        </p>
        <button type="button" onClick={() => save(`${id}.yaml`, [text])}>
          <Icon name="download" />
          Download
        </button>
      </div>
      <YamlEditor text={text} />
    </>
  );
}
