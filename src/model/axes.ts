/** Neighbouring indices along an axis that belong together, as those of one head do. */
export interface Band {
  readonly name: string;
  readonly start: number;
  readonly size: number;
}

/** What the indices along an axis stand for. */
export interface Meaning {
  readonly kind: 'token' | 'head' | 'expert' | 'part';
  /** All of one size, and they cover the axis. */
  readonly bands?: readonly Band[];
  /** The wider bands of a fused weight: Q, K and V. */
  readonly parts?: readonly Band[];
  /** The text of each token, once the vocabulary has been read. Rows past its end have none. */
  readonly tokens?: readonly (string | undefined)[];
}

/** One for each axis of a tensor. */
export type Meanings = readonly (Meaning | undefined)[];

export function nameAt(meaning: Meaning | undefined, index: number): string | undefined {
  const { bands, tokens } = meaning ?? {};
  return bands ? bands[Math.floor(index / bands[0]!.size)]?.name : tokens?.[index];
}

/** `head 3`, or a token: what an index stands for. */
export const namesAt = (meanings: Meanings, index: readonly number[]): string =>
  index.flatMap((at, axis) => nameAt(meanings[axis], at) ?? []).join(' · ');

/** An axis with more indices than this is not ranked. */
export const MOST_SLICES = 2 ** 21;

/** For the weight of one expert among numbered ones: what its like in the others share, and its own module. */
export function expertOf(
  name: string,
): { kind: string; number: number; module: string } | undefined {
  const found = /experts?[./_](\d+)(?=[./])/.exec(name);
  if (!found) return undefined;
  const module = name.slice(0, found.index + found[0].length);
  return { kind: name.replace(found[0], '#'), number: Number(found[1]), module };
}
