import { defaultNamespace, hasRole, namespacesWith } from "../session/roles";
import { DialogField } from "./dialog";

/** A dialog's choice among the namespaces in which the caller has at least this role. */
export function NamespaceField({ least }: { least: "submitter" | "admin" }) {
  const names = namespacesWith(least);
  return (
    <DialogField
      name="namespace"
      label="Namespace"
      required
      initial={names.includes(defaultNamespace()) ? defaultNamespace() : names[0]}
      options={hasRole(least, "*") ? undefined : names.map((name) => [name, name])}
    />
  );
}
