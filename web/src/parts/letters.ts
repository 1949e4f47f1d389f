// A variant's letter, which also gives it its colour. Where a variant has several runs, they are B1, B2 and so on.

const THEME_COLOURS = 8;
const GOLDEN_ANGLE = 137.5;

/** A to Z, then AA. */
export function letter(index: number): string {
  return (index < 26 ? "" : letter(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
}

export function isLetter(text: string): boolean {
  return /^[A-Z]{1,3}\d{0,4}$/.test(text);
}

/** The place of the variant, from 0. */
export function placeOf(name: string): number {
  return [...name.replace(/\d/g, "")].reduce((sum, digit) => 26 * sum + digit.charCodeAt(0) - 64, 0) - 1;
}

export function colour(index: number): string {
  if (index < THEME_COLOURS) return `var(--series-${index})`;
  const hue = (index * GOLDEN_ANGLE) % 360;
  return `light-dark(oklch(48% 0.13 ${hue}), oklch(84% 0.11 ${hue}))`;
}

export function colourOf(name: string): string {
  return colour(placeOf(name));
}

/** The letter of each run, by its id. */
export type Letters = Record<string, string>;
