// One tensor's measurements through a run, as a list that is filled in as they come.
import type { Track } from '../model/track';

export type Cells<Value> = (Value | undefined)[];

type Tensors = Track['tensors'];
type LookUp<Value> = (tensors: Tensors, index: number) => Value | undefined;

/** Gives the cells of the track at a place, with those that a shorter run had filled. */
export type CellsOf<Value> = (track: Track, place: number, earlier?: Cells<Value>) => Cells<Value>;

/** A larger run holds none, so that the store need not keep them all in memory. */
const MOST_HELD = 2 ** 19;

/** Notes only which cells are filled, and looks each one up when it is read. */
class LookingUp<Value> implements ProxyHandler<Tensors> {
  constructor(
    private readonly lookUp: LookUp<Value>,
    private readonly filled: Uint8Array,
    private readonly first: number,
  ) {}

  get(tensors: Tensors, key: string | symbol): unknown {
    const index = typeof key === 'string' ? Number(key) : NaN;
    if (Number.isNaN(index)) return Reflect.get(tensors, key);
    const isFilled = tensors[index] !== undefined && this.filled[this.first + index] === 1;
    return isFilled ? this.lookUp(tensors, index) : undefined;
  }

  set(_: Tensors, key: string | symbol, value: unknown): boolean {
    this.filled[this.first + Number(key)] = Number(value !== undefined);
    return true;
  }
}

export function cellsFor<Value>(
  tracks: readonly Track[],
  lookUp: LookUp<Value>,
  mostHeld = MOST_HELD,
): CellsOf<Value> {
  const length = tracks[0]?.tensors.length ?? 0;
  if (tracks.length * length <= mostHeld)
    return ({ tensors }, _, earlier = []) => tensors.map((_tensor, index) => earlier[index]);
  const filled = new Uint8Array(tracks.length * length);
  return ({ tensors }, place, earlier = []) => {
    const handler = new LookingUp(lookUp, filled, place * length);
    const cells = new Proxy(tensors, handler) as Cells<Value>;
    for (const [index, value] of earlier.entries()) cells[index] = value;
    return cells;
  };
}
