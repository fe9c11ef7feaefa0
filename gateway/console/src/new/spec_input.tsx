import type { RefObject } from "preact";
import type { Violation } from "../api/types";
import { type Draft, plainDraft } from "../draft/draft";
import type { Review } from "../draft/review";
import { toYaml } from "../draft/spec_text";
import { valuesOf } from "../draft/yaml_text";
import { YamlEditor, type YamlEditorHandle } from "../editor/yaml_editor";
import { useAction } from "../ui/actions";
import { Failure, Findings, Notice } from "../ui/states";

const MAX_FILE_BYTES = 1 << 20;
const EXAMPLE = `meta:
  name: digits
  framework: PyTorch
  cmd: python3 train.py
spec:
  Worker: {replicas: 2, resources: "cpu=1,memory=1Gi"}`;

async function textOf(file: File): Promise<string> {
  if (file.size > MAX_FILE_BYTES)
    throw new Error("That file is larger than 1 MiB, a spec's limit.");
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("That file is not UTF-8 text. Save it as UTF-8, and try again.");
  }
}

interface Props {
  draft: Draft;
  reviewed: Review;
  violations: Violation[];
  handle: RefObject<YamlEditorHandle>;
  onEdit: (change: (draft: Draft) => Draft) => void;
}

/** The draft as YAML. */
export function SpecInput({ draft, reviewed, violations, handle, onEdit }: Props) {
  const { error, run } = useAction();
  const replace = (text: string) => onEdit(() => plainDraft(text));
  const open = (file?: File) => file && run(async () => replace(await textOf(file)));
  const goToLine = (line: number) => handle.current?.goToLine(line);
  const { spec, form, warnings } = reviewed;
  const values = valuesOf(reviewed.draft.text);
  const manifest = spec && values?.apiVersion && String(values.kind);
  return (
    <>
      {manifest && (
        <Notice tone="busy">
          <div class="heading">
            <p>This {manifest} can be submitted as it is.</p>
            <button
              type="button"
              disabled={reviewed.draft !== draft}
              onClick={() => replace(toYaml(spec))}
            >
              Convert to a spec
            </button>
          </div>
        </Notice>
      )}
      <section
        class="card padded stack tight"
        aria-label="Spec"
        onDragOver={(event) =>
          event.dataTransfer?.types.includes("Files") && event.preventDefault()
        }
        onDrop={(event) => {
          const file = event.dataTransfer?.files[0];
          if (file) event.preventDefault();
          open(file);
        }}
      >
        <div class="heading">
          <h2>Spec</h2>
          <label class="button">
            Open a file…
            <input
              type="file"
              class="unseen"
              onChange={({ currentTarget }) => {
                open(currentTarget.files?.[0]);
                currentTarget.value = "";
              }}
            />
          </label>
        </div>
        <YamlEditor
          text={draft.text}
          example={EXAMPLE}
          errors={violations}
          warnings={warnings}
          handle={handle}
          onEdit={(text, isAnother) =>
            isAnother ? replace(text) : onEdit((old) => ({ ...old, text }))
          }
        />
        <Failure error={error} />
        <Findings tone="bad" findings={violations} onLine={goToLine} />
        <Findings tone="wary" findings={warnings} onLine={goToLine} />
        {form && violations.some(({ parameter }) => parameter) && (
          <p class="help">
            The limits of the job type {form.template.title || form.template.name} apply too.{" "}
            <button type="button" class="link" onClick={() => replace(draft.text)}>
              Check it as a plain spec
            </button>
          </p>
        )}
        <p class="help">This text is what is submitted. Escape and then Tab leaves the editor.</p>
      </section>
    </>
  );
}
