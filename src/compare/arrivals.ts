/** Gives what has joined a map since it last looked, or all of it where some has left. */
export class Arrivals<Value> {
  private count = 0;
  private lastKey?: string;

  forEachNew(map: ReadonlyMap<string, Value>, take: (key: string, value: Value) => void): void {
    let keys = map.keys();
    for (let passed = 1; passed < this.count; passed++) keys.next();
    if (this.count > 0 && keys.next().value !== this.lastKey) keys = map.keys();
    for (const key of keys) take((this.lastKey = key), map.get(key)!);
    this.count = map.size;
  }
}
