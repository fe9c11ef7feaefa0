/** They read on both themes. */
export const COLOURS = [
  "#3b74f0",
  "#e8761c",
  "#17a673",
  "#c653d6",
  "#dc4458",
  "#12a3bd",
  "#a08a12",
  "#7d6bf2",
  "#b0714f",
  "#7c8799",
];

/** The colour of the item at this place in a list. */
export function colourOf(place: number): string {
  return COLOURS[place % COLOURS.length] as string;
}
