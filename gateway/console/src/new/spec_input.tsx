import { useAction } from "../ui/actions";
import { Failure } from "../ui/states";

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
  /** Undefined while it is being fetched. */
  text?: string;
  /** `whole` is for a spec that was pasted or dropped, not typed. */
  onEdit: (text: string, whole: boolean) => void;
}

export function SpecInput({ text, onEdit }: Props) {
  const { error, run } = useAction();
  const open = (file?: File) => file && run(async () => onEdit(await textOf(file), true));
  return (
    <div class="card padded field">
      <div class="heading">
        <label for="spec">Spec</label>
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
      <textarea
        id="spec"
        class="code spec"
        spellcheck={false}
        placeholder={text === undefined ? "Loading…" : EXAMPLE}
        readOnly={text === undefined}
        value={text ?? ""}
        onInput={({ currentTarget: { value, selectionEnd }, inputType }) =>
          onEdit(value, inputType === "insertFromPaste" && selectionEnd === value.length)
        }
        onDragOver={(event) =>
          event.dataTransfer?.types.includes("Files") && event.preventDefault()
        }
        onDrop={(event) => {
          const file = event.dataTransfer?.files[0];
          if (file) event.preventDefault();
          open(file);
        }}
      />
      <p class="help">
        Edit it here, or paste or drop a spec. One that a job type can give fills in that form.
      </p>
      <Failure error={error} />
    </div>
  );
}
