import { scaleLinear, scaleLog } from "d3-scale";
import { magnitude } from "./format";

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

function thin<T>(items: T[], most: number): T[] {
  const step = Math.ceil(items.length / most);
  return items.filter((_, index) => index % step === 0);
}

/** Maps values to pixels in `range`, and chooses the ticks. A linear axis always includes zero. */
export function makeScale(axis: Axis, values: number[], range: [number, number], mostTicks: number): Scale {
  const low = Math.min(...values);
  const high = Math.max(...values);
  const named = (ticks: number[]): Scale["ticks"] => ticks.map((value) => ({ value, text: magnitude(value) }));
  if (axis.names) {
    const ticks = axis.names.map((text, value) => ({ value, text }));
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
  return { place, ticks: named(place.ticks(mostTicks)) };
}
