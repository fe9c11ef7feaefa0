// Each view has an address, in the fragment, so that any of them can be shared.
import { signal } from "@preact/signals";
import { type Query, queryString } from "./query";

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function present() {
  const [, path = "", query = ""] = location.hash.match(/^#\/([^?]*)(.*)/) ?? [];
  return { segments: path.split("/").map(decoded), query: new URLSearchParams(query) };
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
  return link(segments.map(encodeURIComponent).join("/"), { ...kept, ...changes });
}

/** Changes the address, and adds nothing to the history. */
export function replaceAddress(address: string): void {
  history.replaceState(history.state, "", address);
  route.value = present();
}

/** Changes parameters of the address, and adds nothing to the history. */
export function amend(changes: Query): void {
  replaceAddress(amended(changes));
}
