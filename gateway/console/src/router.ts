// Each view has an address, in the fragment, so that any of them can be shared.
import { signal } from "@preact/signals";

export type Query = Record<string, string | number | boolean | string[] | undefined>;

/** Leaves out what is empty, and repeats the key of a list. */
export function queryString(query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    [value ?? ""].flat().flatMap((each) => (each === "" ? [] : [[key, String(each)]])),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

function present() {
  const [, path = "", query = ""] = location.hash.match(/^#\/([^?]*)(.*)/) ?? [];
  return { segments: path.split("/"), query: new URLSearchParams(query) };
}

export const route = signal(present());
addEventListener("hashchange", () => {
  route.value = present();
});

/** A parameter of the present address, or an empty string. */
export function parameter(name: string): string {
  return route.value.query.get(name) ?? "";
}

export function link(path: string, query?: Query): string {
  return `#/${path}${queryString(query)}`;
}

export function go(address: string): void {
  location.hash = address;
}

/** The present address, with some of its parameters changed. */
export function amended(changes: Query): string {
  const { segments, query } = route.value;
  const kept = Object.fromEntries([...query.keys()].map((key) => [key, query.getAll(key)]));
  return link(segments.join("/"), { ...kept, ...changes });
}

/** Changes the address, and adds nothing to the history. */
export function replaceAddress(address: string): void {
  history.replaceState(null, "", address);
  route.value = present();
}

/** Changes parameters of the address, and adds nothing to the history. */
export function amend(changes: Query): void {
  replaceAddress(amended(changes));
}
