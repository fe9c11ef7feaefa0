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
  user: "M16 8a4 4 0 1 1-8 0 4 4 0 0 1 8 0M4 21c1-4 4-6 8-6s7 2 8 6",
  pause: "M9 5v14M15 5v14",
  edit: "M4 20l1-5L16 4l4 4L9 19zM13 7l4 4",
  key: "M12 15a4 4 0 1 1-8 0 4 4 0 0 1 8 0M11 12l9-8m-3 3 3 3",
  send: "M21 3 3 10l7 4 4 7zM10 14 21 3",
  sliders: "M4 7h9m4 0h3M4 17h3m4 0h9M15 4v6M9 14v6",
  up: "m6 15 6-6 6 6",
  down: "m6 9 6 6 6-6",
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
