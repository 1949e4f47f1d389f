import { scaleLinear, scaleLog } from "d3-scale";
import { magnitude } from "./format";

export interface Axis {
  title: string;
  /** Logarithmic, if the values are positive and span enough for that to help. */
  log?: boolean;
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
  if (axis.log && low > 0 && high / low >= 16) {
    const powersOfTwo = values.every((value) => Number.isInteger(Math.log2(value)));
    const base = powersOfTwo ? 2 : 10;
    const place = scaleLog([low, high], range).base(base).nice();
    const exponent = (value: number): number => Math.round(Math.log(value) / Math.log(base));
    const [first = 0, last = 0] = place.domain().map(exponent);
    const ticks = Array.from({ length: last - first + 1 }, (_, index) => base ** (first + index));
    return { place, ticks: thin(named(ticks), mostTicks) };
  }
  const place = scaleLinear([Math.min(0, low), high > 0 ? high : 1], range).nice(mostTicks);
  return { place, ticks: named(place.ticks(mostTicks)) };
}
