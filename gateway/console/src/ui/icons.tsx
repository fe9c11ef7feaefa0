const OUTLINES = {
  plus: "M12 5v14M5 12h14",
  check: "m5 12.5 4.5 4.5L19 7.5",
  cross: "m6.5 6.5 11 11m0-11-11 11",
  clock: "M12 7v5l3 2M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  play: "M8 5.5v13l10.5-6.5z",
  again: "M20 12a8 8 0 1 1-2.5-5.8L20 8.5M20 3.5v5h-5",
  stop: "M7 7h10v10H7z",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  download: "M12 4v11m-5-4 5 5 5-5M5 20h14",
  chart: "M4 4v16h16M8 8c2 6 5 8 11 8",
  theme: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0M12 3v18m0-13h7m-7 4h9m-9 4h7",
  single: "M4 5h16v14H4zM8 10l3 2-3 2m5 1h3",
  distributed: "M9 3h6v6H9zM3 15h6v6H3zM15 15h6v6h-6zM12 9v3m-6 3v-3h12v3",
  file: "M6 3h8l4 4v14H6zM9 12h6m-6 4h6",
};

export type IconName = keyof typeof OUTLINES;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={OUTLINES[name]} />
    </svg>
  );
}
