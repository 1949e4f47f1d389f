import { scaleLinear, scaleLog } from "d3-scale";
import { magnitude, oneLine, whole } from "./format";

export interface Axis {
  title: string;
  /** Logarithmic, if the values are positive and span enough for that to help. */
  log?: boolean;
  /** On a logarithmic axis, values below this power of ten, zero among them, are drawn at it. */
  floor?: number;
  /** Makes the axis one of places 0, 1, 2… with these names. */
  names?: string[];
}

interface Scale {
  place: (value: number) => number;
  ticks: { value: number; text: string }[];
}

const CHARACTER_WIDTH = 6.5;

function thin<T>(items: T[], most: number): T[] {
  const step = Math.ceil(items.length / most);
  return items.filter((_, index) => index % step === 0);
}

/** A tick is never rounded: 16,384, 131,072, 2^24, 1e9. */
function tickText(value: number): string {
  if (Number.isInteger(value) && Math.abs(value) < 1e6) return whole(value);
  const short = magnitude(value);
  if (Number(short.replaceAll(",", "")) === Number(value.toPrecision(12))) return short;
  if (Math.abs(value) > 1e7 && Number.isInteger(Math.log2(value))) return `2^${Math.log2(value)}`;
  return Number.isInteger(value) ? whole(value) : String(Number(value.toPrecision(12)));
}

/** Maps values to pixels in `range`, and chooses the ticks. A linear axis always includes zero. */
export function makeScale(axis: Axis, values: number[], range: [number, number], mostTicks: number): Scale {
  const low = Math.min(...values);
  const high = Math.max(...values);
  const named = (ticks: number[]): Scale["ticks"] => ticks.map((value) => ({ value, text: tickText(value) }));
  if (axis.names) {
    const room = Math.abs(range[1] - range[0]) / Math.min(axis.names.length, mostTicks) / CHARACTER_WIDTH;
    const ticks = axis.names.map((name, value) => ({ value, text: oneLine(name, Math.max(9, Math.floor(room))) }));
    return { place: scaleLinear([-0.5, ticks.length - 0.5], range), ticks: thin(ticks, mostTicks) };
  }
  const least = Math.max(low, axis.floor ?? 0);
  if (axis.log && least > 0 && high / least >= (axis.floor ? 1000 : 16)) {
    const powersOfTwo = !axis.floor && values.every((value) => Number.isInteger(Math.log2(value)));
    const base = powersOfTwo ? 2 : 10;
    const scale = scaleLog([least, high], range).base(base).nice();
    const exponent = (value: number): number => Math.round(Math.log(value) / Math.log(base));
    const [first = 0, last = 0] = scale.domain().map(exponent);
    const ticks = Array.from({ length: last - first + 1 }, (_, index) => base ** (first + index));
    const texts = named(ticks).map((tick, index) =>
      index === 0 && low < least ? { ...tick, text: `≤ ${tick.text}` } : tick,
    );
    return { place: (value) => scale(Math.max(value, least)), ticks: thin(texts, mostTicks) };
  }
  const place = scaleLinear([Math.min(0, low), high > 0 ? high : 1], range).nice(mostTicks);
  const counted = values.every(Number.isInteger);
  return { place, ticks: named(place.ticks(mostTicks).filter((tick) => !counted || Number.isInteger(tick))) };
}
