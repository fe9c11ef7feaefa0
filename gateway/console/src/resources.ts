// Amounts that are written as a task's `resources`, such as "cpu=500m,memory=2Gi".
import { size } from "./words";

const GPU = "nvidia.com/gpu";
const DECIMAL = ["k", "M", "G", "T", "P"];
const BINARY = ["Ki", "Mi", "Gi", "Ti", "Pi"];

/** Each resource and its quantity, as written. A comma that starts no new name is the quantity's. */
export function splitResources(text: string): [string, string][] {
  return text
    .split(/,(?=\s*[\w./-]+\s*=)/)
    .filter((item) => item.trim())
    .map((item) => {
      const [name = "", ...quantity] = item.split("=");
      return [name.trim(), quantity.join("=")];
    });
}

/** NaN if it is no quantity. */
function amountOf(quantity: string): number {
  const [, digits, unit = ""] = quantity.trim().match(/^([\d.]+(?:e[+-]?\d+)?)([a-z]*)$/i) ?? [];
  if (unit === "m") return Number(digits) / 1000;
  if (DECIMAL.includes(unit)) return Number(digits) * 1000 ** (DECIMAL.indexOf(unit) + 1);
  if (BINARY.includes(unit)) return Number(digits) * 1024 ** (BINARY.indexOf(unit) + 1);
  return unit ? Number.NaN : Number(digits);
}

/** By resource: CPUs, bytes, devices or replicas. */
export function parseResources(text: string): Map<string, number> {
  return new Map(
    splitResources(text).map(([name, quantity]) => [
      name === "gpu" ? GPU : name,
      amountOf(quantity),
    ]),
  );
}

export function sameResources(first: string, second: string): boolean {
  const [a, b] = [parseResources(first), parseResources(second)];
  return a.size === b.size && [...a].every(([name, amount]) => b.get(name) === amount);
}

const TITLES = new Map([
  [GPU, "GPU"],
  ["cpu", "CPU"],
  ["memory", "Memory"],
  ["replicas", "Replicas"],
]);

export function resourceTitle(name: string): string {
  return TITLES.get(name) ?? name;
}

/** The scarcest first. */
export function sortedResources(names: Iterable<string>): string[] {
  const known = [...TITLES.keys()];
  const rank = (name: string) => (known.includes(name) ? known.indexOf(name) : 2.5);
  return [...new Set(names)].sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));
}

export function isBytes(name: string): boolean {
  return name === "memory" || name === "ephemeral-storage" || name.startsWith("hugepages-");
}

export function amountText(name: string, amount: number): string {
  return isBytes(name) ? size(amount) : amount.toLocaleString("en", { maximumFractionDigits: 3 });
}

/** As in "2 GPU, 0.5 CPU, 4.0 GiB". It leaves out the number of replicas unless that is all. */
export function resourcesText(text: string): string {
  const amounts = parseResources(text);
  if (amounts.size > 1) amounts.delete("replicas");
  return sortedResources(amounts.keys())
    .map((name) => {
      const amount = amounts.get(name) ?? 0;
      if (name === "replicas") return `${amount} ${amount === 1 ? "replica" : "replicas"}`;
      return amountText(name, amount) + (name === "memory" ? "" : ` ${resourceTitle(name)}`);
    })
    .join(", ");
}
