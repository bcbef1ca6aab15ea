// Which field of a log's rows counts its steps.

/** In order of preference. */
const STEP_KEYS = [
  /^(trainer|train)?globalsteps?$/,
  /^(train|training|current)?steps?$/,
  /^(num)?updates?$/,
  /^(train)?iter(ation)?s?$/,
  /^(it|itr|batch|batchidx)$/,
];
const EPOCH_KEY = /^(epochs?|ep)$/;

const bare = (key: string): string => key.toLowerCase().replace(/[^a-z0-9]/g, '');

export function stepKeyAmong(keys: readonly string[]): string | undefined {
  const bared = keys.map(bare);
  const found = STEP_KEYS.map((pattern) => bared.findIndex((key) => pattern.test(key)));
  return keys[found.find((at) => at >= 0) ?? -1];
}

export const epochKeyAmong = (keys: readonly string[]): string | undefined =>
  keys.find((key) => EPOCH_KEY.test(bare(key)));

export const countsProgress = (keys: readonly string[]): boolean =>
  (stepKeyAmong(keys) ?? epochKeyAmong(keys)) !== undefined;

/** In a log with one row for each point: the fields that hold its curve's name and its value. */
export function pointKeysAmong(keys: readonly string[]): { name?: string; value?: string } {
  const value = keys.find((key) => bare(key) === 'value');
  return { value, name: value && keys.find((key) => /^(tag|name|key|metric)$/.test(bare(key))) };
}

/** A field that says which data a row was measured on. */
export const splitKeyAmong = (keys: readonly string[]): string | undefined =>
  keys.find((key) => /^(split|mode|phase|stage|set|subset)$/.test(bare(key)));
