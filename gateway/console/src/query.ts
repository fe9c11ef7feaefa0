export type Query = Record<string, string | number | boolean | string[] | null | undefined>;

/** Leaves out what is empty, and repeats the key of a list. */
export function queryString(query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    [value ?? ""].flat().flatMap((each) => (each === "" ? [] : [[key, String(each)]])),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}
