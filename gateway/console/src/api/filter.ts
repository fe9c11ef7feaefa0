// Values in an AIP-160 filter.

/** Quotes `text`, so that it is only ever a value. `before` and `after` may be "*". */
export function literal(text: string, before = "", after = ""): string {
  return `"${before}${text.replace(/["\\*]/g, "\\$&")}${after}"`;
}
