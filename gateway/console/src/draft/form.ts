// Where in a spec each parameter of a template stands.
import type { Parameter, Target, Template } from "../api/types";
import { fold, isRecord, leavesOf, type Path, pathName, type Value, valueAt } from "./yaml_text";

export type Piece = { text: string } | { parameter: Parameter };

/** A field of the template that holds placeholders. */
export interface Blank {
  path: Path;
  pieces: Piece[];
  /** If the field is one parameter's value and no more: that parameter. */
  whole?: Parameter;
  /** A shell may read it, so only the server may put values in, with their quoting. */
  isShell: boolean;
}

/** A template as it applies to one target. */
export interface Form {
  template: Template;
  target?: Target;
  blanks: Blank[];
}

const CREDENTIALS = ["code.git.username", "code.git.password", "code.git.sshkey"];

export function isCredential(path: Path): boolean {
  return CREDENTIALS.includes(fold(pathName(path)));
}

function piecesOf(text: string, path: Path, parameters: Parameter[]): Piece[] {
  const find = (name: string) => parameters.find((each) => each.name === name);
  return text
    .split(/(\{\{[^{}]*\}\})/)
    .filter(Boolean)
    .map((part) => {
      const name = part.match(/^\{\{([^{}]*)\}\}$/)?.[1]?.trim();
      const parameter = name && (find(`${pathName(path)}:${name}`) ?? find(name));
      return parameter ? { parameter } : { text: part };
    });
}

export function parametersOf({ pieces }: Pick<Blank, "pieces">): Parameter[] {
  return pieces.flatMap((piece) => ("parameter" in piece ? [piece.parameter] : []));
}

export function formOf(template: Template, target?: Target): Form {
  const blanks = leavesOf(template.spec).flatMap(([path, value]): Blank[] => {
    const isShell = path.at(-1) === "cmd" || path.at(-2) === "command";
    let pieces = piecesOf(String(value), path, template.parameters);
    // Submarine names a parameter after the field that it replaces.
    const named = template.parameters.find(
      (each) => each.name === pathName(path) && !each.generated,
    );
    if (named && !parametersOf({ pieces }).length) pieces = [{ parameter: named }];
    const [first] = parametersOf({ pieces });
    if (!first) return [];
    const rest = pieces.filter((piece) => !(isShell && "text" in piece && !piece.text.trim()));
    const isWhole = rest.length === 1 || isCredential(path);
    return [{ path, pieces, whole: isWhole ? first : undefined, isShell }];
  });
  for (const parameter of template.parameters) {
    const path = ["spec", parameter.section, "replicas"];
    const isCount = parameter.generated && parameter.name === pathName(path);
    if (isCount) {
      blanks.push({ path, pieces: [{ parameter }], whole: parameter, isShell: false });
    }
  }
  return { template, target, blanks };
}

/** The field that is this parameter's value, if it has one. */
export function ownPath({ blanks }: Form, parameter: Parameter): Path | undefined {
  return blanks.find(({ whole }) => whole === parameter)?.path;
}

/** For the parameter that the server adds for a role's CPU or memory: that role and resource. */
export function resourceOf({ generated, name, section }: Parameter) {
  const resource = generated ? name.match(/\.resourceMap\.(\w+)$/)?.[1] : undefined;
  return resource ? { role: section, resource } : undefined;
}

/** Every field that the parameter bears on. */
export function pathsOf({ blanks }: Form, parameter: Parameter): Path[] {
  const part = resourceOf(parameter);
  if (part) return [["spec", part.role, "resources"]];
  return blanks.filter((each) => parametersOf(each).includes(parameter)).map(({ path }) => path);
}

/** A spec holds a preset's resources and never its name, and so does a draft. */
export function resolved({ target }: Form, { type }: Parameter, value: string): string {
  const preset = type === "preset" && target?.presets.find(({ name }) => name === value);
  return preset ? preset.resources : value;
}

/** Whether the spec is still of the template's kind: its framework, with one of its roles. */
export function fits({ spec }: Template, values: Value | undefined): boolean {
  const frameworkOf = (each: unknown) =>
    fold(String(valueAt(each as Value, ["meta", "framework"])));
  const roles = valueAt(spec as Value, ["spec"]);
  return (
    (frameworkOf(spec).includes("{{") || frameworkOf(spec) === frameworkOf(values)) &&
    isRecord(roles) &&
    Object.keys(roles).some((role) => valueAt(values, ["spec", role]) !== undefined)
  );
}
