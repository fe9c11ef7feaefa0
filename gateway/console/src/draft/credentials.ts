import { isScalar, parseAllDocuments, visit } from "yaml";

const KEY = /^(username|password|ssh_?key)$/i;
/** For a text so broken that the parser does not find its keys. */
const LINE = /(?<![\w.])(["']?(?:password|ssh_?key)["']?[ \t]*:[ \t]*)(?!""|[ \t]).+/gi;
const PRIVATE_KEY = /-----BEGIN [\w ]*PRIVATE KEY-----[\s\S]*?(-----END [\w ]*KEY-----|$)/g;
const URL_USER = /(\bhttps?:\/\/)[^\s/@"']+@/gi;

/** The text with its git credentials emptied, even if it is not well formed. */
export function withoutCredentials(text: string): string {
  const ranges: [number, number][] = [];
  const documents = parseAllDocuments(text, { schema: "failsafe" });
  for (const document of documents) {
    visit(document, {
      Pair(_, { key, value }) {
        const isSecret = isScalar(key) && KEY.test(String(key.value));
        if (isSecret && isScalar(value) && value.value && value.range) {
          const [start, end] = value.range;
          ranges.push([start, start + text.slice(start, end).trimEnd().length]);
        }
      },
    });
  }
  let rest = text;
  for (const [start, end] of ranges.reverse()) rest = `${rest.slice(0, start)}""${rest.slice(end)}`;
  if (documents.some(({ errors }) => errors.length)) rest = rest.replace(LINE, '$1""');
  return rest.replace(PRIVATE_KEY, "").replace(URL_USER, "$1");
}
