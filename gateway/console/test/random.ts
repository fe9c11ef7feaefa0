/** A seeded source of choices (a 32-bit xorshift), so that a failure can be run again. */
export function randomOf(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  const below = (bound: number) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % bound;
  };
  const pick = <T>(items: readonly T[]) => items[below(items.length)] as T;
  return { below, pick };
}

export type Random = ReturnType<typeof randomOf>;

/** Pieces that YAML, a shell or a number parser would take for something else. */
const PIECES = [
  ..."a é 日本 😀 0 17 0,01 0.10 1e3 007 -1 null ~ true no # : - ? * & ! | > % @ ` , ' \" \\ =".split(
    " ",
  ),
  ...["{{x}}", "[1]", "{a: b}", "a: b", " # c", "---", "<<", "$HOME", "python3 train.py"],
  ...[" ", "  ", "\t", "\n", "\n\n", "\n  ", "\r\n", "\x1b", "\x7f", "\u0085", "\u2028", "\ufeff"],
];

export function randomText({ below, pick }: Random): string {
  return Array.from({ length: below(5) }, () => pick(PIECES)).join("");
}
