import { randomLcg } from 'd3';

function mix(value: number) {
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  value = Math.imul(value ^ (value >>> 13), 0xc2b2ae35);
  return (value ^ (value >>> 16)) >>> 0;
}

/** The choices that make one input. They follow from its seed and its index alone. */
export class Random {
  readonly fraction: () => number;

  constructor(seed: number, index: number) {
    this.fraction = randomLcg(mix(mix(seed + 1) + index));
  }

  below = (bound: number) => Math.floor(this.fraction() * bound);
  oneIn = (odds: number) => this.below(odds) === 0;
  pick = <Item>(items: ArrayLike<Item>) => items[this.below(items.length)]!;
  /** As often under 10 as between 100 and 1,000. */
  size = (bound: number) => Math.floor((bound + 1) ** this.fraction());
}

/** Picks items in proportion to their weights. */
export function weighted<Item>(items: readonly Item[], weightOf: (item: Item) => number) {
  let total = 0;
  const ends = items.map((item) => (total += weightOf(item)));
  return (random: Random) => {
    const point = random.fraction() * total;
    return items[ends.findIndex((end) => point < end)]!;
  };
}
