// One tensor's measurements through a run, as a list that is filled in as they come.

export type Cells<Value> = (Value | undefined)[];

export function heldCells<Value>(length: number, earlier: Cells<Value> = []): Cells<Value> {
  const cells: Cells<Value> = [];
  for (let index = 0; index < length; index++) cells.push(earlier[index]);
  return cells;
}

/** NaN for the name of a method. */
const indexOf = (key: string | symbol): number => (typeof key === 'string' ? Number(key) : NaN);

/** Keeps only which cells are filled, and asks `lookUp` for each one that is read. */
export function lookedUpCells<Value>(
  length: number,
  earlier: Cells<Value> | undefined,
  lookUp: (index: number) => Value | undefined,
): Cells<Value> {
  const filled = heldCells(length, earlier).map((value) => value !== undefined);
  return new Proxy<unknown[]>(filled, {
    get(_, key) {
      const index = indexOf(key);
      if (Number.isNaN(index)) return Reflect.get(filled, key);
      return filled[index] ? lookUp(index) : undefined;
    },
    set: (_, key) => (filled[indexOf(key)] = true),
  }) as Cells<Value>;
}
